"""Landmarks, gates and tracks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np

from epinav.core.checks import require_few, require_finite, require_positive
from epinav.core.geometry import Array, rotation_from_yaw

MAX_LANDMARKS = 1000
GATE_OPENING_M = 1.6
GATE_BAR_M = 0.2
"""A gate's frame is made of square bars this thick."""
_SHORT_WAY_BACK_M, _LOWEST_GATE_M = 16.0, 2.0


@dataclass(frozen=True, eq=False)
class Landmark:
    """An upright thing that perception reports poses against. Its x axis points along `yaw_rad`.

    If the map may be wrong about it, say by how much. The filter then estimates where it really is.
    """

    position_m: Array
    yaw_rad: float
    _: KW_ONLY
    position_sd_m: float = 0.0
    yaw_sd_rad: float = 0.0

    @cached_property
    def R_world_landmark(self) -> Array:
        return rotation_from_yaw(self.yaw_rad)

    def check(self, name: str) -> None:
        require_finite(f"{name}.position_m", self.position_m, (3,))
        require_finite(f"{name}.yaw_rad", self.yaw_rad, ())
        require_positive(f"{name}.position_sd_m", self.position_sd_m, zero_allowed=True)
        require_positive(f"{name}.yaw_sd_rad", self.yaw_sd_rad, zero_allowed=True)

    def to_local(self, points_world_m: Array) -> Array:
        """World points, shape (..., 3), in the landmark's frame."""
        return np.asarray((points_world_m - self.position_m) @ self.R_world_landmark)


@dataclass(frozen=True, eq=False)
class Gate(Landmark):
    """A rectangular frame, flown through along its x axis. The sizes are those of the opening."""

    width_m: float = GATE_OPENING_M
    height_m: float = GATE_OPENING_M

    def check(self, name: str) -> None:
        super().check(name)
        require_positive(f"{name}.width_m", self.width_m)
        require_positive(f"{name}.height_m", self.height_m)

    def is_touched(self, start_m: Array, end_m: Array, radius_m: float) -> bool:
        """By a sphere that moves straight from one point to the other."""
        (x0, y0, z0), (x1, y1, z1) = self.to_local(np.array([start_m, end_m])).tolist()
        is_to_one_side = x0 * x1 > 0 and min(abs(x0), abs(x1)) > GATE_BAR_M / 2 + radius_m
        inside_m = min(self.width_m / 2 - max(abs(y0), abs(y1)), self.height_m / 2 - max(abs(z0), abs(z1)))
        return not (is_to_one_side or inside_m > radius_m) and bool(self.swept_distance_m(start_m, end_m) < radius_m)

    def swept_distance_m(self, start_m: Array, end_m: Array) -> Array:
        """Least distance from straight segments, shape (..., 3), to the frame, within 5 mm."""
        start, end = self.to_local(start_m), self.to_local(end_m)
        centre_line = np.array([self.width_m, self.height_m]) / 2 + GATE_BAR_M / 2
        # Only the part of a segment near the gate matters, so long segments cost no more than short ones.
        step = end - start
        length = np.maximum(np.linalg.norm(step, axis=-1, keepdims=True), 1e-12)
        nearest = -np.sum(start * step, axis=-1, keepdims=True) / length**2
        reach = (np.linalg.norm(centre_line) + 1.0) / length
        first, last = np.clip(nearest - reach, 0, 1), np.clip(nearest + reach, 0, 1)
        count = int(np.max((last - first) * length, initial=0) / 0.01) + 2
        shares = first + (last - first) * np.linspace(0, 1, count)
        points = np.abs(start[..., None, :] + shares[..., None] * step[..., None, :])
        outside = np.linalg.norm(np.maximum(points[..., 1:] - centre_line - GATE_BAR_M / 2, 0), axis=-1)
        inside = np.maximum(np.min(centre_line - GATE_BAR_M / 2 - points[..., 1:], axis=-1), 0)
        along = np.maximum(points[..., 0] - GATE_BAR_M / 2, 0)
        return np.asarray(np.min(np.hypot(along, outside + inside), axis=-1))


@dataclass(frozen=True, eq=False)
class Track:
    """Gates in the order they are flown."""

    gates: tuple[Gate, ...]
    name: str = "track"

    @property
    def start(self) -> Landmark:
        """Where the drone hovers when a race begins: on the first gate's axis, facing it."""
        first = self.gates[0]
        run_up_m = 8.0
        if len(self.gates) > 1:  # stay clear of the last gate, which often stands on that axis
            run_up_m = min(run_up_m, 0.75 * float(np.linalg.norm(self.gates[-1].position_m - first.position_m)))
        return Landmark(first.position_m - run_up_m * first.R_world_landmark[:, 0], first.yaw_rad)

    @property
    def is_open(self) -> bool:
        """Whether it ends so far from its first gate, and facing so wrongly, that a second lap makes no sense."""
        legs_m = np.diff([gate.position_m for gate in (*self.gates, self.gates[0])], axis=0)
        *lengths_m, closing_m = np.linalg.norm(legs_m, axis=1)
        leads_on = all(legs_m[-1] @ gate.R_world_landmark[:, 0] > 0 for gate in (self.gates[0], self.gates[-1]))
        return not lengths_m or (not leads_on and bool(closing_m > max(2 * max(lengths_m), _SHORT_WAY_BACK_M)))

    def lifted(self, height_m: float) -> Track:
        rise_m = np.array([0.0, 0.0, height_m])
        return Track(tuple(replace(gate, position_m=gate.position_m + rise_m) for gate in self.gates), self.name)

    def above_ground(self) -> Track:
        """With its lowest gate at 2 m. For levels whose heights are not measured from the ground."""
        return self.lifted(_LOWEST_GATE_M - min(float(gate.position_m[2]) for gate in self.gates))

    def mirrored(self) -> Track:
        """The same track with left and right exchanged."""
        flip = np.array([1.0, -1.0, 1.0])
        gates = tuple(Gate(g.position_m * flip, -g.yaw_rad, g.width_m, g.height_m) for g in self.gates)
        return Track(gates, f"{self.name} mirrored")

    def misplaced(self, position_sd_m: float, rng: np.random.Generator) -> Track:
        """A map of the track, wrong by this sd on each axis of each gate, and in yaw by 20 degrees a metre of it."""
        sds = {"position_sd_m": position_sd_m, "yaw_sd_rad": position_sd_m * np.radians(20)}
        errors = rng.normal(0, [position_sd_m] * 3 + [sds["yaw_sd_rad"]], (len(self.gates), 4))
        pairs = zip(self.gates, errors, strict=True)
        gates = (Gate(g.position_m + e[:3], g.yaw_rad + float(e[3]), g.width_m, g.height_m, **sds) for g, e in pairs)
        return Track(tuple(gates), self.name)


def check_landmarks(name: str, landmarks: Sequence[Landmark]) -> None:
    """Raise `InputError`, naming the field, unless they are well formed and few enough."""
    require_few(name, landmarks, MAX_LANDMARKS)
    for index, landmark in enumerate(landmarks):
        landmark.check(f"{name}[{index}]")
