"""Boxes of poses around a gate, as users type them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.pose_space import CARTESIAN_AXES, SIGHT_AXES, PoseSpace

_SIGHT = PoseSpace(SIGHT_AXES)


@dataclass(frozen=True)
class Region:
    """The poses whose every named axis is within its bounds."""

    bounds: tuple[tuple[str, float, float], ...]

    @classmethod
    def parse(cls, text: str, axes: tuple[str, ...] = (*SIGHT_AXES, *CARTESIAN_AXES)) -> Region:
        """From `AXIS=LOW:HIGH`, joined by commas. `range` is `log_range` in metres, and an angle may end in `_deg`."""
        return cls(tuple(_bounds(part.strip(), axes) for part in text.split(",")))

    def holds(self, sight_poses: Array) -> Array:
        columns = dict(zip(SIGHT_AXES, sight_poses.T, strict=True))
        if any(axis in CARTESIAN_AXES for axis, *_ in self.bounds):
            columns |= zip(CARTESIAN_AXES, _SIGHT.to_cartesian(sight_poses).T, strict=True)
        return np.asarray(np.all([(low <= columns[a]) & (columns[a] <= high) for a, low, high in self.bounds], axis=0))


def _bounds(text: str, axes: tuple[str, ...]) -> tuple[str, float, float]:
    name, _, span = (part.strip() for part in text.partition("="))
    axis = "log_range" if name == "range" else name.removesuffix("_deg")
    is_angle = axis not in ("log_range", "x", "y", "z")
    try:
        low, high = map(float, span.split(":"))
    except ValueError:
        low = high = math.nan
    if axis not in axes or (name.endswith("_deg") and not is_angle) or not -1e6 < low < high < 1e6:
        raise InputError(
            f"{text[:60]!r} must be AXIS=LOW:HIGH with LOW under HIGH, and one of range, {', '.join(axes)}"
        )
    if name == "range":
        return axis, math.log(max(low, 1e-9)), math.log(max(high, 1e-9))
    if name.endswith("_deg"):
        return axis, math.radians(low), math.radians(high)
    if is_angle and max(-low, high) > math.pi + 0.01:
        raise InputError(f"{text[:60]!r} is more than half a turn in radians; for degrees, write {name}_deg")
    return axis, low, high
