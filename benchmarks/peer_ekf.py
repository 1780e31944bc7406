"""The usual 15-state inertial EKF on filterpy, with the replay's noise, and no checks or outlier test."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from filterpy.kalman import KalmanFilter

from epinav.core.geometry import GRAVITY_MPS2, Array, rotation_from_quaternion

if TYPE_CHECKING:
    from epinav.replay import SensorLog, Settings

_I3, _GRAVITY = np.eye(3), np.array([0, 0, -GRAVITY_MPS2])


def _skew(vector: Array) -> Array:
    x, y, z = vector.tolist()
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])


def _turn(vector_rad: Array) -> Array:
    angle = math.sqrt(vector_rad @ vector_rad) + 1e-12
    return rotation_from_quaternion(np.array([math.cos(angle / 2), *(vector_rad * (math.sin(angle / 2) / angle))]))


def filtered(log: SensorLog, settings: Settings) -> tuple[Array, Array]:
    """Position and its covariance at each IMU sample after the first. Poses must be at IMU stamps, from the first."""
    imu, poses, tuning, kalman = log.imu, log.poses, settings.imu, KalmanFilter(15, 6)
    pose_at = {stamp_s: row for row, stamp_s in enumerate(poses.stamps_s.tolist())}
    attitudes = rotation_from_quaternion(poses.quaternions_wxyz)
    sds, biases = [settings.position_sd_m, settings.attitude_sd_rad], [tuning.accel_bias_mps2, tuning.gyro_bias_radps]
    kalman.P, kalman.R = np.diag(np.repeat([sds[0], 10, sds[1], *biases], 3) ** 2), np.diag(np.repeat(sds, 3) ** 2)
    kalman.H, F, Q = np.eye(15)[[0, 1, 2, 6, 7, 8]], kalman.F, kalman.Q.reshape(-1)[::16]
    steps_s = np.diff(imu.stamps_s)
    noises = np.outer(
        steps_s, np.repeat([1e-4, tuning.accel_mps2_per_root_hz, tuning.gyro_radps_per_root_hz, *biases], 3) ** 2
    )
    noises[:, 6:9] += (tuning.gyro_jitter_root_s**2 * (imu.body_rates_radps[1:] ** 2).sum(1) * steps_s)[:, None]
    noises[:, 9:] /= 1000
    position, velocity, R, accel_bias, gyro_bias = poses.positions_m[0], np.zeros(3), attitudes[0], 0, 0
    positions, covariances = np.empty((len(steps_s), 3)), np.empty((len(steps_s), 3, 3))
    samples = zip(
        imu.stamps_s[1:].tolist(), steps_s.tolist(), imu.specific_forces_mps2[1:], imu.body_rates_radps[1:], strict=True
    )
    for step, (stamp_s, dt, force, rate) in enumerate(samples):
        before, R = R, R @ _turn((rate - gyro_bias) * dt)
        push = (before + R) @ (force - accel_bias) / 2
        gained = (push + _GRAVITY) * dt
        position, velocity = position + (velocity + gained / 2) * dt, velocity + gained
        F[:3, 3:6], F[3:6, 6:9], Q[:] = dt * _I3, _skew(-dt * push), noises[step]
        F[3:6, 9:12] = F[6:9, 12:] = -dt * R
        kalman.predict()
        if (row := pose_at.get(stamp_s)) is not None:
            turn = attitudes[row] @ R.T
            kalman.update(np.append(poses.positions_m[row] - position, (turn - turn.T)[[2, 0, 1], [1, 2, 0]] / 2))
            error, kalman.x = kalman.x.reshape(5, 3), np.zeros((15, 1))
            position, velocity, R = position + error[0], velocity + error[1], _turn(error[2]) @ R
            accel_bias, gyro_bias = accel_bias + error[3], gyro_bias + error[4]
        positions[step], covariances[step] = position, kalman.P[:3, :3]
    return positions, covariances
