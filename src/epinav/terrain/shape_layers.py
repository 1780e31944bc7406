"""Slope, step, roughness and what is unknown: the layers that need no model."""

from functools import lru_cache

import numpy as np
from scipy import ndimage

from epinav.core.geometry import Array
from epinav.core.legged import HEADINGS_RAD, LeggedRobot

_FOOT_M, _STANCE_M, _BODY_M, _HIDDEN_STEP_M = 0.05, 0.15, 0.25, 0.3
"""Half-widths of the windows."""
_VOID_SHARE = 0.25
"""Where this much of a stance is unknown it could be a hole. Less is taken for a sensor's dropouts."""
_VIEW = LeggedRobot(length_m=1.0, width_m=0.5)
"""About the ground that the default model looks at, as a footprint."""


def reach_cells(resolution_m: float, robot: LeggedRobot) -> int:
    """No layer or clearance depends on a height farther away than this."""
    windows = max(_half(_FOOT_M, resolution_m) + _half(_HIDDEN_STEP_M, resolution_m), _half(_BODY_M, resolution_m))
    return windows + max(_footprint_half(each, resolution_m) for each in (robot, _VIEW)) + 1


def filled_within(heights_m: Array, reach: int) -> Array:
    """Unknown cells take the nearest known height, or 0 beyond `reach` cells, so that a change stays local."""
    unknown = np.isnan(heights_m)
    if unknown.all() or not unknown.any():
        return np.nan_to_num(heights_m)
    distances, nearest = ndimage.distance_transform_edt(unknown, return_indices=True)
    return np.where(distances <= reach, heights_m[tuple(nearest)], np.float32(0))


def shape_layers(filled_m: Array, observed: Array, resolution_m: float, robot: LeggedRobot) -> dict[str, Array]:
    """Those of `Layers`, with `void`, and `strain`: how near the ground under a stance comes to the robot's limits."""
    foot, stance, body, hidden = (2 * _half(m, resolution_m) + 1 for m in (_FOOT_M, _STANCE_M, _BODY_M, _HIDDEN_STEP_M))
    heights_m = filled_m.astype(float)
    step_m = ndimage.maximum_filter(filled_m, foot) - ndimage.minimum_filter(filled_m, foot)
    # Filling puts a drop in the middle of the strip that hides it. The strip's known rim is where a robot must stop.
    rim = observed & ~ndimage.minimum_filter(observed, 3)
    step_m = np.where(rim, np.maximum(step_m, ndimage.maximum_filter(step_m * ~observed, hidden)), step_m)
    incline_rad = _plane_slope_rad(heights_m, stance, resolution_m)
    slope_rad = _plane_slope_rad(heights_m, 2 * max(int(_FOOT_M / resolution_m), 1) + 1, resolution_m)
    # Level floor beside a wall is no incline, though the wall tilts the plane under a stance there.
    incline_rad = np.minimum(incline_rad, 2 * slope_rad)
    # Falls rise with about these powers of step and incline.
    step, incline_squared = step_m.astype(float) / robot.max_step_m, (incline_rad / robot.max_slope_rad) ** 2
    strain = step * (step**2) ** 2 + 2 * incline_squared * incline_squared**2  # numpy is quick only at squares
    variance_m2 = ndimage.uniform_filter(heights_m**2, body) - ndimage.uniform_filter(heights_m, body) ** 2
    unknown = ndimage.uniform_filter((~observed).astype(float), stance).round(6)
    return {
        "slope_rad": slope_rad,
        "strain": ndimage.uniform_filter(np.minimum(strain, 4), stance).round(6),
        "step_m": step_m,
        "roughness_m": np.sqrt(np.maximum(variance_m2, 0)),
        "unknown": unknown,
        "obstacle": (step_m > robot.max_step_m) | (incline_rad > robot.max_slope_rad),
        "void": ~observed & (unknown >= _VOID_SHARE),
    }


def barred(shapes: dict[str, Array], resolution_m: float, robot: LeggedRobot) -> Array:
    """For the robot at each heading on each cell, whether it meets an obstacle, a void or the map's edge."""
    return _meetings(shapes["obstacle"] | shapes["void"], resolution_m, robot, beyond_edge=True)


def obstacle_in_view(shapes: dict[str, Array], resolution_m: float) -> Array:
    return _meetings(shapes["obstacle"], resolution_m, _VIEW, beyond_edge=False)


def _meetings(cells: Array, resolution_m: float, robot: LeggedRobot, beyond_edge: bool) -> Array:
    """For the robot at each heading on each cell, whether its footprint covers any of `cells`."""
    half, (rows, columns) = _footprint_half(robot, resolution_m), cells.shape
    # A running count along x makes each of the footprint's rows one comparison. It may wrap: no row is that long.
    counts = np.pad(cells, ((half, half), (half + 1, half)), constant_values=beyond_edge).cumsum(1, dtype=np.uint16)
    meets = np.zeros((len(HEADINGS_RAD) // 2, rows, columns), bool)
    for heading, row, first, last in _footprint_rows(resolution_m, robot):
        band = counts[row : row + rows]
        meets[heading] |= band[:, last + 1 :][:, :columns] != band[:, first:][:, :columns]
    return np.concatenate([meets, meets])  # the footprint is the same turned half round


@lru_cache(64)
def _footprint_rows(resolution_m: float, robot: LeggedRobot) -> list[tuple[int, ...]]:
    """The heading, row, and first and last column of each, in a square around the robot."""
    half = _footprint_half(robot, resolution_m)
    offsets_m = np.arange(-half, half + 1) * resolution_m
    in_body_m = (offsets_m + 1j * offsets_m[:, None]) * np.exp(-1j * HEADINGS_RAD[: len(HEADINGS_RAD) // 2, None, None])
    along, across = np.abs(in_body_m.real) - robot.length_m / 2, np.abs(in_body_m.imag) - robot.width_m / 2
    inside = np.maximum(along, across) <= 1e-6
    return [(h, row, *np.flatnonzero(inside[h, row])[[0, -1]].tolist()) for h, row in np.argwhere(inside.any(2))]


def _plane_slope_rad(heights_m: Array, size: int, resolution_m: float) -> Array:
    """Of the least-squares plane through each square window."""
    offsets = np.arange(size) - size // 2
    weights = offsets / (offsets @ offsets * resolution_m)
    gradients = [
        ndimage.uniform_filter1d(ndimage.correlate1d(heights_m, weights, axis, mode="nearest"), size, 1 - axis)
        for axis in (0, 1)
    ]
    return np.asarray(np.arctan(np.sqrt(gradients[0] ** 2 + gradients[1] ** 2)))


def _half(half_width_m: float, resolution_m: float) -> int:
    return max(int(half_width_m / resolution_m + 0.4), 1)


def _footprint_half(robot: LeggedRobot, resolution_m: float) -> int:
    return int(np.hypot(robot.length_m, robot.width_m) / 2 / resolution_m) + 1
