"""The Kalman filter: readings in any order in, the belief that the true order gives out."""

import bisect
import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from epinav.core.belief import Belief, Estimate, Outcome, Sensor, Verdict
from epinav.core.checks import require_finite, require_positive, require_stamp, require_unit_quaternion
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.imu_track import ImuTrack
from epinav.core.sensors import Fix, Motion, Sighting
from epinav.core.track import Landmark
from epinav.core.vehicle import Vehicle
from epinav.dynamics.inertial import LONGEST_SAMPLE_S, Propagator, Step, to_belief
from epinav.filtering.drag import DragFuser, DragSample, RotorDrag
from epinav.filtering.fixes import FixFuser, PositionFix
from epinav.filtering.landmark_map import LandmarkMap
from epinav.filtering.noise_models import CalibratedNoise, NoiseModel
from epinav.filtering.scene_sightings import SceneFuser
from epinav.filtering.sightings import SightingFuser, bias_size
from epinav.filtering.state import FilterState, Settled
from epinav.filtering.timeline import Timeline
from epinav.models.folder import Model

REWIND_S = 0.5
"""A reading may arrive this much later than a newer one."""
DEGRADED_AFTER_S = 2.0

Measurement = Fix | PositionFix | Sighting | DragSample
Reading = Motion | Measurement
_ORDER_AT_ONE_STAMP = {Motion: 0, Fix: 1, PositionFix: 1, Sighting: 2, DragSample: 3}
_KEY = operator.attrgetter("key")


def in_order(reading: Reading) -> tuple[float, int]:
    """The key that sorts readings as the filter takes them."""
    return reading.stamp_s, _ORDER_AT_ONE_STAMP[type(reading)]


@dataclass(eq=False, slots=True)
class _Event:
    key: tuple[float, int]
    reading: Reading
    after: FilterState | None = None
    outcome: Outcome | None = None


class Filter:
    """An error-state extended Kalman filter over pose, velocity, IMU biases, perception's drift and the map.

    With no model it takes no sightings. With `drag` it also takes a multirotor's `DragSample`s.

    Example:
        >>> kalman = Filter(model, track.gates, Belief.at_rest([0, 0, 2]))
        >>> belief = kalman.update(motions, fixes, sightings).belief
    """

    def __init__(
        self,
        model: Model | None,
        landmarks: Sequence[Landmark],
        start: Belief,
        vehicle: Vehicle | None = None,
        noise: NoiseModel | None = None,
        drag: RotorDrag | None = None,
    ) -> None:
        self._model = model
        self._propagator = Propagator(vehicle or Vehicle())
        self._axes, biases = (model.space.size, bias_size(model.space)) if model else (0, 0)
        self._sensor_variances = np.append(np.ones(biases), drag.prior_variances() if drag else [])
        self._landmarks = LandmarkMap(landmarks, len(self._sensor_variances))
        self.reset(start)
        self._fuse_fix = FixFuser(self._propagator, len(self.settled.state.covariance))
        if model:
            noise = noise or CalibratedNoise(model)
            fuser = SceneFuser if len(landmarks) == 1 and model.manifest.landmark_size_m is None else SightingFuser
            self._fuse_sighting = fuser(model, self._landmarks, noise, self._propagator)
        self.drag = DragFuser(drag, biases, self._propagator) if drag else None
        # One throwaway update compiles the maths before any clock starts.
        self.update(fixes=[Fix(start.stamp_s + 0.01, 0, start.position_m, start.quaternion_wxyz, 1.0, 1.0)])
        self.reset(start)

    def reset(self, start: Belief) -> None:
        """Forget everything, stamps included."""
        start.check()
        size, extra_variances = self._axes, np.append(self._sensor_variances, self._landmarks.prior_variances)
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
        self,
        motions: Iterable[Motion] = (),
        fixes: Iterable[Fix | PositionFix] = (),
        sightings: Iterable[Sighting] = (),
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

    def run(
        self, imu: ImuTrack, densities: Array, measurements: Sequence[Measurement]
    ) -> Iterator[tuple[Array, Array, Array, list[Outcome]]]:
        """Go from `settled` through a recording that follows it. The beliefs are those of `update`, and come faster.

        Args:
            densities: Shape (samples, 2): noise of each sample's force and rate, added in quadrature to the vehicle's.
            measurements: Sorted by `in_order`.

        Yields:
            A few stamps at a time, of samples and measurements alike; the mean and covariance at each; and outcomes.
        """
        imu.check()
        for measurement in measurements:
            self._check(measurement)
        state, keys = self.settled.state, list(map(in_order, measurements))
        if not (len(imu) and state.stamp_s < imu.stamps_s[0] and keys == sorted(set(keys))):
            raise InputError("a recording needs IMU samples after the start, and measurements in order, once each")
        waiting = [each for each in reversed(measurements) if each.stamp_s > state.stamp_s]
        timeline = Timeline(state.stamp_s, imu, densities, np.array([each.stamp_s for each in waiting]))
        for span in timeline.spans():
            means, covariances = timeline.advance(self._propagator, state.mean, state.covariance, span)
            stamps_s, outcomes = timeline.stamps_s[span], []
            state = FilterState(float(stamps_s[-1]), means[-1], covariances[-1], *state[3:])
            while waiting and waiting[-1].stamp_s == state.stamp_s:
                state, outcome = self._fused(state, waiting.pop())
                outcomes += [outcome] if outcome else []
            means[-1], covariances[-1] = state.mean, state.covariance
            yield stamps_s, means, covariances, outcomes
        self.resume(Settled(state, max(_ORDER_AT_ONE_STAMP.values()), None))

    def _fused(self, state: FilterState, measurement: Measurement) -> tuple[FilterState, Outcome | None]:
        if isinstance(measurement, Sighting):
            return self._fuse_sighting(state, measurement)
        if isinstance(measurement, DragSample):
            return self.drag(state, measurement) if self.drag else state, None
        return self._fuse_fix(state, measurement)

    def _insert(self, reading: Reading) -> _Event:
        event = _Event(in_order(reading), reading)
        index = bisect.bisect_left(self._events, event.key, key=_KEY)
        repeated = index < len(self._events) and self._events[index].key == event.key
        if repeated or event.key <= (self.settled.state.stamp_s, self.settled.order):
            if isinstance(reading, Fix | PositionFix | Sighting):
                sensor = Sensor.CAMERA if isinstance(reading, Sighting) else Sensor.GPS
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
                state, event.outcome = self._fused(state, reading)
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
        if isinstance(reading, (Motion, DragSample)):
            require_finite("motion.specific_force_mps2", reading.specific_force_mps2, (3,))
            require_finite("motion.body_rate_radps", reading.body_rate_radps, (3,))
        elif not isinstance(reading, Sighting):
            require_finite("fix.position_m", reading.position_m, (3,))
            require_positive("fix.position_sd_m", reading.position_sd_m, zero_allowed=True)
            if isinstance(reading, Fix):
                require_unit_quaternion("fix.quaternion_wxyz", reading.quaternion_wxyz)
                require_positive("fix.attitude_sd_rad", reading.attitude_sd_rad, zero_allowed=True)
        elif self._model is None:
            raise InputError("a filter with no model takes no sightings")
        else:
            self._model.require_hash(reading.model_hash)
            require_finite("sighting.pose", reading.pose, (self._model.space.size,))
            require_finite("sighting.learned_sd", reading.learned_sd, (self._model.space.size,), limit=math.inf)
