"""The kinematics run backwards: the attitude and controls that fly a given curve."""

import casadi

from epinav.core.geometry import GRAVITY_MPS2
from epinav.dynamics.kernel import Symbol
from epinav.dynamics.kinematics import UP, product


def thrust_vector(velocity: Symbol, acceleration: Symbol, drag_per_s: Symbol) -> Symbol:
    """Thrust over mass, in the world frame."""
    return acceleration + GRAVITY_MPS2 * UP + drag_per_s * velocity


def attitude(thrust: Symbol, heading_rad: Symbol) -> Symbol:
    """The quaternion that turns by the heading, then tilts the shortest way onto the thrust."""
    up = thrust / _length(thrust)
    tilt = casadi.vertcat(1 + up[2], -up[1], up[0], 0) / casadi.sqrt(2 * (1 + up[2]) + 1e-12)
    return product(tilt, casadi.vertcat(casadi.cos(heading_rad / 2), 0, 0, casadi.sin(heading_rad / 2)))


def controls(thrust: Symbol, thrust_rate: Symbol, heading_rad: Symbol, heading_rate_radps: Symbol) -> Symbol:
    """Thrust over mass, and the body rates of `attitude`."""
    size = _length(thrust)
    up = thrust / size
    swing = (thrust_rate - up * casadi.dot(up, thrust_rate)) / size
    share = 1 / (1 + up[2] + 1e-6)
    # The swing of the thrust axis in the tilted frame, before it is turned by the heading.
    forward, leftward = swing[0] - up[0] * swing[2] * share, swing[1] - up[1] * swing[2] * share
    cos, sin = casadi.cos(heading_rad), casadi.sin(heading_rad)
    yaw_rate = heading_rate_radps + (up[1] * swing[0] - up[0] * swing[1]) * share
    return casadi.vertcat(size, forward * sin - leftward * cos, forward * cos + leftward * sin, yaw_rate)


def _length(vector: Symbol) -> Symbol:
    return casadi.sqrt(casadi.sumsqr(vector) + 1e-12)
