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
    """A few of `shots`, spread from one side of the landmark to the other."""
    model, places_m = perceiver.model, perceiver.model.space.decode(shots.poses)[0]
    order = np.argsort(-np.arctan2(places_m[:, 1], np.abs(places_m[:, 0])))
    picks = order[np.unique(np.linspace(0, len(order) - 1, _SHOWN).round().astype(int))]
    poses = shots.poses[picks]
    sds_m = model.space.position_sd_m(poses, model.field.covariance(poses))
    captions = [
        f"{-x:.1f} m before, {abs(y):.1f} m {'left' if y > 0 else 'right'}: expect {sd_m:.2f} m"
        for (x, y, _), sd_m in zip(places_m[picks], sds_m, strict=True)
    ]
    return list(map(View, shots.frames[picks], perceiver.generate(poses), captions))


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
