"""Judge a race from the truth."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from epinav.core.belief import Sensor
from epinav.core.geometry import Array
from epinav.core.plan import Plan
from epinav.core.progress import GateProgress
from epinav.core.scenario import Scenario, Score, Truth
from epinav.core.track import GATE_BAR_M
from epinav.runs.pilot import Tick

_SOURCE_WINDOW_S = 0.1


@dataclass(eq=False)
class History:
    """A row a tick, then what happens less often."""

    stamps_s: list[float] = field(default_factory=list)
    true_states: list[Array] = field(default_factory=list)
    estimates_m: list[Array] = field(default_factory=list)
    covariances: list[Array] = field(default_factory=list)
    in_band: list[bool] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    next_gates: list[int] = field(default_factory=list)
    track_s: list[float] = field(default_factory=list)
    frame_s: list[float] = field(default_factory=list)
    plans: list[Plan] = field(default_factory=list)
    collisions_m: list[Array] = field(default_factory=list)
    verdicts: dict[Sensor, Counter[str]] = field(default_factory=lambda: {sensor: Counter() for sensor in Sensor})
    degraded: Counter[str] = field(default_factory=Counter)

    def errors_m(self) -> Array:
        return np.asarray(np.reshape(self.estimates_m, (-1, 3)) - np.reshape(self.true_states, (-1, 10))[:, :3])

    def nees(self) -> Array:
        """Of position, per degree of freedom."""
        errors_m = self.errors_m()[..., None]
        return np.asarray((errors_m * np.linalg.solve(np.reshape(self.covariances, (-1, 3, 3)), errors_m)).mean((1, 2)))


class Scorer:
    """Counts each contact with a frame once. The drone flies on through frames, but not through the ground."""

    def __init__(self, scenario: Scenario, radius_m: float, most_gates: int | None = None) -> None:
        self.progress = GateProgress(scenario.gates[:most_gates], scenario.track.start.position_m)
        self.history = History()
        self.hit_ground = False
        self._gates, self._radius_m = scenario.track.gates, radius_m
        self._centres_m = np.array([gate.position_m for gate in self._gates])
        self._reach_m = max(np.hypot(g.width_m, g.height_m) / 2 for g in self._gates) + 2 * GATE_BAR_M + radius_m
        self._position_m, self._touching = scenario.track.start.position_m, False
        self._fused_s = dict.fromkeys(Sensor, -np.inf)

    def move_to(self, truth: Truth) -> None:
        start_m, end_m = self._position_m, truth.state[:3]
        self.progress.move_to(truth.stamp_s, end_m)
        self.hit_ground = bool(end_m[2] < self._radius_m)
        touching = self._touches_a_frame(start_m, end_m) if truth.touching is None else truth.touching
        if self.hit_ground or (touching and not self._touching):
            self.history.collisions_m.append(end_m)
        self._position_m, self._touching = end_m, touching

    def _touches_a_frame(self, start_m: Array, end_m: Array) -> bool:
        offsets_m, step_m = self._centres_m - end_m, end_m - start_m
        near = np.flatnonzero((offsets_m * offsets_m).sum(1) < (self._reach_m + (step_m @ step_m) ** 0.5) ** 2)
        return any(self._gates[index].is_touched(start_m, end_m, self._radius_m) for index in near)

    def score(self) -> Score:
        history, passed = self.history, self.progress.passed
        error_m, covariance = history.estimates_m[-1] - history.true_states[-1][:3], history.covariances[-1]
        counts = (sum(passed), passed.count(False), len(self.progress.gates), len(history.collisions_m))
        nees = float(error_m @ np.linalg.solve(covariance, error_m)) / 3
        return Score(*counts, float(error_m @ error_m) ** 0.5, float(covariance.trace()) ** 0.5, nees)

    def record(self, truth: Truth, tick: Tick) -> None:
        self.move_to(truth)
        history, belief = self.history, tick.estimate.belief
        for outcome in tick.estimate.outcomes:
            history.verdicts[outcome.sensor][outcome.verdict.value] += 1
            if outcome.verdict.was_fused:
                self._fused_s[outcome.sensor] = truth.stamp_s
        recent = (sensor.value for sensor in Sensor if truth.stamp_s - self._fused_s[sensor] < _SOURCE_WINDOW_S - 1e-9)
        history.sources.append(next(recent, "none"))
        history.stamps_s.append(truth.stamp_s)
        history.true_states.append(truth.state)
        history.estimates_m.append(belief.position_m)
        history.covariances.append(belief.covariance[:3, :3].copy())
        history.in_band.append(truth.in_band)
        history.next_gates.append(len(self.progress.passed))
        history.track_s.append(tick.track_s)
        if tick.frame_s is not None:
            history.frame_s.append(tick.frame_s)
        if tick.plan is not None:
            history.plans.append(tick.plan)
        if tick.estimate.degraded:
            history.degraded[tick.estimate.degraded] += 1
