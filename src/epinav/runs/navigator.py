"""Decide when to plan and through which gates, from the belief alone."""

from typing import NamedTuple

import numpy as np

from epinav.core.belief import Belief, Estimate, Verdict
from epinav.core.errors import EpinavError
from epinav.core.geometry import Array
from epinav.core.plan import Goal, Plan, PlanRequest, Sensing, Trajectory
from epinav.core.progress import GateProgress
from epinav.core.scenario import (
    GPS_ATTITUDE_SD_RAD,
    GPS_GAP_M,
    GPS_HZ,
    GPS_POSITION_SD_M,
)
from epinav.core.track import Gate, Track
from epinav.core.vehicle import Vehicle
from epinav.dynamics.observation import landmark_rows
from epinav.runs.parts import PendingPlan, Planning
from epinav.runs.setup import RaceSetup

PLAN_DELAY_S = 0.1
"""A plan takes effect this long after it is asked for."""
LOST_SD_M = 10.0
"""With no GPS and this much doubt, a frame could be of any gate."""
_SHORT_LEG_M = 6.0
_REALTIME_BUDGET_S = 0.06
_RETRY_S = 0.2
_NO_GATE = -1
_BLIND_AFTER_S = 0.5
"""With no GPS and no usable frame for this long, the drone stops and waits."""
_WAIT_BEFORE_M = 4.5
"""From here the gate is in view when the frames come back, even after some drift. A short leg waits halfway."""
_BRAKING_SHARE, _SPARE_M = 0.7, 2.5
"""A stop is tried if this share of the hardest braking leaves this much before the gate."""
_UNUSABLE = (Verdict.BAD_FRAME, Verdict.FROZEN, Verdict.AMBIGUOUS)
_OFF_PLAN_M, _GATE_MOVED_M = 0.5, 0.08
_COMMITTED_S = 0.45
"""This near a gate a new plan would begin too late to change the crossing."""


def gates_ahead(track: Track) -> int:
    """How many a plan goes through. Short legs need a third, or the drone arrives too fast to turn."""
    legs_m = np.linalg.norm(np.diff([gate.position_m for gate in track.gates], axis=0), axis=1)
    return 3 if np.any(legs_m < _SHORT_LEG_M) else 2


def _through(gate: Gate) -> Goal:
    return Goal(gate.position_m, gate.yaw_rad, (gate.width_m, gate.height_m), no_fix_m=GPS_GAP_M)


def _before(gate: Gate, previous: Gate) -> Goal:
    before_m = min(_WAIT_BEFORE_M, float(np.linalg.norm(gate.position_m - previous.position_m)) / 2 or np.inf)
    return Goal(gate.position_m - before_m * gate.R_world_landmark[:, 0], gate.yaw_rad, stop=True)


def _to_a_wait(behind: Gate, ahead: list[Gate], belief: Belief, vehicle: Vehicle) -> tuple[Goal, ...]:
    """In front of the next gate; or if it is too late to stop, through that one and in front of the one after."""
    braking_m = float(belief.velocity_mps @ belief.velocity_mps) / (2 * _BRAKING_SHARE * vehicle.max_level_mps2)
    if np.linalg.norm(ahead[0].position_m - belief.position_m) > braking_m + _SPARE_M:
        return (_before(ahead[0], behind),)
    return _through(ahead[0]), *(_before(gate, ahead[0]) for gate in ahead[1:2])


class _Asked(NamedTuple):
    """How things stood when a plan was asked for."""

    stamp_s: float
    next_gate: int
    landmarks: Array
    is_blind: bool


class Navigator:
    def __init__(self, setup: RaceSetup, planning: Planning) -> None:
        scenario, self._mapped = setup.scenario, setup.map.gates
        self.progress = GateProgress(self._mapped * scenario.laps, setup.start.position_m)
        self.trouble, self.is_lost = "", False
        self._planning, self._vehicle, self._method = planning, setup.vehicle, setup.method
        self._realtime, self._gates_ahead = scenario.realtime, gates_ahead(setup.map)
        self._sensing = Sensing(scenario.camera_hz, GPS_HZ * scenario.gps, GPS_POSITION_SD_M, GPS_ATTITUDE_SD_RAD)
        self._estimated = landmark_rows(self._mapped)
        self._pending: PendingPlan | None = None
        self._seen_s, self._is_blind = setup.start.stamp_s, False
        self._asked = self._planned = _Asked(-np.inf, _NO_GATE, self._estimated, False)

    def update(self, estimate: Estimate, flying: Trajectory) -> Plan | None:
        """Call every tick. Returns each plan as it arrives."""
        belief = estimate.belief
        self.progress.move_to(belief.stamp_s, belief.position_m)
        if estimate.landmarks is not None:
            self._estimated = estimate.landmarks
        if any(outcome.verdict not in _UNUSABLE for outcome in estimate.outcomes):
            self._seen_s = belief.stamp_s
        self._is_blind = not self._sensing.fix_hz and belief.stamp_s > self._seen_s + _BLIND_AFTER_S
        self.is_lost = not self._sensing.fix_hz and belief.covariance[:3, :3].trace() > LOST_SD_M**2
        try:
            if self._pending is None and self._wants_plan(belief, flying):
                self._asked = _Asked(belief.stamp_s, len(self.progress.passed), self._estimated, self._is_blind)
                self._pending = self._planning.submit(self.request(belief, flying))
            return None if self._pending is None else self._collect(self._pending)
        except EpinavError as error:
            self._pending, self.trouble = None, str(error)
        return None

    def request(self, belief: Belief, flying: Trajectory | None) -> PlanRequest:
        rows = zip(self._mapped, self._estimated, strict=True)
        gates = tuple(Gate(row[:3], float(row[3]), gate.width_m, gate.height_m) for gate, row in rows)
        numbers = range(len(self.progress.passed), len(self.progress.gates))[: self._gates_ahead]
        behind, *ahead = (gates[number % len(gates)] for number in (numbers.start - 1, *numbers))
        return PlanRequest(
            belief,
            _to_a_wait(behind, ahead, belief, self._vehicle) if self._is_blind else tuple(map(_through, ahead)),
            landmarks=gates,
            frames=gates,
            floor_m=0.0,
            vehicle=self._vehicle,
            sensing=Sensing(camera_hz=0) if self._is_blind else self._sensing,
            method=self._method,
            start_delay_s=PLAN_DELAY_S,
            previous=flying and flying.sample(belief.stamp_s + np.array([0, PLAN_DELAY_S])),  # the rest is not read
            budget_s=_REALTIME_BUDGET_S if self._realtime else None,
        )

    def _collect(self, pending: PendingPlan) -> Plan | None:
        # In lockstep the world waits. The plan still begins `PLAN_DELAY_S` later, however long it took.
        plan = pending.poll(wait=not self._realtime)
        if plan is not None:
            self._pending = None
            if plan.trajectory is None:
                self._planned = self._planned._replace(next_gate=_NO_GATE)
                self.trouble = f"no flyable plan: {plan.detail}"
            else:
                self._planned = self._asked
                self.trouble = "there is no GPS and no usable frame" if self._asked.is_blind else ""
        return plan

    def _wants_plan(self, belief: Belief, flying: Trajectory) -> bool:
        gate, before_m = self.progress.next_gate, self.progress.distance_before_next_m()
        if gate is None or before_m is None or belief.stamp_s < self._asked.stamp_s + _RETRY_S:
            return False
        closing_mps = float(belief.velocity_mps @ gate.R_world_landmark[:, 0])
        is_current = self._planned.next_gate == len(self.progress.passed)
        if 0 < before_m < (_COMMITTED_S if is_current else 2 * PLAN_DELAY_S) * closing_mps:
            return False
        if self._is_blind or self._planned.is_blind:
            return self._is_blind != self._planned.is_blind
        if not is_current or belief.stamp_s > flying.stamps_s[-1]:
            return True
        moved_m = (self._estimated - self._asked.landmarks)[len(self.progress.passed) % len(self._mapped), :3]
        off_m = flying.sample(np.array([belief.stamp_s])).positions_m[0] - belief.position_m
        return bool(off_m @ off_m > _OFF_PLAN_M**2 or moved_m @ moved_m > _GATE_MOVED_M**2)
