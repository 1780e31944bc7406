"""The Kalman filter: readings in any order in, the belief that the true order gives out."""

import bisect
import itertools
import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from epinav.core.belief import Belief, Estimate, Outcome, Sensor, Verdict
from epinav.core.checks import require_finite, require_positive, require_stamp, require_unit_quaternion
from epinav.core.sensors import Fix, Motion, Sighting
from epinav.core.track import Landmark
from epinav.core.vehicle import Vehicle
from epinav.dynamics.inertial import LONGEST_SAMPLE_S, Propagator, Step, to_belief
from epinav.filtering.fixes import FixFuser
from epinav.filtering.landmark_map import LandmarkMap
from epinav.filtering.noise_models import CalibratedNoise, NoiseModel
from epinav.filtering.sightings import SightingFuser
from epinav.filtering.state import FilterState, Settled
from epinav.models.folder import Model

REWIND_S = 0.5
"""A reading may arrive this much later than a newer one."""
DEGRADED_AFTER_S = 2.0

Reading = Motion | Fix | Sighting
_ORDER_AT_ONE_STAMP = {Motion: 0, Fix: 1, Sighting: 2}
_KEY = operator.attrgetter("key")


@dataclass(eq=False, slots=True)
class _Event:
    key: tuple[float, int]
    reading: Reading
    after: FilterState | None = None
    outcome: Outcome | None = None


class Filter:
    """An error-state extended Kalman filter over pose, velocity, IMU biases, perception's drift and the map.

    Example:
        >>> kalman = Filter(model, track.gates, Belief.at_rest([0, 0, 2]))
        >>> belief = kalman.update(motions, fixes, sightings).belief
    """

    def __init__(
        self,
        model: Model,
        landmarks: Sequence[Landmark],
        start: Belief,
        vehicle: Vehicle | None = None,
        noise: NoiseModel | None = None,
    ) -> None:
        self._model = model
        self._propagator = Propagator(vehicle or Vehicle())
        self._landmarks = LandmarkMap(landmarks, model.space.size)
        self.reset(start)
        self._fuse_fix = FixFuser(self._propagator, len(self.settled.state.covariance))
        self._fuse_sighting = SightingFuser(model, self._landmarks, noise or CalibratedNoise(model), self._propagator)
        # One throwaway update compiles the maths before any clock starts.
        self.update(fixes=[Fix(start.stamp_s + 0.01, 0, start.position_m, start.quaternion_wxyz, 1.0, 1.0)])
        self.reset(start)

    def reset(self, start: Belief) -> None:
        """Forget everything, stamps included."""
        start.check()
        size = self._model.space.size
        extra_variances = np.append(np.ones(size), self._landmarks.prior_variances)
        mean, covariance = self._propagator.from_belief(start, extra_variances)
        state = FilterState(start.stamp_s, mean, covariance, 0 * extra_variances, -1, np.zeros(size), start.stamp_s)
        self.resume(Settled(state, _ORDER_AT_ONE_STAMP[Motion], None))

    def resume(self, settled: Settled) -> None:
        """Go back to an earlier `settled`, of this filter or one built like it.

        Given again the readings that followed, it reaches exactly the same belief.
        """
        self.settled = settled
        self._events: list[_Event] = []

    def update(
        self, motions: Iterable[Motion] = (), fixes: Iterable[Fix] = (), sightings: Iterable[Sighting] = ()
    ) -> Estimate:
        """Take readings, and return the belief at the newest stamp so far.

        Raises:
            InputError: A reading is malformed. None of the batch is used.
        """
        readings: list[Reading] = [*motions, *fixes, *sightings]
        for reading in readings:
            self._check(reading)
        events = [self._insert(reading) for reading in readings]
        state = self._replay()
        self._forget_before(state.stamp_s - REWIND_S)
        unaided_s = state.stamp_s - state.fused_s
        degraded = f"nothing fused for over {DEGRADED_AFTER_S:g} s" if unaided_s > DEGRADED_AFTER_S else ""
        outcomes = tuple(event.outcome for event in events if event.outcome is not None)
        landmarks = None if self._landmarks.is_certain else self._landmarks.rows(state.extras)
        return Estimate(to_belief(state.stamp_s, state.mean, state.covariance), outcomes, degraded, landmarks)

    def _insert(self, reading: Reading) -> _Event:
        event = _Event((reading.stamp_s, _ORDER_AT_ONE_STAMP[type(reading)]), reading)
        index = bisect.bisect_left(self._events, event.key, key=_KEY)
        repeated = index < len(self._events) and self._events[index].key == event.key
        if repeated or event.key <= (self.settled.state.stamp_s, self.settled.order):
            if not isinstance(reading, Motion):
                sensor = Sensor.GPS if isinstance(reading, Fix) else Sensor.CAMERA
                verdict = Verdict.REPEATED if repeated else Verdict.TOO_LATE
                event.outcome = Outcome(sensor, reading.stamp_s, reading.sequence, verdict)
            return event
        self._events.insert(index, event)
        # A motion sample also covers the way to the measurements just before it.
        while isinstance(reading, Motion) and index and not isinstance(self._events[index - 1].reading, Motion):
            index -= 1
        for stale in self._events[index:]:
            stale.after = None
        return event

    def _replay(self) -> FilterState:
        first = len(self._events)
        while first and self._events[first - 1].after is None:
            first -= 1
        state = (self._events[first - 1].after if first else None) or self.settled.state
        steps: list[Step] = []
        waiting: list[_Event] = []
        stamp_s = state.stamp_s
        for index in range(first, len(self._events)):
            event = self._events[index]
            reading = event.reading
            if reading.stamp_s > stamp_s:
                steps.append((self._motion_to(index), reading.stamp_s - stamp_s))
                waiting.append(event)
                stamp_s = reading.stamp_s
            if not isinstance(reading, Motion):
                state, steps, waiting = self._advanced(state, steps, waiting), [], []
                if isinstance(reading, Fix):
                    state, event.outcome = self._fuse_fix(state, reading)
                else:
                    state, event.outcome = self._fuse_sighting(state, reading)
                event.after = state
        return self._advanced(state, steps, waiting)

    def _advanced(self, state: FilterState, steps: list[Step], events: list[_Event]) -> FilterState:
        results, rest = self._propagator.advance(state.mean, state.covariance, steps), state[3:]
        for event, (mean, covariance) in zip(events, results, strict=True):
            event.after = state = FilterState(event.key[0], mean, covariance, *rest)
        return state

    def _motion_to(self, index: int) -> Motion | None:
        """The sample that covers the time before an event: the next one, or else the last, if near enough."""
        reading = self._events[index].reading
        if isinstance(reading, Motion):
            return reading
        later = (self._events[other].reading for other in range(index, len(self._events)))
        earlier = (self._events[other].reading for other in reversed(range(index)))
        for side in (later, itertools.chain(earlier, [self.settled.motion])):
            motion = next((other for other in side if isinstance(other, Motion)), None)
            if motion is not None and abs(motion.stamp_s - reading.stamp_s) <= LONGEST_SAMPLE_S:
                return motion
        return None

    def _forget_before(self, stamp_s: float) -> None:
        count, motion = bisect.bisect_left(self._events, (stamp_s, -1), key=_KEY), self.settled.motion
        if count:
            old, self._events = self._events[:count], self._events[count:]
            motion = next((event.reading for event in reversed(old) if isinstance(event.reading, Motion)), motion)
            self.settled = Settled(old[-1].after or self.settled.state, old[-1].key[1], motion)

    def _check(self, reading: Reading) -> None:
        require_stamp("stamp_s", reading.stamp_s)
        if isinstance(reading, Motion):
            require_finite("motion.specific_force_mps2", reading.specific_force_mps2, (3,))
            require_finite("motion.body_rate_radps", reading.body_rate_radps, (3,))
        elif isinstance(reading, Fix):
            require_finite("fix.position_m", reading.position_m, (3,))
            require_unit_quaternion("fix.quaternion_wxyz", reading.quaternion_wxyz)
            require_positive("fix.position_sd_m", reading.position_sd_m, zero_allowed=True)
            require_positive("fix.attitude_sd_rad", reading.attitude_sd_rad, zero_allowed=True)
        else:
            self._model.require_hash(reading.model_hash)
            require_finite("sighting.pose", reading.pose, (self._model.space.size,))
            require_finite("sighting.learned_sd", reading.learned_sd, (self._model.space.size,), limit=math.inf)
