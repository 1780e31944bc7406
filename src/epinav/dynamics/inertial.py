"""Carry a state and its covariance forward on IMU samples or commands.

The mean is a kinematic state, then accelerometer bias and gyro bias. The covariance is over their
15 errors, then any states that the caller appends.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import casadi
import numpy as np

from epinav.core.belief import Belief
from epinav.core.geometry import GRAVITY_MPS2, Array, rotation_from_quaternion
from epinav.core.imu_track import ImuTrack
from epinav.core.sensors import Motion, MotionSource
from epinav.core.vehicle import Vehicle
from epinav.dynamics import kinematics
from epinav.dynamics.kalman import predict_covariance
from epinav.dynamics.kernel import Kernel, function_of, symbols
from epinav.jit import jit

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
STEPS_AT_ONCE = 16

Step = tuple[Motion | None, float]
"""What is known of the motion, and for how long [s]."""


class Propagator:
    def __init__(self, vehicle: Vehicle) -> None:
        vehicle.check()
        self._vehicle = vehicle
        self._steps, self._correct = cache(lambda count: Kernel(_functions()[0], count, True)), Kernel(_functions()[1])
        imu = vehicle.imu
        self._bias_variance = np.repeat([imu.accel_bias_mps2, imu.gyro_bias_radps], 3) ** 2
        imu_noise = (imu.accel_mps2_per_root_hz, imu.gyro_radps_per_root_hz)
        self._noises = np.array([self._noise(*_COMMAND_NOISE), self._noise(*imu_noise)])
        self._unknown_noise = self._noise(*_UNKNOWN_NOISE)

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

    def advance(self, mean: Array, covariance: Array, steps: Sequence[Step]) -> list[tuple[Array, Array]]:
        """The mean and covariance after each step.

        A step applies its motion for its last `LONGEST_SAMPLE_S` at most, and coasts for the rest.
        """
        results: list[tuple[Array, Array]] = []
        rows: list[list[float]] = []
        for motion, dt_s in steps:
            unknown_s = dt_s if motion is None else dt_s - LONGEST_SAMPLE_S
            if rows and (unknown_s > 1e-9 or len(rows) == STEPS_AT_ONCE):
                results += self._applied(mean, covariance, rows)
                (mean, covariance), rows = results[-1], []
            if unknown_s > 1e-9:
                (mean, covariance), dt_s = self._coast(mean, covariance, unknown_s), dt_s - unknown_s
            is_imu = motion is not None and motion.source is MotionSource.IMU
            inputs = [*motion.specific_force_mps2.tolist(), *motion.body_rate_radps.tolist()] if motion else [0.0] * 6
            rows.append([*inputs, is_imu, 0.0 if is_imu else self._vehicle.drag_per_s, dt_s, 0.0, 0.0])
        return results + self._applied(mean, covariance, rows) if rows else results

    def apply(self, mean: Array, covariance: Array, table: Array) -> tuple[Array, Array]:
        """The means and covariances after each row of an `imu_table`. A call costs several times what a row does."""
        means, Fs = self._steps(len(table))(mean, table[:, :9])
        return means, _carried(covariance, Fs, self._noises, table)

    def corrected(self, mean: Array, error: Array) -> Array:
        return self._correct(mean, error[:ERROR_SIZE])[0]

    def _applied(self, mean: Array, covariance: Array, rows: list[list[float]]) -> list[tuple[Array, Array]]:
        return list(zip(*self.apply(mean, covariance, np.array(rows, float)), strict=True))

    def _coast(self, mean: Array, covariance: Array, duration_s: float) -> tuple[Array, Array]:
        """Constant velocity and attitude, in a bounded number of steps however long the gap."""
        steps = min(math.ceil(duration_s / LONGEST_SAMPLE_S), _COAST_STEPS)
        support = GRAVITY_MPS2 * rotation_from_quaternion(mean[kinematics.QUATERNION])[2]
        for _ in range(steps):
            (mean,), (F,) = self._steps(1)(mean, np.append(support, [0, 0, 0, 0, 0, duration_s / steps]))
            F[:6, 6:] = 0  # the unknown acceleration already covers any tilt
            covariance = predict_covariance(covariance, F, self._unknown_noise * duration_s / steps)
        return mean, covariance

    def _noise(self, accel_density: float, rate_density: float) -> Array:
        return np.concatenate(
            [np.repeat([1e-4, accel_density, rate_density], 3) ** 2, self._bias_variance / _BIAS_WALK_S]
        )


def imu_table(imu: ImuTrack, steps_s: Array, densities: Array) -> Array:
    """Rows of force, rate, whether they are an IMU's, drag, duration, and further noise densities of force and rate."""
    is_imu = np.ones(len(imu))
    return np.column_stack([imu.specific_forces_mps2, imu.body_rates_radps, is_imu, 0 * is_imu, steps_s, densities])


def to_belief(stamp_s: float, mean: Array, covariance: Array) -> Belief:
    mean = mean.copy()
    kinematic = mean[kinematics.POSITION], mean[kinematics.VELOCITY], mean[kinematics.QUATERNION]
    return Belief(stamp_s, *kinematic, covariance[:9, :9].copy(), mean[ACCEL_BIAS], mean[GYRO_BIAS])


@jit
def _carried(covariance: Array, Fs: Array, noises: Array, table: Array) -> Array:
    covariances = np.empty((len(Fs), *covariance.shape))
    for k in range(len(Fs)):
        is_imu, dt_s = int(table[k, 6]), table[k, 8]
        noise = noises[is_imu] * dt_s
        noise[3:6] += table[k, 9] ** 2 * dt_s
        noise[6:9] += table[k, 10] ** 2 * dt_s
        covariances[k] = predict_covariance(covariances[k - 1] if k else covariance, Fs[k], noise)
    return covariances


@cache
def _functions() -> tuple[Any, Any]:
    mean, row, error = symbols(16, 9, ERROR_SIZE)
    force, rate, is_imu, drag_per_s, dt = casadi.vertsplit(row, [0, 3, 6, 7, 8, 9])

    state, biases = mean[:10], mean[10:]
    force, rate = force - is_imu * biases[:3], rate - is_imu * biases[3:]
    ahead = kinematics.step(state, force + kinematics.force_from_thrust(state, 0, drag_per_s), rate, dt)
    R = kinematics.rotation(kinematics.product(state[kinematics.QUATERNION], kinematics.exponential(rate * dt / 2)))
    input_error = -casadi.vertcat(is_imu * R @ error[9:12] + drag_per_s * error[3:6], is_imu * R @ error[12:])
    error_ahead = kinematics.transition(R @ force, dt) @ casadi.vertcat(error[:9], input_error)
    F = casadi.jacobian(casadi.vertcat(error_ahead, error[9:]), error)
    return (
        function_of([mean, row], [casadi.vertcat(ahead, biases), F]),
        function_of([mean, error], [casadi.vertcat(kinematics.corrected(state, error), biases + error[9:])]),
    )
