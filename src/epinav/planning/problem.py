"""A request, as the numbers that the solvers take."""

import math
from functools import cached_property

import numpy as np

from epinav.core.geometry import (
    GRAVITY_MPS2,
    Array,
    heading_of,
    rotation_from_quaternion,
    rotation_from_yaw,
    wrap_angle,
)
from epinav.core.plan import Goal, PlanRequest, Trajectory
from epinav.planning.curve import KNOT_SIZE, PIECES_PER_GOAL, Layout
from epinav.planning.curve_solver import Curve, FlightCost
from epinav.planning.flight_cost import Limits, Window, gap_to_edge
from epinav.planning.verify import Fault, start_beyond_limits

CLEARANCE_SDS = 3.0
TRACKING_MARGIN_M = 0.2
CONTINUE_WITHIN_M, CONTINUE_WITHIN_MPS = 0.4, 1.5
"""A belief farther than this from the previous plan starts a fresh one."""
_FLOOR_MARGIN_M = 0.5
_PENALTY_SLACK_M = 0.03
"""A penalty always gives way a little, so it asks for this much more than is needed."""
_GUESSED_ACCELERATION_MPS2 = 5.0


class Problem:
    """Positions are relative to the start, so that a map in UTM coordinates plans as well as any."""

    def __init__(self, request: PlanRequest) -> None:
        self.request = request
        self.start_s = request.belief.stamp_s + request.start_delay_s
        start = _continued_knot(request, self.start_s)
        self.continues = start is not None
        start = _believed_knot(request) if start is None else start
        self.origin_m = start[:3].copy()
        start[:3] = 0
        self.anchors = start
        self.keep_outs: list[tuple[float, ...]] = []

    @cached_property
    def curve(self) -> Curve:
        goals = self.request.goals
        places = np.array([(*(goal.position_m - self.origin_m), goal.yaw_rad) for goal in goals])
        return Curve(Layout(len(goals), not goals[-1].stop), self.anchors, places)

    def flight_cost(self, goal_covariances: Array) -> FlightCost:
        """Clearances grow with the predicted covariance."""
        request, vehicle = self.request, self.request.vehicle
        lowest_m = -1e4
        if request.floor_m is not None:
            usual_m = request.floor_m + vehicle.radius_m + _FLOOR_MARGIN_M - self.origin_m[2]
            lowest_m = min(usual_m, 0.0, *(goal.position_m[2] - self.origin_m[2] for goal in request.goals))
        windows = [self._window(*pair) for pair in zip(request.goals, goal_covariances, strict=True)]
        return FlightCost(self.curve, Limits.of(vehicle, lowest_m), windows, np.reshape(self.keep_outs, (-1, 4)))

    def wanted_gaps_m(self, goal: Goal, covariance: Array) -> Array:
        """From the path to the sides, and to the top and bottom, of a goal's opening."""
        R = rotation_from_yaw(goal.yaw_rad)
        sds_m = np.sqrt(np.diag(R.T @ covariance @ R)[1:])
        return np.asarray(self.request.vehicle.radius_m + TRACKING_MARGIN_M + CLEARANCE_SDS * sds_m)

    def missed_window(self, crossings: Array) -> Fault | None:
        """`crossings` are the position and the velocity at each goal, in its frame."""
        for index, gaps_m in self._window_gaps_m(crossings).items():
            if not gaps_m.min() > self.request.vehicle.radius_m:
                return Fault(f"the vehicle would not fit through goal {index}")
        return None

    def tightness(self, trajectory: Trajectory, crossings: Array, goal_covariances: Array) -> str:
        """Why the start or an opening makes a flyable plan tight, or nothing."""
        if detail := start_beyond_limits(trajectory, self.request.vehicle):
            return detail
        for index, gaps_m in self._window_gaps_m(crossings).items():
            wanted_m = self.wanted_gaps_m(self.request.goals[index], goal_covariances[index])
            if not np.all(gaps_m >= wanted_m):
                axis = np.argmax(wanted_m - gaps_m)
                return (
                    f"goal {index} is cleared by {gaps_m[axis]:.2f} m; its uncertainty calls for {wanted_m[axis]:.2f} m"
                )
        return ""

    def guess(self, pace: float = 0.8) -> tuple[Array, Array]:
        """Variables for a cubic through the goals at `pace` of top speed, and which of them are free."""
        layout, goals = self.curve.layout, self.request.goals
        variables, free = np.zeros(layout.size), np.ones(layout.size, bool)
        (knots, log_durations), (free_knots, _) = layout.split(variables), layout.split(free)
        position, velocity, heading = self.anchors[:3], self.anchors[3:6], self.anchors[9]
        for leg, goal in enumerate(goals):
            R, target = rotation_from_yaw(goal.yaw_rad), goal.position_m - self.origin_m
            end_velocity, duration_s = self._leg_guess(goal, target - position, velocity, pace)
            midway = (position + target) / 2 + (velocity - end_velocity) * duration_s / 8
            mid_velocity = 1.5 * (target - position) / duration_s - (velocity + end_velocity) / 4
            turn = float(wrap_angle(goal.yaw_rad - heading))
            middle, end = PIECES_PER_GOAL * leg, PIECES_PER_GOAL * leg + 1
            rows = np.array([midway - target, mid_velocity, (end_velocity - velocity) / duration_s])
            knots[middle] = np.append(rows @ R, heading + turn / 2)
            knots[end, 3:6], knots[end, 9] = end_velocity @ R, heading + turn
            free_knots[end, :3] = (False, *[goal.opening_m is not None and not goal.stop] * 2)
            free_knots[end, 3:] = not goal.stop
            log_durations[leg] = math.log(duration_s)
            position, velocity, heading = target, end_velocity, heading + turn
        if layout.brakes:
            duration_s = 0.5 + float(np.linalg.norm(velocity)) / _GUESSED_ACCELERATION_MPS2
            knots[-1, :3], knots[-1, 9] = knots[-2, 3:6] * duration_s / 2, heading
            free_knots[-1, 3:9], log_durations[-1] = False, math.log(duration_s)
        return variables, free

    def _leg_guess(self, goal: Goal, step_m: Array, velocity: Array, pace: float) -> tuple[Array, float]:
        distance_m, normal = float(np.linalg.norm(step_m)) + 1e-3, rotation_from_yaw(goal.yaw_rad)[:, 0]
        along = step_m / distance_m
        speed, acceleration = float(velocity @ along), pace * _GUESSED_ACCELERATION_MPS2
        cruise = min(
            pace * self.request.vehicle.max_speed_mps,
            math.sqrt(max(speed, 0) ** 2 + acceleration * distance_m),
        )
        end_velocity = cruise * (0.6 + 0.4 * normal @ along) * (normal + 0.4 * along * (normal @ along > 0))
        end_velocity *= 0.0 if goal.stop else 1 / (1 + 0.4 * max(float(normal @ along), 0))
        changes = np.linalg.norm(cruise * along - velocity) ** 2 + np.linalg.norm(cruise * along - end_velocity) ** 2
        return end_velocity, float(distance_m / cruise + changes / (2 * acceleration * max(cruise, 2.0)) + 0.05)

    def _window_gaps_m(self, crossings: Array) -> dict[int, Array]:
        """For each goal with a window, how near the path comes to its sides, and to its top or bottom."""
        return {
            index: gap_to_edge(np.array(goal.opening_m) / 2, np.abs(knot[1:3]), knot[3], knot[4:6])
            for index, (goal, knot) in enumerate(zip(self.request.goals, crossings, strict=True))
            if goal.opening_m is not None and not goal.stop
        }

    def _window(self, goal: Goal, covariance: Array) -> Window:
        if goal.opening_m is None or goal.stop:
            return Window(0, 0, 0, 0)
        half_m = np.array(goal.opening_m) / 2
        # More than the opening allows would only distort the curve; centred and square-on is the best there is.
        return Window(*half_m, *np.minimum(self.wanted_gaps_m(goal, covariance) + _PENALTY_SLACK_M, 0.9 * half_m))


def _continued_knot(request: PlanRequest, start_s: float) -> Array | None:
    belief, knot = request.belief, np.zeros(KNOT_SIZE)
    if request.previous is not None:
        planned = request.previous.sample(np.array([belief.stamp_s, start_s]))
        now, then = planned.states
        near = np.linalg.norm(now[:3] - belief.position_m) < CONTINUE_WITHIN_M
        if near and np.linalg.norm(now[3:6] - belief.velocity_mps) < CONTINUE_WITHIN_MPS:
            knot[:6], knot[6:9], knot[9] = then[:6], planned.accelerations_mps2[1], heading_of(then[6:])
            return knot
    return None


def _believed_knot(request: PlanRequest) -> Array:
    belief, knot = request.belief, np.zeros(KNOT_SIZE)
    knot[:3], knot[3:6] = belief.position_m + request.start_delay_s * belief.velocity_mps, belief.velocity_mps
    # A belief holds no acceleration. Its tilt gives one, if the thrust is holding the height.
    up = rotation_from_quaternion(belief.quaternion_wxyz)[:, 2]
    knot[6:8] = GRAVITY_MPS2 * up[:2] / max(up[2], 0.1) - request.vehicle.drag_per_s * belief.velocity_mps[:2]
    knot[9] = heading_of(belief.quaternion_wxyz)
    return knot
