"""Measurements behind the figures in docs/. Run one with `make benchmark-NAME`."""
