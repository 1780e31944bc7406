"""A log as readings, which the filter can be run over any number of times."""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epinav.core.belief import Belief, Outcome
from epinav.core.geometry import GRAVITY_MPS2, Array
from epinav.core.imu_track import ImuTrack
from epinav.core.pose_track import PoseTrack
from epinav.core.track import Landmark
from epinav.core.vehicle import ImuNoise, Vehicle
from epinav.dynamics.inertial import ACCEL_BIAS, GYRO_BIAS, LONGEST_SAMPLE_S
from epinav.filtering.drag import DragSample, RotorDrag
from epinav.filtering.filter import Filter, Measurement, in_order
from epinav.filtering.noise_models import NoiseModel
from epinav.models.folder import Model
from epinav.replay.measurements import Progress
from epinav.replay.settings import ImuTuning

_DRAG_EVERY_S = 0.1
_IMPACT_MARGIN = 7.0
_POSE_ERRORS = np.array([0, 1, 2, 6, 7, 8])
_POSE_ROWS = _POSE_ERRORS[:, None]
WORST_NIS = 10.0
"""An outlier counts for no more than this, or one of them would decide every fit and verdict."""


@dataclass(frozen=True, eq=False)
class Estimates:
    """The belief at each IMU sample, from what had been measured by then.

    Attributes:
        covariances: Shape (count, 6, 6), of position and of a small rotation about the world's axes.
    """

    stamps_s: Array
    positions_m: Array
    velocities_mps: Array
    quaternions_wxyz: Array
    accel_biases_mps2: Array
    gyro_biases_radps: Array
    covariances: Array

    @property
    def poses(self) -> PoseTrack:
        return PoseTrack(self.stamps_s, self.positions_m, self.quaternions_wxyz)


@dataclass(frozen=True, eq=False)
class Pass:
    estimates: Estimates
    outcomes: list[Outcome]
    drag_per_s: float | None


def log_likelihoods(passes: Sequence[Pass]) -> Array:
    """Of passes over the same measurements. One that had lost sight of a measurement pays for it as for an outlier."""

    def bounded(outcome: Outcome) -> float:
        if outcome.innovation is None or outcome.nis is None:
            return np.nan
        return (
            outcome.innovation.log_likelihood + max(outcome.nis - WORST_NIS, 0) * len(outcome.innovation.whitened) / 2
        )

    each = np.array([list(map(bounded, one.outcomes)) for one in passes])
    return np.asarray(np.nansum(np.where(np.isnan(each), np.fmin.reduce(each) - WORST_NIS, each), axis=1))


@dataclass(frozen=True, eq=False)
class Recording:
    """`measurements` are in the filter's order."""

    imu: ImuTrack
    measurements: Sequence[Measurement]
    model: Model | None
    landmarks: Sequence[Landmark]
    drag: RotorDrag | None

    def between(self, after_s: float, until_s: float) -> Self:
        first, end = np.searchsorted(self.imu.stamps_s, [after_s, until_s], "right")
        rows = (bisect.bisect_right(self.measurements, (edge_s, 9), key=in_order) for edge_s in (after_s, until_s))
        return replace(self, imu=self.imu[first:end], measurements=self.measurements[slice(*rows)])

    def thinned(self, most: int) -> Self:
        """With about this many measurements at most. An odd stride keeps both of two sensors that alternate."""
        return replace(self, measurements=self.measurements[:: len(self.measurements) // most | 1])

    def filtered(
        self, start: Belief, tuning: ImuTuning, noise: NoiseModel | None = None, on_progress: Progress = lambda *_: None
    ) -> Pass:
        """One causal pass over everything after `start`, with a tuning that leaves nothing open."""
        part = self.between(start.stamp_s, np.inf)
        densities = (tuning.accel_mps2_per_root_hz or 0.0, tuning.gyro_radps_per_root_hz or 0.0)
        vehicle = Vehicle(imu=ImuNoise(*densities, tuning.accel_bias_mps2, tuning.gyro_bias_radps))
        kalman = Filter(self.model, self.landmarks, start, vehicle, noise, self.drag)
        further = _further_densities(part.imu, tuning)
        drags = _drag_samples(part.imu, further[:, 0] > 0) if self.drag else ()
        measurements = sorted([*part.measurements, *drags], key=in_order)
        most, count, outcomes = len(part.imu) + len(measurements), 0, []
        stamps_s, means, covariances = np.empty(most), np.empty((most, 16)), np.empty((most, 6, 6))
        steps = kalman.run(part.imu, further, measurements) if len(part.imu) else iter(())
        for some_s, some_means, some_covariances, some_outcomes in steps:
            rows, count = slice(count, count + len(some_s)), count + len(some_s)
            stamps_s[rows], means[rows] = some_s, some_means
            covariances[rows] = some_covariances[:, _POSE_ROWS, _POSE_ERRORS]
            outcomes += some_outcomes
            on_progress("Filtering", count / most)
        sampled = np.searchsorted(stamps_s[:count], part.imu.stamps_s)
        means = means[sampled]
        parts = (means[:, :3], means[:, 3:6], means[:, 6:10], means[:, ACCEL_BIAS], means[:, GYRO_BIAS])
        drag_per_s = kalman.drag.coefficient_per_s(kalman.settled.state) if kalman.drag else None
        return Pass(Estimates(part.imu.stamps_s, *parts, covariances[sampled]), outcomes, drag_per_s)


def _further_densities(imu: ImuTrack, tuning: ImuTuning) -> Array:
    """A jump of over 1 g between samples is an impact, whose peak the accelerometer missed or clipped."""
    forces = imu.specific_forces_mps2
    jumps_mps2 = np.linalg.norm(np.diff(forces, axis=0, prepend=forces[:1]), axis=1)
    steps_s = np.diff(imu.stamps_s, prepend=imu.stamps_s[:1]).clip(max=LONGEST_SAMPLE_S)
    shocks = _IMPACT_MARGIN * np.maximum(jumps_mps2 - GRAVITY_MPS2, 0) * np.sqrt(steps_s)
    return np.column_stack([shocks, (tuning.gyro_jitter_root_s or 0.0) * np.linalg.norm(imu.body_rates_radps, axis=1)])


def _drag_samples(imu: ImuTrack, is_impact: Array) -> Iterator[DragSample]:
    if len(imu) < 2:
        return iter(())
    size = max(round(_DRAG_EVERY_S / np.median(np.diff(imu.stamps_s))), 1)
    ends = np.arange(size, len(imu), size)
    windows = ends[:, None] - np.arange(size)
    forces, rates = imu.specific_forces_mps2[windows].mean(1), imu.body_rates_radps[windows].mean(1)
    durations_s = imu.stamps_s[ends] - imu.stamps_s[ends - size]
    samples = map(
        DragSample, imu.stamps_s[ends].tolist(), durations_s.tolist(), forces, rates, is_impact[windows].any(1)
    )
    return (sample for sample in samples if sample.duration_s < 2 * _DRAG_EVERY_S)
