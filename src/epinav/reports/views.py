"""Real frames beside the generator's."""

from dataclasses import dataclass

import numpy as np

from epinav.core.dataset import Shots
from epinav.core.geometry import Array, rotation_from_quaternion
from epinav.core.scenario import Truth
from epinav.perception.perceiver import Perceiver
from epinav.runs.pilot import Tick
from epinav.runs.scorer import Scorer
from epinav.runs.setup import RaceSetup

_SHOWN, _KEPT = 8, 64
_DISTANCES_M = (7.0, 4.0)


@dataclass(frozen=True, eq=False)
class View:
    real: Array
    generated: Array
    caption: str


def views_of(perceiver: Perceiver, shots: Shots) -> list[View]:
    """A few of `shots`: from one side of a gate to the other, or from a scene's surest pose to its least sure."""
    model = perceiver.model
    if not model.has_generator:
        return []
    space, covariances = model.space, model.field.covariance(shots.poses)
    places_m, sds = space.decode(shots.poses)[0], space.position_sd_m(shots.poses, covariances)
    if space.is_sight:
        order = np.argsort(-np.arctan2(places_m[:, 1], np.abs(places_m[:, 0])))
        places = [f"{-x:.1f} m before, {abs(y):.1f} m {'left' if y > 0 else 'right'}" for x, y, _ in places_m]
        expected = [f"{sd:.2f} m" for sd in sds]
    else:
        sds, unit = (np.sqrt(covariances.trace(axis1=1, axis2=2)), "rad") if space.is_angle.all() else (sds, "m")
        cartesian = space.to_cartesian(shots.poses)
        order, expected = np.argsort(sds), [f"{sd:.3g} {unit}" for sd in sds]
        places = [", ".join(map("{} {:.2f}".format, space.cartesian_axes, pose)) for pose in cartesian]
    picks = order[np.unique(np.linspace(0, len(order) - 1, _SHOWN).round().astype(int))]
    captions = [f"{places[pick]}: expect {expected[pick]}" for pick in picks]
    return list(map(View, shots.frames[picks], perceiver.generate(shots.poses[picks]), captions))


class Album:
    """An observer of a race that keeps a frame or two from the approach to each gate, with its true pose."""

    def __init__(self, setup: RaceSetup) -> None:
        self._setup = setup
        self._kept: dict[tuple[int, float], tuple[Array, Array]] = {}

    def __call__(self, tick: Tick, truth: Truth, scorer: Scorer) -> None:
        gate, history = scorer.progress.next_gate, scorer.history
        if gate is None or not tick.readings.frames or len(self._kept) >= _KEPT:
            return
        before_m = scorer.progress.distance_before_next_m() or 0.0
        for distance_m in _DISTANCES_M:
            key = (len(scorer.progress.passed), distance_m)
            if key in self._kept or not distance_m - 1 < before_m < distance_m:
                continue
            frame, model = tick.readings.frames[-1], self._setup.model
            state = np.array(
                [np.interp(frame.stamp_s, history.stamps_s[-9:], row) for row in np.transpose(history.true_states[-9:])]
            )
            camera_m, R_world_camera = model.manifest.camera.pose_on(state[:3], rotation_from_quaternion(state[6:]))
            pose = model.space.encode(gate.to_local(camera_m), gate.R_world_landmark.T @ R_world_camera)
            self._kept[key] = frame.pixels, pose

    def views(self) -> list[View]:
        if not self._kept:
            return []
        frames, poses = zip(*self._kept.values(), strict=True)
        return views_of(Perceiver(self._setup.model), Shots(np.array(frames), np.array(poses)))
