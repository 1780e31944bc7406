"""Fuse position and attitude fixes."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import casadi
import numpy as np

from epinav.core.belief import Outcome, Sensor, Verdict
from epinav.core.geometry import Array
from epinav.core.sensors import Fix
from epinav.dynamics import kinematics
from epinav.dynamics.inertial import Propagator
from epinav.dynamics.kernel import Kernel, function_of, symbols
from epinav.filtering.fusion import Trial, fuse, reject
from epinav.filtering.state import FilterState

_OBSERVED_ERRORS = [0, 1, 2, 6, 7, 8]


@dataclass(frozen=True, eq=False, slots=True)
class PositionFix:
    """A `Fix` with no attitude."""

    stamp_s: float
    sequence: int
    position_m: Array
    position_sd_m: float


class FixFuser:
    def __init__(self, propagator: Propagator, error_size: int) -> None:
        self._propagator = propagator
        self._residual = Kernel(_residual_function())
        self._H = np.eye(error_size)[_OBSERVED_ERRORS]

    def __call__(self, state: FilterState, fix: Fix | PositionFix) -> tuple[FilterState, Outcome]:
        trial, verdict = self._trial(state, fix), Verdict.FUSED
        if not trial.passes_gate:
            state, verdict = reject(state, trial)
        if verdict.was_fused:
            state = fuse(trial if verdict is Verdict.FUSED else self._trial(state, fix), self._propagator)
        return state, Outcome(Sensor.GPS, fix.stamp_s, fix.sequence, verdict, trial.nis, None, trial.innovation)

    def _trial(self, state: FilterState, fix: Fix | PositionFix) -> Trial:
        def linearise(mean: Array, _: Array) -> tuple[Array, Array]:
            if isinstance(fix, PositionFix):
                return fix.position_m - mean[:3], self._H[:3]
            return self._residual(mean[:10], fix.position_m, fix.quaternion_wxyz)[0], self._H

        attitude_variances = [] if isinstance(fix, PositionFix) else [fix.attitude_sd_rad**2] * 3
        R = np.diag(np.array([fix.position_sd_m**2] * 3 + attitude_variances, float))
        return Trial.of(state, linearise, linearise(state.mean, state.extras), R, R)


@cache
def _residual_function() -> Any:
    state, position, quaternion = symbols(10, 3, 4)
    turn = kinematics.rotation_between(quaternion, state[kinematics.QUATERNION])
    return function_of([state, position, quaternion], [casadi.vertcat(position - state[kinematics.POSITION], turn)])
