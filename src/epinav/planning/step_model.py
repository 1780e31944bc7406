"""The filter's model over one step of a plan, reduced to pose, velocity and perception's bias states."""

from functools import cached_property
from typing import Any, NamedTuple

import casadi

from epinav.core.geometry import GRAVITY_MPS2
from epinav.dynamics import flatness, kinematics
from epinav.dynamics.kernel import Kernel, Symbol, function_of, pull_back_of, symbols
from epinav.dynamics.observation import View
from epinav.models.folder import Model

STEP_SIZE = 11
"""Position, velocity, acceleration, heading, and the step's duration."""
_OUTAGE_EDGE_M = 0.4


class Rates(NamedTuple):
    drag_per_s: Symbol
    accel_density: Symbol
    gyro_density: Symbol
    camera_hz: Symbol
    fix_hz: Symbol
    fix_position_sd_m: Symbol
    fix_attitude_sd_rad: Symbol
    height_fix_hz: Symbol
    """The rate of fixes that would tell as much of the height as the altimeter does."""


class StepKernels:
    """The model's two stages, either side of the field, for a fixed number of steps."""

    def __init__(self, functions: tuple[Any, ...], steps: int) -> None:
        self._functions, self._steps = functions, steps
        self.pose = Kernel(functions[0], steps)

    # Built on first use, since a map of many thousand steps wants only their poses.
    pose_pull_back = cached_property(lambda self: Kernel(self._functions[1], self._steps))
    matrices = cached_property(lambda self: Kernel(self._functions[2], self._steps))
    matrices_pull_back = cached_property(lambda self: Kernel(self._functions[3], self._steps))


def step_functions(model: Model, drifts: bool = True) -> tuple[Any, ...]:
    """For `StepKernels`. An outage is a goal's position and yaw, then the distances with no fix.

    Without `drifts`, all of perception's error is white, as the paper takes it to be.
    """
    size = model.space.size
    step, landmark, rates, factor, moved, outage = symbols(STEP_SIZE, 4, len(Rates._fields), (size, size), size, 6)
    (same_landmark,) = symbols(1)
    named, dt_s = Rates(*casadi.vertsplit(rates)), step[10]
    attitude = flatness.attitude(flatness.thrust_vector(step[3:6], step[6:9], named.drag_per_s), step[9])
    view, state = View.of(model.domain), casadi.vertcat(step[:6], attitude)
    pose, jacobian = view.expected_pose(state, landmark), view.jacobian(state, landmark)

    share, length = drifts * casadi.DM(model.manifest.drift.share), casadi.DM(model.manifest.drift.length)
    kept = same_landmark * casadi.exp(-casadi.sqrt(casadi.sumsqr(moved) + 1e-6) / length)
    F = casadi.diagcat(kinematics.transition(step[6:9] + GRAVITY_MPS2 * kinematics.UP, dt_s)[:, :9], casadi.diag(kept))
    densities = [named.accel_density * dt_s / 3**0.5, named.accel_density, named.gyro_density]
    q = casadi.vertcat(*(casadi.repmat(density**2 * dt_s, 3) for density in densities), 1 - kept**2)

    # A step stands for several measurements. Scaling H by the root of their count lets that count be zero.
    frames = casadi.sqrt(named.camera_hz * dt_s + 1e-12)
    fix_count = named.fix_hz * dt_s * _fix_share(step, outage) + 1e-12
    fixes = casadi.diag(casadi.sqrt(fix_count + casadi.vertcat(0, 0, named.height_fix_hz * dt_s, 0, 0, 0)))
    lower = casadi.tril(factor)
    camera_H = frames * casadi.horzcat(jacobian, lower @ casadi.diag(casadi.sqrt(share)))
    H = casadi.vertcat(camera_H, fixes @ casadi.DM.eye(9 + size)[[0, 1, 2, 6, 7, 8], :])
    fix_sds = casadi.vertcat(casadi.repmat(named.fix_position_sd_m, 3), casadi.repmat(named.fix_attitude_sd_rad, 3))
    R = casadi.diagcat(lower @ casadi.diag(1 - share) @ lower.T, casadi.diag(fix_sds**2))

    pose_inputs, inputs = (
        [step, landmark, rates],
        [step, factor, moved, landmark, rates, outage, same_landmark],
    )
    return (
        function_of(pose_inputs, [pose]),
        pull_back_of(pose_inputs, [pose], 1),
        function_of(inputs, [F, q, H, R]),
        pull_back_of(inputs, [F, q, H, R], 3),
    )


def _fix_share(step: Symbol, outage: Symbol) -> Symbol:
    """1 where fixes arrive and 0 where they do not, judged midway through the step, with soft edges."""
    to_goal = outage[:2] - (step[:2] - step[3:5] * step[10] / 2)
    before_m = to_goal[0] * casadi.cos(outage[3]) + to_goal[1] * casadi.sin(outage[3])
    beyond_near, beyond_far = (casadi.tanh((before_m - outage[i]) / _OUTAGE_EDGE_M) for i in (4, 5))
    return 1 - (beyond_near - beyond_far) / 2
