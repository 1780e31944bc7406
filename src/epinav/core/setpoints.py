"""Plans as an autopilot's position controller takes them."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from epinav.core.belief import Belief
from epinav.core.checks import require_stamp
from epinav.core.errors import InputError
from epinav.core.frames import rpy_of, rpy_rates_from_body
from epinav.core.geometry import Array
from epinav.core.plan import Plan, Trajectory


@dataclass(frozen=True, eq=False)
class Setpoint:
    """In the world frame. The acceleration leaves gravity out, and yaw is that of roll, pitch and yaw.

    With only a position and a yaw, it is a hover.
    """

    position_m: Array
    yaw_rad: float
    velocity_mps: Array = field(default_factory=lambda: np.zeros(3))
    acceleration_mps2: Array = field(default_factory=lambda: np.zeros(3))
    yaw_rate_radps: float = 0.0

    @classmethod
    def hover(cls, belief: Belief) -> Setpoint:
        """Where the robot is, facing as it does."""
        return cls(belief.position_m, float(rpy_of(belief.quaternion_wxyz)[2]))


def setpoint_at(plan: Plan, stamp_s: float) -> Setpoint:
    """Before the plan begins, a hover at its start. From its end on, a hover there, however late."""
    if plan.trajectory is None:
        raise InputError(f"the plan has no trajectory: {plan.detail}")
    require_stamp("stamp_s", stamp_s)
    there = plan.trajectory.sample(np.array([stamp_s]))
    position_m, velocity_mps, quaternion = there.states[0, :3], there.states[0, 3:6], there.states[0, 6:]
    rpy_rad = rpy_of(quaternion / (quaternion @ quaternion) ** 0.5)
    if not plan.trajectory.stamps_s[0] <= stamp_s < plan.trajectory.stamps_s[-1]:
        return Setpoint(position_m, float(rpy_rad[2]))
    yaw_rate_radps = float(rpy_rates_from_body(rpy_rad)[2] @ there.controls[0, 1:])
    return Setpoint(position_m, float(rpy_rad[2]), velocity_mps, there.accelerations_mps2[0], yaw_rate_radps)


class Follower:
    """Always has a setpoint: that of the newest plan to have begun, or else a hover.

    Args:
        most_jump_m: How far from the setpoint a plan may begin.

    Example:
        >>> follower = Follower(Setpoint.hover(belief))
        >>> follower.follow(planner.plan(request), now_s)
        >>> setpoint = follower.setpoint(now_s)
    """

    def __init__(self, hover: Setpoint, most_jump_m: float = 2.0) -> None:
        self._most_jump_m = most_jump_m
        self.hold(hover)

    def hold(self, hover: Setpoint) -> None:
        """Drop every plan."""
        self._hover = hover
        self._plans: list[Plan] = []

    def follow(self, plan: Plan, now_s: float) -> bool:
        """Refuses one that is infeasible, or would make the setpoint jump: it has begun already, or begins far off."""
        if plan.trajectory is None or plan.validity_s[0] < now_s:
            return False
        flown, start_s = self._plan_at(now_s), plan.validity_s[0]
        before = self._hover if flown is None else setpoint_at(flown, start_s)
        if np.linalg.norm(setpoint_at(plan, start_s).position_m - before.position_m) > self._most_jump_m:
            return False
        self._plans = [plan] if flown is None else [flown, plan]
        return True

    def setpoint(self, now_s: float) -> Setpoint:
        plan = self._plan_at(now_s)
        return self._hover if plan is None else setpoint_at(plan, now_s)

    def trajectory_at(self, stamp_s: float) -> Trajectory | None:
        """What will be flown then, for a request's `previous`."""
        plan = self._plan_at(stamp_s)
        return None if plan is None else plan.trajectory

    def _plan_at(self, stamp_s: float) -> Plan | None:
        return next((plan for plan in reversed(self._plans) if plan.validity_s[0] <= stamp_s), None)
