"""Ray-cast one gate over an image, with smooth edges."""

import math

import numpy as np

from epinav.core.geometry import Array
from epinav.core.track import GATE_BAR_M
from epinav.jit import inline, jit
from epinav.sim.backdrop import Colour, fogged, mix, scaled, triple

_MISS = -1
_EDGE_SAMPLES = 13
_EDGE_LATTICE_STEP = 5  # a Fibonacci lattice: no two samples share a row or a column


@inline
def _face_hit(origin: Colour, ray: Colour, half_width: float, half_height: float) -> int:
    """The face that a ray meets, as 2 * axis + (1 if it looks along +axis), in the gate's frame."""
    enter, leave, axis = -math.inf, math.inf, 0
    outer = (GATE_BAR_M / 2, half_width + GATE_BAR_M, half_height + GATE_BAR_M)
    for candidate in range(3):
        inverse = 1.0 / (ray[candidate] + 1e-30)
        middle, reach = -origin[candidate] * inverse, outer[candidate] * abs(inverse)
        if middle - reach > enter:
            enter, axis = middle - reach, candidate
        leave = min(leave, middle + reach)
    enter = max(enter, 0.0)
    if enter > leave:
        return _MISS
    if abs(origin[1] + enter * ray[1]) < half_width and abs(origin[2] + enter * ray[2]) < half_height:
        to_side = (math.copysign(half_width, ray[1]) - origin[1]) / ray[1]
        to_lintel = (math.copysign(half_height, ray[2]) - origin[2]) / ray[2]
        if min(to_side, to_lintel) > leave:
            return _MISS
        axis = 1 if to_side < to_lintel else 2
    return 2 * axis + (ray[axis] < 0)


@inline
def _ray(axes: tuple[Colour, Colour, Colour], u: float, v: float) -> Colour:
    forward, left, up = axes
    return (
        forward[0] + u * left[0] + v * up[0],
        forward[1] + u * left[1] + v * up[1],
        forward[2] + u * left[2] + v * up[2],
    )


@jit
def _pixel_bounds(
    origin: Array, R_gate_camera: Array, half_size: Array, focal_px: float, height: int, width: int
) -> tuple[int, int, int, int]:
    """Top, bottom, left and right of the pixels that the gate may touch."""
    top, bottom, left, right, behind = math.inf, -math.inf, math.inf, -math.inf, 0
    for corner in range(8):
        x = (GATE_BAR_M / 2) * (1 if corner & 1 else -1) - origin[0]
        y = (half_size[0] + GATE_BAR_M) * (1 if corner & 2 else -1) - origin[1]
        z = (half_size[1] + GATE_BAR_M) * (1 if corner & 4 else -1) - origin[2]
        depth = x * R_gate_camera[0, 0] + y * R_gate_camera[1, 0] + z * R_gate_camera[2, 0]
        leftward = x * R_gate_camera[0, 1] + y * R_gate_camera[1, 1] + z * R_gate_camera[2, 1]
        upward = x * R_gate_camera[0, 2] + y * R_gate_camera[1, 2] + z * R_gate_camera[2, 2]
        behind += depth < 0.01
        row = height / 2 - focal_px * upward / max(depth, 0.01)
        column = width / 2 - focal_px * leftward / max(depth, 0.01)
        top, bottom, left, right = min(top, row), max(bottom, row), min(left, column), max(right, column)
    if behind == 8:
        return 0, 0, 0, 0
    return int(max(top, 0)), int(min(bottom + 1, height)), int(max(left, 0)), int(min(right + 1, width))


@jit
def paint_gate(
    image: Array,
    origin_m: Array,
    R_gate_camera: Array,
    half_size_m: Array,
    focal_px: float,
    colour: Array,
    sun_in_gate: Array,
    fog_per_m: float,
) -> None:
    """Paint a gate as seen by a camera at `origin_m` in the gate's frame."""
    height, width = image.shape[:2]
    top, bottom, left, right = _pixel_bounds(origin_m, R_gate_camera, half_size_m, focal_px, height, width)
    if top >= bottom or left >= right:
        return
    origin, half_width, half_height = triple(origin_m), half_size_m[0], half_size_m[1]
    axes = triple(R_gate_camera[:, 0]), triple(R_gate_camera[:, 1]), triple(R_gate_camera[:, 2])
    distance_m = math.sqrt(origin[0] ** 2 + origin[1] ** 2 + origin[2] ** 2)
    bars_slip_between_corners = GATE_BAR_M * focal_px < 1.5 * distance_m
    corners = np.empty((bottom - top + 1, right - left + 1), np.int8)
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            ray = _ray(axes, (width / 2 - column) / focal_px, (height / 2 - row) / focal_px)
            corners[row - top, column - left] = _face_hit(origin, ray, half_width, half_height)
    for row in range(top, bottom):
        for column in range(left, right):
            i, j = row - top, column - left
            face = corners[i, j]
            uniform = face == corners[i + 1, j] == corners[i, j + 1] == corners[i + 1, j + 1]
            samples = 1 if uniform and not bars_slip_between_corners else _EDGE_SAMPLES
            hits, light = 0, 0.0
            for sample in range(samples):
                if samples > 1:
                    u = width / 2 - column - (sample + 0.5) / samples
                    v = height / 2 - row - (sample * _EDGE_LATTICE_STEP % samples + 0.5) / samples
                    face = _face_hit(origin, _ray(axes, u / focal_px, v / focal_px), half_width, half_height)
                if face != _MISS:
                    hits += 1
                    light += 0.72 + 0.4 * max(sun_in_gate[face // 2] * (1 if face & 1 else -1), 0.0)
            if hits:
                paint = fogged(scaled(triple(colour), light / hits), fog_per_m * distance_m)
                under = image[row, column, 0], image[row, column, 1], image[row, column, 2]
                blended = mix(under, paint, hits / samples)
                image[row, column, 0], image[row, column, 1], image[row, column, 2] = blended
