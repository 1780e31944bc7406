"""Read a multirotor's velocity from its accelerometer.

Thrust acts along the body's z, so what the accelerometer feels across it is rotor drag:
f_xy = offset - k (R^T (v - wind))_xy. The filter learns k, the offset, the wind, and how late the
drag shows, as six states.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import casadi
import numpy as np

from epinav.core.checks import require_positive
from epinav.core.geometry import Array
from epinav.dynamics import kinematics
from epinav.dynamics.inertial import ERROR_SIZE, Propagator
from epinav.dynamics.kalman import update_covariance, whitener
from epinav.dynamics.kernel import Kernel, function_of, symbols
from epinav.filtering.state import FilterState
from epinav.jit import jit

_SIZE, _COEFFICIENT, _OFFSET, _WIND, _LAG = 6, 0, 1, 3, 5
_USUAL_PER_S, _USUAL_SD_PER_S = 0.3, 0.2
_OFFSET_SD_MPS2, _LAG_SD_S = 0.1, 0.05
_OFFSET_AFTER_IMPACT_MPS2 = 0.5
_WIND_LASTS_S, _OFFSET_LASTS_S = 20.0, 1000.0
_GATE = 18.42
"""Of chi-squared on two axes: one honest reading in 10,000 fails it."""
_KNOWN_SPEED_MPS = 0.5
"""While the velocity is vaguer than this, its product with k is too far from linear to fuse."""
_CLEARLY_MOVING_SDS = 4.0
"""Slower than this, the estimated velocity is mostly its own error, which would teach k to be zero."""


@dataclass(frozen=True)
class RotorDrag:
    """
    Attributes:
        wind_mps: The sd of the wind on each level axis. Indoors it is zero.
        mps2_per_root_hz: The density of what the model leaves unexplained.
    """

    wind_mps: float = 2.0
    mps2_per_root_hz: float = 0.02

    def prior_variances(self) -> Array:
        require_positive("drag.wind_mps", self.wind_mps, zero_allowed=True)
        require_positive("drag.mps2_per_root_hz", self.mps2_per_root_hz)
        sds = np.repeat([_USUAL_SD_PER_S, _OFFSET_SD_MPS2, self.wind_mps, _LAG_SD_S], [1, 2, 2, 1])
        return np.asarray(sds**2 + 1e-12)


@dataclass(frozen=True, eq=False, slots=True)
class DragSample:
    """The IMU's mean readings over the `duration_s` that ends at the stamp."""

    stamp_s: float
    duration_s: float
    specific_force_mps2: Array
    body_rate_radps: Array
    has_impact: bool = False


class DragFuser:
    """Its states are the filter's `extras` from index `first`."""

    def __init__(self, drag: RotorDrag, first: int, propagator: Propagator) -> None:
        self._drag, self._propagator = drag, propagator
        self._first, self._variances = first, drag.prior_variances()
        self._expect = Kernel(_function())

    def coefficient_per_s(self, state: FilterState) -> float:
        return _USUAL_PER_S + float(state.extras[self._first])

    def __call__(self, state: FilterState, sample: DragSample) -> FilterState:
        """Drag is no fix: it neither counts as one, nor settles a dispute, nor ever declares the filter lost."""
        row, duration_s = ERROR_SIZE + self._first, sample.duration_s
        covariance = _wandered(state.covariance, row, self._variances, duration_s)
        if sample.has_impact:
            _unsettle(covariance, row, np.full(2, _OFFSET_AFTER_IMPACT_MPS2))
        if sample.has_impact or covariance[3, 3] + covariance[4, 4] > 2 * _KNOWN_SPEED_MPS**2:
            return state._replace(covariance=covariance)
        own = state.extras[self._first : self._first + _SIZE]
        inputs = sample.specific_force_mps2, sample.body_rate_radps, duration_s
        residual, by_robot, by_drag = self._expect(state.mean[:10], own, *inputs)
        variance = self._drag.mps2_per_root_hz**2 / duration_s
        covariance, error = _updated(covariance, row, residual, by_robot, by_drag, variance)
        mean, extras = self._propagator.corrected(state.mean, error), state.extras + error[ERROR_SIZE:]
        return state._replace(mean=mean, covariance=covariance, extras=extras)


@jit
def _wandered(covariance: Array, first_row: int, variances: Array, dt_s: float) -> Array:
    covariance = covariance.copy()
    for index in range(_OFFSET, _LAG):
        row = first_row + index
        covariance[row, row] += variances[index] * dt_s / (_OFFSET_LASTS_S if index < _WIND else _WIND_LASTS_S)
    return covariance


@jit
def _updated(
    P: Array, row: int, residual: Array, by_robot: Array, by_drag: Array, variance: float
) -> tuple[Array, Array]:
    """The covariance and the state's error after one reading. `P` may be changed."""
    H = np.zeros((2, len(P)))
    H[:, :9], H[:, row : row + _SIZE] = by_robot, by_drag
    speed_variance, speed_squared = P[3, 3] + P[4, 4], by_drag[0, 0] ** 2 + by_drag[1, 0] ** 2
    variance += P[row, row] * speed_variance
    if speed_squared < _CLEARLY_MOVING_SDS**2 * speed_variance:
        H[:, row + _COEFFICIENT] = H[:, row + _LAG] = 0
        variance += P[row, row] * speed_squared
    R = variance * np.eye(2)
    if np.sum((whitener(H @ P @ H.T + R) @ residual) ** 2) < _GATE:
        gain, P = update_covariance(P, H, R)
        return P, gain @ residual
    _unsettle(P, row, np.minimum(np.abs(residual), 1.0))
    return P, np.zeros(len(P))


@jit
def _unsettle(covariance: Array, first_row: int, sds_mps2: Array) -> None:
    """Something else is pushing: the ground, a hand or a gust. The offset must be learned again."""
    for axis in range(2):
        row = first_row + _OFFSET + axis
        covariance[row, row] += sds_mps2[axis] ** 2


@cache
def _function() -> Any:
    state, drag, force, rate, duration, error = symbols(10, _SIZE, 3, 3, 1, kinematics.ERROR_SIZE)

    def expected(at: Any) -> Any:
        midway = kinematics.step(at, force, rate, -duration / 2 - drag[_LAG])
        air = midway[kinematics.VELOCITY] - casadi.vertcat(drag[_WIND:_LAG], 0)
        air_body = kinematics.rotation(midway[kinematics.QUATERNION]).T @ air
        return drag[_OFFSET:_WIND] - (_USUAL_PER_S + drag[_COEFFICIENT]) * air_body[:2]

    by_robot = kinematics.jacobian_at_zero(expected(kinematics.nudged(state, error)), error)
    outputs = [force[:2] - expected(state), by_robot, casadi.jacobian(expected(state), drag)]
    return function_of([state, drag, force, rate, duration], outputs)
