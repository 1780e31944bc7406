"""The robot's side of a race: readings in, a command out. It never sees the truth."""

import time
from dataclasses import dataclass

from epinav.core.belief import Belief, Estimate
from epinav.core.errors import EpinavError
from epinav.core.plan import Plan
from epinav.core.sensors import Motion, Readings, Sighting
from epinav.core.vehicle import Command
from epinav.filtering.filter import Filter
from epinav.onboard.autopilot import Autopilot
from epinav.runs.navigator import Navigator
from epinav.runs.parts import Estimator, Perception
from epinav.runs.setup import RaceSetup


@dataclass(frozen=True, eq=False, slots=True)
class Tick:
    """One turn of the loop. `frame_s` is the wall time from frames to belief, for each frame."""

    readings: Readings
    estimate: Estimate
    plan: Plan | None
    command: Command
    frame_s: float | None
    track_s: float


class Pilot:
    """Flies on through the loss of any remote part.

    While the filter is away, a standby one carries its last belief forward on the IMU and GPS.
    """

    def __init__(self, perception: Perception, estimator: Estimator, navigator: Navigator, setup: RaceSetup) -> None:
        self.navigator, self.autopilot = navigator, Autopilot(setup.vehicle, setup.start)
        self._perception, self._estimator = perception, estimator
        self._standby = Filter(setup.model, (), setup.start, setup.vehicle)
        self._last_answer: Belief | None = None

    def tick(self, readings: Readings) -> Tick:
        motions = self.autopilot.motions(readings.stamp_s, readings.motions)
        started = time.perf_counter()
        estimate = self._estimate(readings, motions)
        frame_s = (time.perf_counter() - started) / len(readings.frames) if readings.frames else None
        plan = self.navigator.update(estimate, self.autopilot.trajectory)
        if plan is not None:
            self.autopilot.follow(plan)
        estimate = estimate.with_troubles(estimate.degraded, self.navigator.trouble)
        started = time.perf_counter()
        command = self.autopilot.command(estimate.belief, readings.motions)
        return Tick(readings, estimate, plan, command, frame_s, time.perf_counter() - started)

    def _estimate(self, readings: Readings, motions: tuple[Motion, ...]) -> Estimate:
        troubles: list[str] = []
        sightings: list[Sighting] = []
        try:
            sightings += map(self._perception.perceive, readings.frames)
        except EpinavError as error:
            troubles.append(str(error))
        try:
            estimate = self._estimator.update(motions, readings.fixes, sightings)
            self._last_answer = estimate.belief
        except EpinavError as error:
            troubles.append(str(error))
            if self._last_answer is not None:
                self._standby.reset(self._last_answer)
            estimate, self._last_answer = self._standby.update(motions, readings.fixes), None
        return estimate.with_troubles(*troubles, estimate.degraded)
