"""Checks of values that come from outside. Each names the field that is wrong."""

import math
from collections.abc import Sized

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array

MAX_MAGNITUDE = 1e7
"""No position, speed or reading comes near this. Larger values would overflow the maths."""
_LATEST_STAMP_S = 1e11
"""Unix time in milliseconds is already past this."""


def require_finite(name: str, values: Array | float, shape: tuple[int, ...], limit: float = MAX_MAGNITUDE) -> None:
    if isinstance(values, float) and not shape and -limit < values < limit:
        return
    array = np.asarray(values)
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, got {array.shape}")
    listed = array.ravel().tolist()
    if not (math.hypot(*listed) < limit or all(-limit < value < limit for value in listed)):  # the first is quicker
        bound = f" and under {limit:g} in size" if limit < np.inf else ""
        raise InputError(f"{name} must be finite{bound}, got {np.array2string(array.ravel(), threshold=9)}")


def require_stamp(name: str, stamp_s: float) -> None:
    if not abs(stamp_s) < _LATEST_STAMP_S:
        raise InputError(f"{name} must be finite and in seconds, under {_LATEST_STAMP_S:g}; got {stamp_s}")


def require_unit_quaternion(name: str, quaternion: Array) -> None:
    require_finite(name, quaternion, (4,))
    if abs(quaternion @ quaternion - 1) > 0.02:
        raise InputError(f"{name} must have unit length, got {np.linalg.norm(quaternion):.3g}")


def require_few(name: str, items: Sized, most: int) -> None:
    if len(items) > most:
        raise InputError(f"{name} may hold {most} at most, got {len(items)}")


def require_positive(name: str, value: float, zero_allowed: bool = False) -> None:
    if not (0 < value < MAX_MAGNITUDE or (zero_allowed and value == 0)):
        raise InputError(f"{name} must be {'zero or ' if zero_allowed else ''}positive and finite, got {value}")
