"""The race loop, scoring, recording and reports."""
