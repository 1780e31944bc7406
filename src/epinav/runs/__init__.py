"""The race loop, scoring and recording."""
