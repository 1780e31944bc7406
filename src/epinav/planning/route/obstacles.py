"""Boxes, bounds, frames and the floor as one table of solid boxes, and exact distances to them."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from epinav.core.box import Box
from epinav.core.geometry import Array
from epinav.core.plan import PlanRequest
from epinav.core.track import GATE_BAR_M, Gate
from epinav.jit import inline, jit
from epinav.planning.verify import FRAME_MARGIN_M

Vector = tuple[float, float, float]
GROUND = ("the floor", "the lower z of bounds")
_NEAREST_FRAMES = 16
_WALL_M = 1e5
"""A wall is a slab that reaches this far."""
_SKIN_M, _WALL_SKIN_M = 0.02, 1.0


class Obstacles:
    """Positions are relative to `origin_m`.

    Attributes:
        rows: Centre, half size, the cosine and sine of the yaw, and how far the surface stands out from the box.
        is_wall: The floor and the faces of the bounds, which cannot be gone round.
        least_m: The gap that the vehicle needs from each if it flies without error.
    """

    def __init__(self, request: PlanRequest, origin_m: Array) -> None:
        bars, walls = list(_bars(request, origin_m)), list(_walls(request, origin_m))
        named = [*((f"keep_out[{index}]", box) for index, box in enumerate(request.keep_out)), *bars, *walls]
        self.names, counts = [name for name, _ in named], [len(request.keep_out), len(bars), len(walls)]
        self.is_wall = np.repeat([False, False, True], counts)
        self.least_m = request.vehicle.radius_m + np.repeat([0, FRAME_MARGIN_M, 0], counts)
        rows = [(*box.centre_m, *box.half_size_m, math.cos(box.yaw_rad), math.sin(box.yaw_rad), 0) for _, box in named]
        self.rows = np.array(rows).reshape(-1, 9)
        self.rows[:, :3] -= origin_m
        # There is no direction out of a box from within it, or from its surface, so a smaller box stands in.
        is_touched = self.gaps_m(np.zeros((1, 3)))[0] < _SKIN_M
        skins_m = np.where(self.is_wall, _WALL_SKIN_M, is_touched * _SKIN_M)
        self.rows[:, 8] = np.minimum(skins_m, self.rows[:, 3:6].min(1))
        self.rows[:, 3:6] -= self.rows[:, 8:]

    def __len__(self) -> int:
        return len(self.rows)

    def gaps_m(self, starts_m: Array, ends_m: Array | None = None) -> Array:
        """From points or straight segments, shape (count, 3), to each obstacle: shape (count, obstacles)."""
        return self.gaps_and_normals(starts_m, starts_m if ends_m is None else ends_m)[0]

    def gaps_and_normals(self, starts_m: Array, ends_m: Array) -> tuple[Array, Array]:
        """Normals point away from the obstacle."""
        return _all_gaps(np.array(starts_m, float, order="C"), np.array(ends_m, float, order="C"), self.rows)


def _bars(request: PlanRequest, origin_m: Array) -> Iterator[tuple[str, Box]]:
    """Of the frames nearest the way. The last check covers them all."""
    if not request.frames:
        return
    stops_m = np.array([origin_m, *(goal.position_m for goal in request.goals)])
    to_stops_m = np.linalg.norm(np.array([frame.position_m for frame in request.frames])[:, None] - stops_m, axis=2)
    detours_m = to_stops_m[:, :-1] + to_stops_m[:, 1:] - np.linalg.norm(np.diff(stops_m, axis=0), axis=1)
    for index in np.argsort(detours_m.min(1))[:_NEAREST_FRAMES]:
        for axis, side in itertools.product((1, 2), (1, -1)):
            yield f"frames[{index}]", _bar(request.frames[index], axis, side)


def _bar(frame: Gate, axis: int, side: int) -> Box:
    size_m, offset_m = np.array([0.0, frame.width_m, frame.height_m]) + (1, 2, 2) * np.array(GATE_BAR_M), np.zeros(3)
    offset_m[axis], size_m[axis] = side * (size_m[axis] - GATE_BAR_M) / 2, GATE_BAR_M
    return Box.around(frame.position_m + frame.R_world_landmark @ offset_m, size_m, frame.yaw_rad)


def _walls(request: PlanRequest, origin_m: Array) -> Iterator[tuple[str, Box]]:
    if request.floor_m is not None:
        yield GROUND[0], Box.around((*origin_m[:2], request.floor_m - _WALL_M), [2 * _WALL_M] * 3)
    if (bounds := request.bounds) is not None:
        half_m = bounds.half_size_m + _WALL_M
        for (axis, name), side in itertools.product(enumerate("xyz"), (-1, 1)):
            reach_m = side * (bounds.half_size_m[axis] + half_m[axis])
            slab = Box.around(bounds.centre_m + reach_m * bounds.R_world_box[:, axis], 2 * half_m, bounds.yaw_rad)
            yield f"the {'upper' if side > 0 else 'lower'} {name} of bounds", slab


@inline
def _local(point: Array, row: Array) -> Vector:
    x, y = point[0] - row[0], point[1] - row[1]
    return row[6] * x + row[7] * y, row[6] * y - row[7] * x, point[2] - row[2]


@inline
def _beyond(start: Vector, step: Vector, share: float, row: Array) -> Vector:
    x, y, z = start[0] + share * step[0], start[1] + share * step[1], start[2] + share * step[2]
    return x - min(max(x, -row[3]), row[3]), y - min(max(y, -row[4]), row[4]), z - min(max(z, -row[5]), row[5])


@jit
def _slope(start: Vector, step: Vector, share: float, row: Array) -> float:
    x, y, z = _beyond(start, step, share, row)
    return x * step[0] + y * step[1] + z * step[2]


@jit
def nearest_approach(start_m: Array, end_m: Array, row: Array) -> tuple[float, float, Vector]:
    """A segment's gap from an obstacle, the share of the way along at which it is least, and the normal there.

    The squared distance's slope rises, in straight lines that bend only at the planes of the box's faces.
    """
    start, end = _local(start_m, row), _local(end_m, row)
    step = (end[0] - start[0], end[1] - start[1], end[2] - start[2])
    low, high, low_slope, high_slope = 0.0, 1.0, _slope(start, step, 0.0, row), _slope(start, step, 1.0, row)
    share = 0.0 if low_slope >= 0 else 1.0
    if low_slope < 0 < high_slope:
        for face in range(6):
            bend = ((1 - 2 * (face % 2)) * row[3 + face // 2] - start[face // 2]) / step[face // 2]
            if low < bend < high:
                slope = _slope(start, step, bend, row)
                if slope < 0:
                    low, low_slope = bend, slope
                else:
                    high, high_slope = bend, slope
        share = low + (high - low) * low_slope / (low_slope - high_slope)
    x, y, z = _beyond(start, step, share, row)
    distance = math.sqrt(x * x + y * y + z * z)
    scale = 1 / max(distance, 1e-9)
    return distance - row[8], share, (scale * (row[6] * x - row[7] * y), scale * (row[7] * x + row[6] * y), scale * z)


@jit
def is_surely_clear(start_m: Array, end_m: Array, row: Array, gap_m: float) -> bool:
    """Whether both ends are that far beyond one face. It settles most pairs at a tenth of the cost."""
    start, end = _local(start_m, row), _local(end_m, row)
    for axis in range(3):
        edge = row[3 + axis] + row[8] + gap_m
        if min(start[axis], end[axis]) > edge or max(start[axis], end[axis]) < -edge:
            return True
    return False


@jit
def _all_gaps(starts_m: Array, ends_m: Array, rows: Array) -> tuple[Array, Array]:
    gaps_m, normals = np.empty((len(starts_m), len(rows))), np.empty((len(starts_m), len(rows), 3))
    for i in range(len(starts_m)):
        for j in range(len(rows)):
            gaps_m[i, j], _, normal = nearest_approach(starts_m[i], ends_m[i], rows[j])
            normals[i, j, 0], normals[i, j, 1], normals[i, j, 2] = normal
    return gaps_m, normals
