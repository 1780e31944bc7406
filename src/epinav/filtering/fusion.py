"""Test a measurement against the belief, then fuse it, reject it, or conclude that the filter is lost."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import chdtri

from epinav.core.belief import Innovation, Verdict
from epinav.core.geometry import Array
from epinav.dynamics.inertial import ERROR_SIZE, Propagator
from epinav.dynamics.kalman import update_covariance, whitener
from epinav.filtering.state import Dispute, FilterState
from epinav.jit import jit

_FALSE_ALARM = 1e-4
_LOST_AFTER_S, _LOST_AFTER_COUNT = 1.5, 5
_CONFIRMING_INFORMATION = 30.0
"""Per square metre."""
_RELINEARISE_BEYOND_M = 0.15
_MAX_LINEARISATIONS = 5

Linearise = Callable[[Array, Array], tuple[Array, Array]]
"""From a mean and the extra states: the residual and its Jacobian."""


@dataclass(eq=False, slots=True)
class Trial:
    """One reading of a measurement: a prior, and how well the measurement fits it."""

    prior: FilterState
    linearise: Linearise
    R: Array
    gate_R: Array
    residual: Array
    H: Array
    distance_squared: float
    log_likelihood: float
    position_information: float
    whitened: Array

    @classmethod
    def of(
        cls, prior: FilterState, linearise: Linearise, first: tuple[Array, Array], R: Array, gate_R: Array
    ) -> "Trial":
        """`first` is `linearise` at the prior."""
        residual, H = first
        return cls(prior, linearise, R, gate_R, residual, H, *_fit(prior.covariance, residual, H, gate_R))

    def in_the_tail(self, times: float) -> "Trial":
        """The same reading, with `times` its whole noise added as white noise."""
        extra = times * self.whole_noise
        return Trial.of(self.prior, self.linearise, (self.residual, self.H), self.R + extra, self.gate_R + extra)

    @property
    def whole_noise(self) -> Array:
        """The covariance of the white and the drifting part together."""
        drifting = self.H[:, ERROR_SIZE : ERROR_SIZE + len(self.residual)]
        return np.asarray(self.gate_R + drifting @ drifting.T)

    @property
    def nis(self) -> float:
        return self.distance_squared / len(self.residual)

    @property
    def innovation(self) -> Innovation:
        return Innovation(self.whitened, self.log_likelihood)

    @property
    def confirms(self) -> bool:
        """Whether it says enough of position to bear a belief out. A vaguer measurement fits anywhere."""
        return self.position_information > _CONFIRMING_INFORMATION

    @property
    def passes_gate(self) -> bool:
        return self.distance_squared < _gate(len(self.residual))


def fuse(trial: Trial, propagator: Propagator) -> FilterState:
    """An iterated update: a large correction is linearised again where it leads."""
    prior, residual, H = trial.prior, trial.residual, trial.H
    error = np.zeros(len(prior.covariance))
    for _ in range(_MAX_LINEARISATIONS):
        gain, covariance = update_covariance(prior.covariance, H, trial.R)
        previous, error = error, gain @ (residual + H @ error)
        mean, extras = propagator.corrected(prior.mean, error), prior.extras + error[ERROR_SIZE:]
        moved_m = error[:3] - previous[:3]
        if moved_m @ moved_m < _RELINEARISE_BEYOND_M**2:
            break
        residual, H = trial.linearise(mean, extras)
    dispute = None if trial.confirms else prior.dispute
    return prior._replace(mean=mean, covariance=covariance, extras=extras, fused_s=prior.stamp_s, dispute=dispute)


def reject(state: FilterState, trial: Trial) -> tuple[FilterState, Verdict]:
    """Note a measurement that failed the gate.

    If such measurements have agreed with each other for long enough, and nothing has confirmed the
    belief meanwhile, the belief is what is wrong. It is then widened, and the verdict is `RECOVERED`:
    the caller should try the measurement again.
    """
    W = whitener(trial.H @ trial.prior.covariance @ trial.H.T + trial.R)
    offset_m = np.linalg.lstsq(W @ trial.H[:, :3], W @ trial.residual)[0]
    size_m, dispute = float(np.linalg.norm(offset_m)), state.dispute
    if dispute is None or np.linalg.norm(offset_m - dispute.offset_m) > 0.5 + 0.5 * size_m:
        dispute = Dispute(state.stamp_s, 0, offset_m)
    lasted_s = state.stamp_s - dispute.since_s
    if lasted_s < _LOST_AFTER_S or dispute.rejections < _LOST_AFTER_COUNT:
        return state._replace(dispute=Dispute(dispute.since_s, dispute.rejections + 1, offset_m)), Verdict.OUTLIER
    turn_rad = float(np.linalg.norm(np.linalg.lstsq(trial.H[:, :9], trial.residual)[0][6:]))
    widening = np.zeros(len(state.covariance))
    widening[:9] = np.repeat([size_m + 0.2, size_m / lasted_s + 0.2, turn_rad / 2 + 0.03], 3) ** 2
    return state._replace(covariance=state.covariance + np.diag(widening), dispute=None), Verdict.RECOVERED


@cache
def _gate(degrees_of_freedom: int) -> float:
    return float(chdtri(degrees_of_freedom, _FALSE_ALARM))


@jit
def _fit(P: Array, residual: Array, H: Array, R: Array) -> tuple[float, float, float, Array]:
    W = whitener(H @ P @ H.T + R)
    white = W @ residual
    distance_squared = np.sum(white * white)
    log_likelihood = np.sum(np.log(np.diag(W))) - distance_squared / 2
    return distance_squared, log_likelihood, np.sum((W @ H)[:, :3] ** 2), white
