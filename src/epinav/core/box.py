"""Upright boxes: the space to stay in, and the things to keep out of."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from epinav.core.checks import require_finite
from epinav.core.errors import InputError
from epinav.core.geometry import Array, rotation_from_yaw

MAX_BOXES = 200
_SIDES = np.array(list(itertools.product((-1.0, 0.0, 1.0), repeat=3)))
"""Below, within or above the box on each axis: the 27 regions that its faces cut space into."""


@dataclass(frozen=True, eq=False)
class Box:
    """From its least x, y and z to its greatest, then turned by `yaw_rad` about its own centre."""

    lower_m: ArrayLike
    upper_m: ArrayLike
    yaw_rad: float = 0.0

    @classmethod
    def around(cls, centre_m: ArrayLike, size_m: ArrayLike, yaw_rad: float = 0.0) -> Box:
        """From its centre and its whole length, width and height."""
        half_m = np.divide(size_m, 2)
        return cls(np.subtract(centre_m, half_m), np.add(centre_m, half_m), yaw_rad)

    @cached_property
    def centre_m(self) -> Array:
        return np.asarray(np.add(self.lower_m, self.upper_m) / 2)

    @cached_property
    def half_size_m(self) -> Array:
        return np.asarray(np.subtract(self.upper_m, self.lower_m) / 2)

    @cached_property
    def R_world_box(self) -> Array:
        return rotation_from_yaw(self.yaw_rad)

    def check(self, name: str) -> None:
        require_finite(f"{name}.lower_m", np.asarray(self.lower_m), (3,))
        require_finite(f"{name}.upper_m", np.asarray(self.upper_m), (3,))
        require_finite(f"{name}.yaw_rad", self.yaw_rad, ())
        if self.half_size_m.min() < 0:
            raise InputError(f"{name}.lower_m is above {name}.upper_m in {'xyz'[self.half_size_m.argmin()]}")

    def to_local(self, points_m: Array) -> Array:
        """World points, shape (..., 3), from the centre along the box's own axes."""
        return np.asarray((points_m - self.centre_m) @ self.R_world_box)

    def distance_m(self, points_m: Array) -> Array:
        """From points, shape (..., 3), to the surface. It is negative inside."""
        beyond_m = np.abs(self.to_local(points_m)) - self.half_size_m
        return np.asarray(np.linalg.norm(np.maximum(beyond_m, 0), axis=-1) + np.minimum(beyond_m.max(-1), 0))

    def swept_distance_m(self, start_m: Array, end_m: Array) -> Array:
        """The exact least distance from straight segments, shape (count, 3), to the box. It is zero if they meet.

        Within each region the squared distance is a parabola along the segment, so the nearest point is
        the lowest point of one of 27 parabolas.
        """
        start, step = self.to_local(start_m)[:, None], ((end_m - start_m) @ self.R_world_box)[:, None]
        counted = step * np.abs(_SIDES)
        shares = ((_SIDES * self.half_size_m - start) * counted).sum(2) / np.maximum((counted**2).sum(2), 1e-30)
        beyond_m = np.abs(start + np.clip(shares, 0, 1)[..., None] * step) - self.half_size_m
        return np.asarray(np.sqrt((np.maximum(beyond_m, 0) ** 2).sum(2).min(1)))
