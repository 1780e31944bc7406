"""Asking for plans from a control loop: to one goal, or round a track."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from epinav.client.planner import PendingPlan, PlannerClient
from epinav.core.belief import Belief
from epinav.core.errors import EpinavError
from epinav.core.plan import Goal, Plan, PlanRequest, PlanStatus, Trajectory
from epinav.core.progress import GateProgress
from epinav.core.setpoints import Follower, Setpoint
from epinav.core.track import Gate
from epinav.robot.health import Health, Level

_FIRST_DELAY_S, _LONGEST_DELAY_S = 0.3, 2.4
_GATES_AHEAD, _COMMITTED_S = 3, 0.5
"""A plan goes through so many gates. None is begun this shortly before one."""


class Guide:
    """One request at a time.

    Args:
        request: `PlanRequest`, with the scene and the vehicle filled in by `functools.partial`.

    Attributes:
        delay_s: From a belief to the start of its plan. It doubles whenever a plan comes too late.
        pending: The request that awaits its answer.
    """

    def __init__(self, planner: PlannerClient, request: Callable[..., PlanRequest], health: Health) -> None:
        self.delay_s = _FIRST_DELAY_S
        self.pending: PendingPlan | None = None
        self._planner, self._request, self._health = planner, request, health

    def ask(self, belief: Belief, goals: Sequence[Goal], flying: Trajectory | None = None) -> None:
        previous = flying and flying.sample(belief.stamp_s + np.array([0, self.delay_s]))
        request = self._request(belief, tuple(goals), start_delay_s=self.delay_s, previous=previous)
        self.pending = self._planner.submit(request)

    def poll(self) -> Plan | None:
        """A flyable plan, once. If there will be none, `pending` is cleared and the cause is noted."""
        try:
            plan = None if self.pending is None else self.pending.poll()
        except EpinavError as error:
            self.pending = None
            self._health.note("planner", error)
            return None
        if plan is None:
            return None
        self.pending = None
        if plan.status is not PlanStatus.OK:
            level = Level.ERROR if plan.trajectory is None else Level.WARN
            self._health.note("plan", f"{plan.status.value}: {plan.detail}", level)
        return None if plan.trajectory is None else plan

    def note_refused(self, plan: Plan, now_s: float) -> None:
        if plan.validity_s[0] >= now_s:
            self._health.note("plan", "it begins too far from the setpoint", Level.WARN)
            return
        self.delay_s = min(2 * self.delay_s, _LONGEST_DELAY_S)
        self._health.note("plan", f"it came too late, so the next has {self.delay_s:g} s", Level.WARN)


class Course:
    """Flies through the middle of each gate in turn, planning again after each, and ends in a hover.

    Attributes:
        is_holding: Whether it has no plan and has asked for none.
    """

    def __init__(self, gates: Sequence[Gate], guide: Guide, start: Setpoint) -> None:
        self.progress, self.follower = GateProgress(gates, start.position_m), Follower(start)
        self._guide, self._asked_s = guide, -np.inf
        self.hold(start)

    def hold(self, hover: Setpoint) -> None:
        """Give up the plan. The next `update` carries on from the next gate."""
        self.follower.hold(hover)
        self._guide.pending, self.is_holding = None, True
        self._planned_from = self._asked_from = -1
        self._crossings_s = np.zeros(0)

    def update(self, belief: Belief, now_s: float) -> None:
        self.progress.move_to(belief.stamp_s, belief.position_m)
        if (plan := self._guide.poll()) is not None:
            if self.follower.follow(plan, now_s):
                self._planned_from, self._crossings_s = self._asked_from, plan.goal_stamps_s
            else:
                self._guide.note_refused(plan, now_s)
        passed, start_s = len(self.progress.passed), belief.stamp_s + self._guide.delay_s
        ahead = self.progress.gates[passed : passed + _GATES_AHEAD]
        is_committed = np.any((now_s < self._crossings_s) & (self._crossings_s < start_s + _COMMITTED_S))
        is_busy = self._guide.pending is not None or now_s < self._asked_s + self._guide.delay_s
        if ahead and passed != self._planned_from and not is_busy and not is_committed:
            self._asked_from, self._asked_s, self.is_holding = passed, now_s, False
            goals = [Goal(gate.position_m, gate.yaw_rad) for gate in ahead]
            self._guide.ask(belief, goals, self.follower.trajectory_at(start_s))
