"""A multirotor's flight with a known truth, as the sensors would log it."""

import numpy as np
from scipy.spatial.transform import Rotation

from epinav.core.geometry import GRAVITY_MPS2
from epinav.replay import ImuTrack, PoseTrack, SensorLog
from epinav.replay.measurements import quaternions_of

EPOCH_S, DRAG_PER_S = 1.7e9, 0.45


def _state(times_s, centre_m, heading_rad):
    """Position, specific force in the world, and attitude."""
    sizes_m, rates_radps = np.array([1.0, 1.2, 0.3]), np.array([1.1, 1.7, 0.8])
    phases = np.outer(times_s, rates_radps)
    force = -sizes_m * rates_radps**2 * np.sin(phases) + [0, 0, GRAVITY_MPS2]
    thrust = force + DRAG_PER_S * sizes_m * rates_radps * np.cos(phases)
    tilt = np.cross([0, 0, 1], thrust / np.linalg.norm(thrust, axis=1, keepdims=True))
    yaw = np.outer(heading_rad + 0.25 * np.sin(0.9 * times_s), [0, 0, 1])
    return centre_m + sizes_m * np.sin(phases), force, Rotation.from_rotvec(tilt) * Rotation.from_rotvec(yaw)


def flight(seconds=12.0, centre_m=(0, 0, 2), heading_rad=2.0, seed=0, gyro_density=0.003):
    """The log, with poses at 10 Hz wrong by 0.05 m and 0.01 rad, and the truth at 100 Hz."""
    rng, times_s = np.random.default_rng(seed), np.arange(0, seconds, 0.01)
    (positions_m, _, turns), (_, force, midway), (*_, before) = (
        _state(times_s - ago_s, np.array(centre_m), heading_rad) for ago_s in (0, 0.005, 0.01)
    )
    forces = midway.inv().apply(force) + rng.normal([0.05, -0.05, 0.1], 0.2, force.shape)
    rates = (before.inv() * turns).as_rotvec() / 0.01 + rng.normal(0.002, 10 * gyro_density, force.shape)
    truth = PoseTrack(EPOCH_S + times_s, positions_m, quaternions_of(turns))
    errors = rng.normal(size=(2, *positions_m[::10].shape))
    measured = quaternions_of(Rotation.from_rotvec(0.01 * errors[1]) * turns[::10])
    poses = PoseTrack(truth.stamps_s[::10], positions_m[::10] + 0.05 * errors[0], measured)
    return SensorLog(ImuTrack(truth.stamps_s, forces, rates), poses), truth


def imu_rows(log):
    return np.column_stack([log.imu.stamps_s, log.imu.specific_forces_mps2, log.imu.body_rates_radps])


def pose_rows(poses):
    """In TUM's order."""
    return np.column_stack([poses.stamps_s, poses.positions_m, np.roll(poses.quaternions_wxyz, -1, axis=1)])


def write_rows(path, header, rows, delimiter=","):
    lines = [delimiter.join("" if np.isnan(value) else repr(value) for value in row) for row in rows.tolist()]
    path.write_text("\n".join([header, *lines]) + "\n")
    return path


def write_merged(path, log):
    """One file, with blanks where there is no pose."""
    poses = np.full((len(log.imu), 7), np.nan)
    poses[::10] = pose_rows(log.poses)[:, 1:]
    return write_rows(path, "t,ax,ay,az,gx,gy,gz,x,y,z,qx,qy,qz,qw", np.hstack([imu_rows(log), poses]))
