"""Tell a lost belief from a blind spot. In both, a scene's frames read poses inside the data and count for little.

A network that cannot see sticks, jumps or wanders. One that can traces the IMU's own path, a steady error apart.
"""

import numpy as np

from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace
from epinav.dynamics.inertial import ERROR_SIZE
from epinav.filtering.fusion import Trial
from epinav.filtering.state import FilterState

_SHORTEST_S, _SLIDING_S, _LONGEST_S, _CLOSEST_S, _FEWEST = 1.5, 3.0, 4.0, 0.04, 10
_WITHIN_SDS = 4.0
_WORST_MISFIT, _LEAST_TRAVEL, _TRAVEL_OVER_MISFIT = 2.5, 0.25, 3.0
"""Mean squares, in the variance of one reading."""


def extended(trail: Array | None, stamp_s: float, pose: Array, residual: Array) -> Array:
    """The last few seconds of rows, each a stamp, the pose read, and that less the pose believed."""
    row = np.concatenate([[stamp_s], pose, residual])[None]
    if trail is None:
        return row
    if stamp_s - trail[-1, 0] < _CLOSEST_S:
        return trail
    return np.concatenate([trail[trail[:, 0] > stamp_s - _LONGEST_S], row])


def velocity_error_mps(trail: Array, space: PoseSpace, trial: Trial, sd: Array) -> Array | None:
    """How fast the readings leave the belief, or None unless they are to be followed.

    They must have travelled, and kept to the IMU's path on every axis. A place that looks like a known one does that
    too, so they must also lie within the belief's own doubt, or else slide away faster than that doubt allows.
    `trial` is of the newest of them, and `sd` is the field's at the pose that it read.
    """
    times_s, is_length = trail[:, 0] - trail[:, 0].mean(), ~space.is_angle
    if len(trail) < _FEWEST or np.ptp(times_s) < _SHORTEST_S or not is_length.any():
        return None
    poses, residuals = (space.residual(part, part[-1]) / sd for part in np.hsplit(trail[:, 1:], 2))
    rates = is_length * _slope(times_s, residuals)
    misfits = residuals - np.outer(times_s, rates)
    if misfits.var(0).max() > _WORST_MISFIT or not _stands_out(poses[:, is_length], misfits[:, is_length]):
        return None
    H, P = trial.H[is_length, :3], trial.prior.covariance
    offset, rate, variance = trial.residual[is_length], (rates * sd)[is_length], sd[is_length] ** 2
    offset_variance = (H @ P[:3, :3] @ H.T).diagonal() + variance
    rate_variance = (H @ P[3:6, 3:6] @ H.T).diagonal() + variance / np.ptp(times_s) ** 2
    if (rate**2 / rate_variance).max() < _WITHIN_SDS**2:
        is_lost = (offset**2 / offset_variance).max() < _WITHIN_SDS**2
    else:
        is_lost = _slides(times_s, poses, misfits, rates)
    return np.asarray(np.linalg.lstsq(H, rate)[0]) if is_lost else None


def widened(state: FilterState, trial: Trial, velocity_error_mps: Array) -> FilterState:
    """With room for the errors that the readings show, on the axes where they show them."""
    errors = np.zeros(len(state.covariance))
    errors[:ERROR_SIZE] = np.linalg.lstsq(trial.H[:, :ERROR_SIZE], trial.residual)[0]
    errors[3:6] = velocity_error_mps
    return state._replace(covariance=state.covariance + np.diag(errors**2), dispute=None)


def _slides(times_s: Array, poses: Array, misfits: Array, rates: Array) -> bool:
    """Whether the readings leave the belief steadily, yet share its every bend in that same direction.

    What a network reads depends on the place and not on the time, so only a wrong velocity does this.
    """
    if np.ptp(times_s) < _SLIDING_S:
        return False
    speed = np.linalg.norm(rates)
    along = poses @ rates / speed
    return _stands_out(along - times_s * _slope(times_s, along), misfits @ rates / speed)


def _slope(centred_times_s: Array, values: Array) -> Array:
    return np.asarray(centred_times_s @ values / (centred_times_s @ centred_times_s))


def _stands_out(travel: Array, misfits: Array) -> bool:
    return bool(travel.var(0).sum() > max(_LEAST_TRAVEL, _TRAVEL_OVER_MISFIT * misfits.var(0).sum()))
