"""The robot's side of a race: readings in, a command out. It never sees the truth."""

import time
from collections import deque
from dataclasses import dataclass

from epinav.core.belief import Belief, Estimate
from epinav.core.errors import UnavailableError
from epinav.core.plan import Plan
from epinav.core.sensors import Motion, Readings, Sighting
from epinav.core.vehicle import Command, Vehicle
from epinav.onboard.autopilot import Autopilot
from epinav.onboard.dead_reckoning import DeadReckoner
from epinav.runs.navigator import Navigator
from epinav.runs.parts import Estimator, Perception

_MOTIONS_KEPT = 1000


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
    """Flies on through the loss of any remote part, on the IMU and the plan it has."""

    def __init__(
        self,
        perception: Perception,
        estimator: Estimator,
        navigator: Navigator,
        vehicle: Vehicle,
        start: Belief,
    ) -> None:
        self.navigator, self.autopilot = navigator, Autopilot(vehicle, start)
        self._perception, self._estimator, self._reckoner = perception, estimator, DeadReckoner(vehicle)
        self._belief = start
        self._motions: deque[Motion] = deque(maxlen=_MOTIONS_KEPT)

    def tick(self, readings: Readings) -> Tick:
        motions = self.autopilot.motions(readings.stamp_s, readings.motions)
        started = time.perf_counter()
        estimate = self._estimate(readings, motions)
        frame_s = (time.perf_counter() - started) / len(readings.frames) if readings.frames else None
        plan = self.navigator.update(estimate, self.autopilot.trajectory)
        if plan is not None:
            self.autopilot.follow(plan)
        started = time.perf_counter()
        command = self.autopilot.command(estimate.belief, readings.motions)
        return Tick(readings, estimate, plan, command, frame_s, time.perf_counter() - started)

    def _estimate(self, readings: Readings, motions: tuple[Motion, ...]) -> Estimate:
        troubles: list[str] = []
        sightings: list[Sighting] = []
        try:
            sightings += map(self._perception.perceive, readings.frames)
        except UnavailableError as error:
            troubles.append(str(error))
        self._motions += motions
        try:
            estimate = self._estimator.update(motions, readings.fixes, sightings)
        except UnavailableError as error:
            estimate = Estimate(self._belief, degraded=str(error))
        self._belief = estimate.belief
        if self._belief.stamp_s < motions[-1].stamp_s:
            self._belief = self._reckoner.advance(self._belief, self._motions)
        degraded = "; ".join(filter(None, [*troubles, estimate.degraded]))
        return Estimate(self._belief, estimate.outcomes, degraded, estimate.landmarks)
