"""The filter's settled state, as it is stored."""

import numpy as np

from epinav.core.pose_space import PoseSpace
from epinav.dynamics.inertial import ERROR_SIZE
from epinav.filtering.state import Dispute, FilterState, Settled
from epinav.rpc.sensing import read_motion, write_motion
from epinav.rpc.values import read_doubles, read_vector, write_vector
from epinav.v1 import checkpoint_pb2


def write_settled(settled: Settled) -> checkpoint_pb2.SettledState:
    state, dispute = settled.state, settled.state.dispute
    return checkpoint_pb2.SettledState(
        stamp_s=state.stamp_s,
        order=settled.order,
        mean=state.mean.tolist(),
        covariance=state.covariance.ravel().tolist(),
        extras=state.extras.tolist(),
        bias_landmark=state.bias_landmark,
        bias_pose=state.bias_pose.tolist(),
        fused_s=state.fused_s,
        digest=state.digest,
        dispute=None if dispute is None else dispute._asdict() | {"offset_m": write_vector(dispute.offset_m)},
        trail=None if state.trail is None else state.trail.ravel().tolist(),
        motion=None if settled.motion is None else write_motion(settled.motion),
    )


def read_settled(message: checkpoint_pb2.SettledState) -> Settled:
    covariance, dispute = read_doubles(message.covariance), message.dispute
    state = FilterState(
        message.stamp_s,
        read_doubles(message.mean),
        covariance.reshape(round(len(covariance) ** 0.5), -1),
        read_doubles(message.extras),
        message.bias_landmark,
        read_doubles(message.bias_pose),
        message.fused_s,
        message.digest if message.HasField("digest") else None,
        Dispute(dispute.since_s, dispute.rejections, read_vector(dispute.offset_m)) if dispute.rejections else None,
        read_doubles(message.trail).reshape(-1, 1 + 2 * len(message.bias_pose)) if message.trail else None,
    )
    return Settled(state, message.order, read_motion(message.motion) if message.HasField("motion") else None)


def from_format_1(settled: Settled, space: PoseSpace) -> Settled:
    """It had no bias state for the skyline, which begins unknown."""
    if not space.is_sight:
        return settled
    state, row = settled.state, ERROR_SIZE + space.size
    covariance = np.insert(np.insert(state.covariance, row, 0, axis=0), row, 0, axis=1)
    covariance[row, row] = 1
    return settled._replace(state=state._replace(covariance=covariance, extras=np.insert(state.extras, space.size, 0)))
