"""Fit the IMU's noise to a log, by the likelihood of the filter's innovations."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from epinav.core.belief import Belief
from epinav.core.imu_track import ImuTrack
from epinav.replay.measurements import Progress
from epinav.replay.recording import Recording, log_likelihoods
from epinav.replay.settings import ImuTuning

# Worst first. No working IMU is worse than these, so a fit cannot explain away a broken one.
_LADDERS = {
    "gyro_jitter_root_s": (0.12, 0.04, 0.012, 0.0),
    "gyro_radps_per_root_hz": (0.03, 0.01, 0.003, 0.001, 0.0003),
    "accel_mps2_per_root_hz": (0.3, 0.1, 0.03, 0.01, 0.003),
}
CAUTIOUS = ImuTuning(0.1, 0.03, 0.12)
_FITTED_OVER_S, _MOST_SAMPLES, _MOST_MEASUREMENTS = 30.0, 12_000, 900
_WORTHWHILE = 1.0
"""Less noise is believed only if the log-likelihood rises by this much."""


def liveliest_span(imu: ImuTrack) -> tuple[float, float]:
    """The half minute with most turning. At rest an IMU looks better than it is."""
    stamps_s = imu.stamps_s
    ends = np.minimum(np.searchsorted(stamps_s, stamps_s + _FITTED_OVER_S), np.arange(len(imu)) + _MOST_SAMPLES)
    turned = np.concatenate([[0], np.cumsum(np.linalg.norm(imu.body_rates_radps, axis=1).clip(max=1))])
    first = int((turned[ends.clip(max=len(imu))] - turned[:-1]).argmax())
    return float(stamps_s[first]), float(stamps_s[min(ends[first], len(imu)) - 1])


def fitted(recording: Recording, start: Belief, given: ImuTuning, on_progress: Progress) -> ImuTuning:
    """`given`, with each density that it leaves open stepped down from the worst for as long as that pays."""
    ladders = {name: ladder for name, ladder in _LADDERS.items() if getattr(given, name) is None}
    if not ladders:
        return given
    best = replace(given, **{name: ladder[0] for name, ladder in ladders.items()})
    first_s, last_s = liveliest_span(recording.between(start.stamp_s, np.inf).imu)
    part = recording.between(start.stamp_s, last_s)
    if len((before := part.between(start.stamp_s + 1, first_s)).imu):
        start = _belief_at_end(part.between(start.stamp_s, before.imu.stamps_s[-1]), start)
    part = part.between(start.stamp_s, last_s).thinned(_MOST_MEASUREMENTS)
    best_pass, tried = part.filtered(start, best), {best}
    while trial := next((each for each in _steps_down(best, ladders) if each not in tried), None):
        on_progress("Fitting the IMU's noise", min(len(tried) / 15, 1))
        tried.add(trial)
        before, after = log_likelihoods([best_pass, trial_pass := part.filtered(start, trial)])
        if after > before + _WORTHWHILE:
            best, best_pass = trial, trial_pass
    return best


def _steps_down(tuning: ImuTuning, ladders: Mapping[str, tuple[float, ...]]) -> list[ImuTuning]:
    """One step on each ladder, then on all at once, since one density can hide what lowering another would gain."""
    lower = {name: each[min(each.index(getattr(tuning, name)) + 1, len(each) - 1)] for name, each in ladders.items()}
    return [*(replace(tuning, **{name: value}) for name, value in lower.items()), replace(tuning, **lower)]


def _belief_at_end(recording: Recording, start: Belief) -> Belief:
    """A rough one, to start the fit from. Drag would double the time, and add nothing that is kept."""
    found = replace(recording, drag=None).filtered(start, CAUTIOUS).estimates
    variances = found.covariances[-1].diagonal()
    covariance = np.diag(np.concatenate([variances[:3], 1 + variances[:3], variances[3:]]))
    kinematic = found.positions_m[-1], found.velocities_mps[-1], found.quaternions_wxyz[-1]
    return Belief(float(found.stamps_s[-1]), *kinematic, covariance)
