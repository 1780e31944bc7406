"""Carry a state and its covariance forward on IMU samples or commands.

The mean is a kinematic state, then accelerometer bias and gyro bias. The covariance is over their
15 errors, then any states that the caller appends.
"""

import math
from functools import cache
from typing import Any

import casadi
import numpy as np

from epinav.core.belief import Belief
from epinav.core.geometry import GRAVITY_MPS2, Array, rotation_from_quaternion
from epinav.core.sensors import Motion, MotionSource
from epinav.core.vehicle import Vehicle
from epinav.dynamics import kinematics
from epinav.dynamics.kalman import predict_covariance
from epinav.dynamics.kernel import Kernel, function_of, symbols

ERROR_SIZE = 15
ACCEL_BIAS, GYRO_BIAS = slice(10, 13), slice(13, 16)
LONGEST_SAMPLE_S = 0.1
"""A motion sample says nothing about earlier times than this."""

# Noise densities of acceleration and rate: where only commands are known (gusts and a wrong mass
# act unseen), and where nothing is.
_COMMAND_NOISE, _UNKNOWN_NOISE = (0.6, 0.02), (4.0, 0.8)
_BIAS_WALK_S = 1000.0
"""Biases are assumed to wander by their own sd in this time."""
_COAST_STEPS = 10


class Propagator:
    def __init__(self, vehicle: Vehicle) -> None:
        vehicle.check()
        self._vehicle = vehicle
        self._step, self._correct = (Kernel(function) for function in _functions())
        imu = vehicle.imu
        self._bias_variance = np.repeat([imu.accel_bias_mps2, imu.gyro_bias_radps], 3) ** 2
        self._imu_noise = self._noise(imu.accel_mps2_per_root_hz, imu.gyro_radps_per_root_hz)
        self._command_noise, self._unknown_noise = self._noise(*_COMMAND_NOISE), self._noise(*_UNKNOWN_NOISE)

    def from_belief(self, belief: Belief, extra_variances: Array | tuple[()] = ()) -> tuple[Array, Array]:
        """Mean and covariance. Extra states start independent of the rest."""
        attitude = belief.quaternion_wxyz / np.linalg.norm(belief.quaternion_wxyz)
        parts = (
            belief.position_m,
            belief.velocity_mps,
            attitude,
            belief.accel_bias_mps2,
            belief.gyro_bias_radps,
        )
        covariance = np.diag(np.concatenate([np.zeros(9), self._bias_variance, extra_variances]))
        covariance[:9, :9] = belief.covariance
        return np.concatenate(parts, dtype=float), covariance

    def advance(self, mean: Array, covariance: Array, motion: Motion | None, dt_s: float) -> tuple[Array, Array]:
        """Apply `motion` for the last `LONGEST_SAMPLE_S` of `dt_s` at most, and coast for the rest."""
        unknown_s = dt_s if motion is None else dt_s - LONGEST_SAMPLE_S
        if unknown_s > 1e-9:
            mean, covariance = self._coast(mean, covariance, unknown_s)
            dt_s -= unknown_s
        if motion is None or dt_s <= 0:
            return mean, covariance
        is_imu = motion.source is MotionSource.IMU
        drag_per_s = 0.0 if is_imu else self._vehicle.drag_per_s
        mean, F = self._step(mean, motion.specific_force_mps2, motion.body_rate_radps, is_imu, drag_per_s, dt_s)
        return mean, predict_covariance(covariance, F, (self._imu_noise if is_imu else self._command_noise) * dt_s)

    def corrected(self, mean: Array, error: Array) -> Array:
        return self._correct(mean, error[:ERROR_SIZE])[0]

    def _coast(self, mean: Array, covariance: Array, duration_s: float) -> tuple[Array, Array]:
        """Constant velocity and attitude, in a bounded number of steps however long the gap."""
        steps = min(math.ceil(duration_s / LONGEST_SAMPLE_S), _COAST_STEPS)
        support = GRAVITY_MPS2 * rotation_from_quaternion(mean[kinematics.QUATERNION])[2]
        for _ in range(steps):
            mean, F = self._step(mean, support, 0.0, False, 0.0, duration_s / steps)
            F[:6, 6:] = 0  # the unknown acceleration already covers any tilt
            covariance = predict_covariance(covariance, F, self._unknown_noise * duration_s / steps)
        return mean, covariance

    def _noise(self, accel_density: float, rate_density: float) -> Array:
        return np.concatenate(
            [np.repeat([1e-4, accel_density, rate_density], 3) ** 2, self._bias_variance / _BIAS_WALK_S]
        )


def to_belief(stamp_s: float, mean: Array, covariance: Array) -> Belief:
    mean = mean.copy()
    kinematic = mean[kinematics.POSITION], mean[kinematics.VELOCITY], mean[kinematics.QUATERNION]
    return Belief(stamp_s, *kinematic, covariance[:9, :9].copy(), mean[ACCEL_BIAS], mean[GYRO_BIAS])


@cache
def _functions() -> tuple[Any, Any]:
    mean, force, rate, is_imu, drag_per_s, dt, error = symbols(16, 3, 3, 1, 1, 1, ERROR_SIZE)

    def advanced(state: Any, biases: Any) -> Any:
        true_force = force - is_imu * biases[:3] + kinematics.force_from_thrust(state, 0, drag_per_s)
        return kinematics.step(state, true_force, rate - is_imu * biases[3:], dt)

    state, biases = mean[:10], mean[10:]
    ahead = advanced(state, biases)
    error_ahead = kinematics.small_error(advanced(kinematics.nudged(state, error), biases + error[9:]), ahead)
    F = kinematics.jacobian_at_zero(casadi.vertcat(error_ahead, error[9:]), error)
    return (
        function_of([mean, force, rate, is_imu, drag_per_s, dt], [casadi.vertcat(ahead, biases), F]),
        function_of([mean, error], [casadi.vertcat(kinematics.corrected(state, error), biases + error[9:])]),
    )
