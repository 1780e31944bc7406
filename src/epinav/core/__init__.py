"""Geometry and the values that pass between parts. Needs only numpy."""
