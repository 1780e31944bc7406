"""Training views of a gate, each in a world of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from epinav.core.camera import Camera
from epinav.core.dataset import Dataset, Domain, Shots
from epinav.core.errors import InputError
from epinav.core.geometry import Array, rotation_from_yaw
from epinav.core.pose_space import SIGHT_AXES, PoseSpace
from epinav.core.region import Region
from epinav.core.track import GATE_OPENING_M, Gate
from epinav.sim.renderer import PIXEL_NOISE_SD, Renderer
from epinav.sim.scenery import random_scenery

SPACE = PoseSpace(SIGHT_AXES)
# Out to 16 m and 57 degrees off the axis, which covers legs that begin 12 m out and 9.5 m to the side.
LOWER = np.array([-1.0, -0.5, np.log(1.6), -0.95, -0.58, -0.72])
UPPER = np.array([1.0, 0.5, np.log(16.0), 0.95, 0.58, 0.72])
CLIP_FRAMES, _MOST_DRAWS = 30, 5000
HEAVY_NOISE_SD = 0.35
_WIDEST = {"log_range": (np.log(0.5), np.log(100.0)), "twist": (-np.pi, np.pi)}
_NO_ROOM = "the ranges and withheld regions leave too few poses with the gate in view"


@dataclass(frozen=True)
class Coverage:
    """Where there are views: between `lower` and `upper`, and in none of `excluded`.

    `poor_side` is the side of the gate, as flown, that lacks good data: +1 is the left, -1 the right, 0 neither.
    """

    poor_side: int = 0
    withheld: bool = True
    lower: tuple[float, ...] = tuple(LOWER)
    upper: tuple[float, ...] = tuple(UPPER)
    excluded: tuple[Region, ...] = ()

    @classmethod
    def around(cls, camera: Camera, ranges: Sequence[Region] = (), excluded: Sequence[Region] = ()) -> "Coverage":
        """Bearings reach as near the edges of this camera's picture as they do in the default one's."""
        box = np.array([LOWER, UPPER])
        box[:, 4:] *= _half_view_rad(camera) / _half_view_rad(Camera())
        for axis, low, high in (bounds for region in ranges for bounds in region.bounds):
            least, most = _WIDEST.get(axis, (-1.5, 1.5))
            if low < least or high > most:
                limits = "0.5 to 100 m" if axis == "log_range" else f"{least:.3g} to {most:.3g} rad"
                raise InputError(f"the range of {axis.removeprefix('log_')} must lie within {limits}")
            box[:, SIGHT_AXES.index(axis)] = low, high
        return cls(lower=tuple(box[0].tolist()), upper=tuple(box[1].tolist()), excluded=tuple(excluded))

    def is_poor(self, poses: Array) -> Array:
        return np.asarray(poses[..., 0] * self.poor_side > 0)


COVERAGES = {
    "epistemic": Coverage(poor_side=1),
    "epistemic-right": Coverage(poor_side=-1),
    "aleatoric": Coverage(poor_side=1, withheld=False),
    "full": Coverage(),
}


def collect(name: str, count: int, seed: int, on_progress: Callable[[float], None] = lambda _: None) -> Dataset:
    """Render `count` views, and a twelfth as many frames of video, with one of `COVERAGES`."""
    coverage, camera, rng = COVERAGES[name], Camera(), np.random.default_rng(seed)
    poses = sample_poses(count, camera, coverage, rng)
    frames = np.empty((count, camera.height_px, camera.width_px, 3), np.uint8)
    for index, pose in enumerate(poses):
        frames[index] = film(pose[None], camera, coverage, rng).frames[0]
        if index % 500 == 0:
            on_progress(index / count)
    paths = [approach(camera, coverage, rng) for _ in range(max(count // (12 * CLIP_FRAMES), 4))]
    clips = tuple(film(path, camera, coverage, rng) for path in paths)
    domain = Domain(SPACE, camera, 3, LOWER, UPPER, (GATE_OPENING_M, GATE_OPENING_M))
    return Dataset(f"sim:{name}", domain, Shots(frames, poses), clips)


def examples(seed: int, count: int = 8) -> Shots:
    """Clean views from left to right, whatever a model was trained on. For showing, never for fitting."""
    camera, rng = Camera(), np.random.default_rng((seed, 1))
    poses = np.tile([0.0, 0.05, np.log(5.0), 0.0, 0.1, 0.0], (count, 1))
    poses[:, 0] = np.linspace(0.8, -0.8, count)
    return Shots(np.array([film(pose[None], camera, Coverage(), rng).frames[0] for pose in poses]), poses)


def sample_poses(count: int, camera: Camera, coverage: Coverage, rng: np.random.Generator) -> Array:
    """Poses all over the range with the gate's centre in view, denser where races fly."""
    poses, lower, upper = np.empty((0, SPACE.size)), np.array(coverage.lower), np.array(coverage.upper)
    for _ in range(_MOST_DRAWS):
        unit = rng.uniform(-1, 1, (4 * count, SPACE.size))
        usual = rng.random(len(unit)) < 0.5
        unit[usual] *= (0.45, 0.3, 1.0, 0.8, 0.8, 0.7)
        drawn = (upper + lower) / 2 + unit * (upper - lower) / 2
        poses = np.concatenate([poses, drawn[_is_allowed(drawn, camera, coverage)]])
        if len(poses) >= count:
            return poses[:count]
    raise InputError(_NO_ROOM)


def film(
    poses: Array,
    camera: Camera,
    coverage: Coverage,
    rng: np.random.Generator,
    opening_m: tuple[float, float] = (GATE_OPENING_M, GATE_OPENING_M),
) -> Shots:
    """Render poses in one new world, which also holds other gates."""
    positions_m, rotations = SPACE.decode(poses)
    height_m = gate_height_m(positions_m, rng)
    target = Gate(np.array([*rng.uniform(-50, 50, 2), height_m]), rng.uniform(-np.pi, np.pi), *opening_m)
    positions_m = target.position_m + positions_m @ target.R_world_landmark.T
    renderer = Renderer(camera, [target, *_other_gates(target, positions_m, rng)], random_scenery(rng))
    noise_sds = np.where(coverage.is_poor(poses), HEAVY_NOISE_SD, PIXEL_NOISE_SD)
    views = zip(positions_m, target.R_world_landmark @ rotations, noise_sds, strict=True)
    return Shots(np.array([renderer.render(p, R, rng, float(sd)) for p, R, sd in views]), poses)


def gate_height_m(cameras_m: Array, rng: np.random.Generator) -> float:
    """One that keeps cameras at these places in the gate's frame above the ground."""
    return float(max(1.2, 0.5 - cameras_m[:, 2].min()) + rng.exponential(1.5 if rng.random() < 0.9 else 12.0))


def is_clearly_nearest(target: Gate, others: Sequence[Gate], cameras_m: Array) -> bool:
    """From every one of these cameras, so that no frame leaves a doubt about which gate its label means."""
    limits_m = 1.3 * np.linalg.norm(cameras_m - target.position_m, axis=1) + 1
    return all(np.all(np.linalg.norm(cameras_m - gate.position_m, axis=1) > limits_m) for gate in others)


def _half_view_rad(camera: Camera) -> Array:
    return np.asarray(np.arctan(np.array([camera.height_px, camera.width_px]) / 2 / camera.focal_px))


def _is_allowed(poses: Array, camera: Camera, coverage: Coverage) -> Array:
    allowed = Domain(SPACE, camera, 3, LOWER, UPPER).shows_landmark(poses)
    allowed &= np.all((poses >= coverage.lower) & (poses <= coverage.upper), axis=1)
    for region in coverage.excluded:
        allowed &= ~region.holds(poses)
    return np.asarray(allowed & ~(coverage.is_poor(poses) & coverage.withheld))


def _other_gates(target: Gate, cameras_m: Array, rng: np.random.Generator) -> list[Gate]:
    """A track that goes on beyond the target, which stays the nearest gate, and a few stray gates."""
    gates, last = [], target
    for _ in range(rng.integers(0, 5)):
        turn_rad = rng.normal(0, 0.5)
        step_m = rotation_from_yaw(last.yaw_rad + turn_rad / 2) @ (rng.uniform(6, 13), rng.normal(0, 1), 0)
        last = Gate(last.position_m + step_m + (0, 0, rng.normal(0, 0.6)), last.yaw_rad + turn_rad)
        gates.append(last)
    for _ in range(rng.integers(0, 5)):
        gates.append(Gate(target.position_m + np.append(rng.uniform(-35, 35, 2), 0), rng.uniform(-np.pi, np.pi)))
    return [gate for gate in gates if is_clearly_nearest(target, [gate], cameras_m)]


def approach(camera: Camera, coverage: Coverage, rng: np.random.Generator) -> Array:
    """One second of smooth flight towards the gate, all of it where there is data."""
    share = np.linspace(0, 1, CLIP_FRAMES)[:, None]
    for attempt in range(_MOST_DRAWS):
        start = sample_poses(1, camera, coverage, rng)[0]
        change = rng.normal(0, (0.15, 0.08, 0.0, 0.35, 0.2, 0.2))
        change[2] = -rng.uniform(0.3, 1.5)
        wobble = rng.normal(0, (0, 0, 0, 0.1, 0.05, 0.03)) * np.sin(2 * np.pi * share)
        poses = start + (share * change + wobble) / 2 ** (attempt // 200)  # slower, if the ranges are narrow
        if _is_allowed(poses, camera, coverage).all():
            return np.asarray(poses)
    raise InputError(_NO_ROOM)
