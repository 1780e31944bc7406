"""Training views of a gate, each in a world of its own."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epinav.core.camera import Camera
from epinav.core.dataset import Dataset, Domain, Shots
from epinav.core.geometry import Array, rotation_from_yaw
from epinav.core.pose_space import SIGHT_AXES, PoseSpace
from epinav.core.track import GATE_OPENING_M, Gate
from epinav.sim.renderer import PIXEL_NOISE_SD, Renderer
from epinav.sim.scenery import random_scenery

SPACE = PoseSpace(SIGHT_AXES)
# Out to 16 m and 57 degrees off the axis, which covers legs that begin 12 m out and 9.5 m to the side.
LOWER = np.array([-1.0, -0.5, np.log(1.6), -0.95, -0.58, -0.72])
UPPER = np.array([1.0, 0.5, np.log(16.0), 0.95, 0.58, 0.72])
_CLIP_FRAMES = 30
HEAVY_NOISE_SD = 0.35


@dataclass(frozen=True)
class Coverage:
    """Which side of the gate, as flown, lacks good data: +1 is the left, -1 the right, 0 neither."""

    poor_side: int = 0
    withheld: bool = True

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
    paths = [_approach(camera, coverage, rng) for _ in range(max(count // (12 * _CLIP_FRAMES), 4))]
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
    poses = np.empty((0, SPACE.size))
    while len(poses) < count:
        unit = rng.uniform(-1, 1, (4 * count, SPACE.size))
        usual = rng.random(len(unit)) < 0.5
        unit[usual] *= (0.45, 0.3, 1.0, 0.8, 0.8, 0.7)
        drawn = (UPPER + LOWER) / 2 + unit * (UPPER - LOWER) / 2
        poses = np.concatenate([poses, drawn[_is_allowed(drawn, camera, coverage)]])
    return poses[:count]


def film(poses: Array, camera: Camera, coverage: Coverage, rng: np.random.Generator) -> Shots:
    """Render poses in one new world, which also holds other gates."""
    positions_m, rotations = SPACE.decode(poses)
    lowest_m = max(1.2, 0.5 - positions_m[:, 2].min())
    height_m = lowest_m + rng.exponential(1.5 if rng.random() < 0.9 else 12.0)
    target = Gate(np.array([*rng.uniform(-50, 50, 2), height_m]), rng.uniform(-np.pi, np.pi))
    positions_m = target.position_m + positions_m @ target.R_world_landmark.T
    renderer = Renderer(camera, [target, *_other_gates(target, positions_m, rng)], random_scenery(rng))
    noise_sds = np.where(coverage.is_poor(poses), HEAVY_NOISE_SD, PIXEL_NOISE_SD)
    views = zip(positions_m, target.R_world_landmark @ rotations, noise_sds, strict=True)
    return Shots(np.array([renderer.render(p, R, rng, float(sd)) for p, R, sd in views]), poses)


def _is_allowed(poses: Array, camera: Camera, coverage: Coverage) -> Array:
    above_px = camera.focal_px * np.tan(poses[:, 4]) / np.cos(poses[:, 5])
    in_view = np.abs(above_px) < camera.height_px / 2 - 2
    in_range = np.all((poses >= LOWER) & (poses <= UPPER), axis=1)
    return np.asarray(in_view & in_range & ~(coverage.is_poor(poses) & coverage.withheld))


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
    limits_m = 1.3 * np.linalg.norm(cameras_m - target.position_m, axis=1) + 1
    return [gate for gate in gates if np.all(np.linalg.norm(cameras_m - gate.position_m, axis=1) > limits_m)]


def _approach(camera: Camera, coverage: Coverage, rng: np.random.Generator) -> Array:
    """One second of smooth flight towards the gate, all of it where there is data."""
    share = np.linspace(0, 1, _CLIP_FRAMES)[:, None]
    while True:
        start = sample_poses(1, camera, coverage, rng)[0]
        change = rng.normal(0, (0.15, 0.08, 0.0, 0.35, 0.2, 0.2))
        change[2] = -rng.uniform(0.3, 1.5)
        wobble = rng.normal(0, (0, 0, 0, 0.1, 0.05, 0.03)) * np.sin(2 * np.pi * share)
        poses = start + share * change + wobble
        if _is_allowed(poses, camera, coverage).all():
            return np.asarray(poses)
