"""Conversions between the values of `core` and the messages of `v1`, for clients and services alike."""
