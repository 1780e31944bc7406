"""The steps that carry the filter through a whole recording, worked out at once."""

from collections.abc import Iterator

import numpy as np

from epinav.core.geometry import Array
from epinav.core.imu_track import ImuTrack
from epinav.core.sensors import Motion
from epinav.dynamics.inertial import LONGEST_SAMPLE_S, STEPS_AT_ONCE, Propagator, imu_table


class Timeline:
    """A step ends at each IMU sample and each measurement, and is driven by the sample that `Filter.update` would take.

    Attributes:
        stamps_s: Where each step ends.
    """

    def __init__(self, start_s: float, imu: ImuTrack, densities: Array, measured_s: Array) -> None:
        self.stamps_s = stamps_s = np.union1d(imu.stamps_s, measured_s)
        following = np.searchsorted(imu.stamps_s, stamps_s).clip(max=len(imu) - 1)
        is_near = imu.stamps_s[following] - stamps_s <= LONGEST_SAMPLE_S
        samples = np.where(is_near, following, (following - 1).clip(0))
        self._is_known = np.abs(imu.stamps_s[samples] - stamps_s) <= LONGEST_SAMPLE_S
        self._steps_s = np.diff(stamps_s, prepend=start_s)
        self._driving = imu[samples]
        self._table = imu_table(self._driving, self._steps_s, densities[samples])
        self._coasts = ~self._is_known | (self._steps_s > LONGEST_SAMPLE_S + 1e-6)
        coasting = np.flatnonzero(self._coasts)
        ends = [np.searchsorted(stamps_s, measured_s) + 1, coasting, coasting + 1, np.array([len(stamps_s)])]
        self._ends = np.unique(np.concatenate(ends)).tolist()

    def spans(self) -> Iterator[slice]:
        """Runs of steps with no measurement before their end."""
        for first, end in zip([0, *self._ends], self._ends, strict=False):
            for start in range(first, end, STEPS_AT_ONCE):
                yield slice(start, min(start + STEPS_AT_ONCE, end))

    def advance(self, propagator: Propagator, mean: Array, covariance: Array, span: slice) -> tuple[Array, Array]:
        """The mean and covariance after each step of one of `spans`."""
        step, driving = span.start, self._driving
        if not self._coasts[step]:
            return propagator.apply(mean, covariance, self._table[span])
        motion = Motion(
            driving.stamps_s[step], step, driving.specific_forces_mps2[step], driving.body_rates_radps[step]
        )
        steps = [(motion if self._is_known[step] else None, float(self._steps_s[step]))]
        ((mean, covariance),) = propagator.advance(mean, covariance, steps)
        return mean[None], covariance[None]
