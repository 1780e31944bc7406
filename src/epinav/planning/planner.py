"""The belief-space planner."""

import dataclasses
import threading
import time
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from epinav.core.belief import Belief
from epinav.core.box import Box
from epinav.core.geometry import Array, rotation_from_quaternion
from epinav.core.plan import Goal, Method, Plan, PlanRequest, PlanStatus, Trajectory
from epinav.core.track import Landmark
from epinav.models.folder import Model
from epinav.planning.belief_cost import BeliefCost
from epinav.planning.curve import PIECES_PER_GOAL, Layout
from epinav.planning.curve_solver import cost_functions
from epinav.planning.descent import Objective, descend
from epinav.planning.problem import Problem
from epinav.planning.request_check import MAX_GOALS, check_request
from epinav.planning.route.planner import RoutePlanner
from epinav.planning.step_model import StepKernels, step_functions
from epinav.planning.verify import Fault, find_fault

_SEED_ITERATIONS, _ITERATIONS, _PATIENT_ITERATIONS = 8, 10, 40
_PACES = (0.8, 1.0, 0.8, 0.5, 0.5, 0.3)
"""Of top speed, for the first guess of each attempt. From a fast start, a slow guess overshoots and comes back."""
_DETOURS_ABOVE_S, _DETOUR_M = 1.5, 2.5
"""With less caution than this, no wide detour pays for itself."""
_LEAST_UPRIGHT = 0.2
_KEEP_OUTS, _KEEP_OUT_MARGIN_M = 2, 0.4

_one_at_a_time = threading.Lock()  # kernels own their buffers


class Planner:
    """Plans are independent of each other, so one planner serves any number of robots.

    Example:
        >>> goal = Goal(np.array([8.0, 0.0, 2.0]), stop=True)
        >>> plan = Planner(Model("epistemic")).plan(PlanRequest(belief, (goal,), landmarks))
    """

    def __init__(self, model: Model) -> None:
        self.model, self._sees_gates = model, model.domain.landmark_size_m is not None
        functions = step_functions(model)
        self._kernels = lru_cache(64)(lambda steps: StepKernels(functions, steps))

    def plan(self, request: PlanRequest, cancelled: Callable[[], bool] = lambda: False) -> Plan:
        """The best plan found. The first takes longer: see `warm_up`.

        Raises:
            InputError: The request is malformed.
        """
        started = time.perf_counter()
        check_request(request)
        if not request.landmarks and not self._sees_gates:
            request = dataclasses.replace(request, landmarks=(Landmark(np.zeros(3), 0.0),))
        stopped = False

        def should_stop() -> bool:
            nonlocal stopped
            stopped = stopped or cancelled() or time.perf_counter() - started > (request.budget_s or np.inf)
            return stopped

        with _one_at_a_time, np.errstate(all="ignore"):  # a diverged trial is caught by its cost
            plan = self._search(Problem(request), should_stop)
        if stopped and plan.status is PlanStatus.OK:
            plan = dataclasses.replace(plan, status=PlanStatus.DEADLINE, detail="time ran out while refining")
        elif stopped and plan.status is PlanStatus.INFEASIBLE:
            plan = dataclasses.replace(plan, detail=f"time ran out, and more may find a plan; so far {plan.detail}")
        return dataclasses.replace(plan, solve_s=time.perf_counter() - started)

    def warm_up(self, most_goals: int = MAX_GOALS, rare_shapes: bool = True) -> None:
        """Compile the solvers, so that no request waits for one. Rare shapes are routes, and races around a frame."""
        for count in range(1, most_goals + 1) if self._sees_gates else ():
            goals = tuple(Goal(np.array([8.0 * number, 0, 0]), opening_m=(2, 2)) for number in range(1, count + 1))
            self.plan(PlanRequest(Belief.at_rest(np.zeros(3)), goals))
        for count in range(_KEEP_OUTS) if rare_shapes and self._sees_gates else ():
            cost_functions(count + 1)
        if rare_shapes or not self._sees_gates:
            self.plan(PlanRequest.between((-4, 0, 0), (4, 0, 0), keep_out=(Box.around((0, 0, 0), (1, 1, 1)),)))

    def _search(self, problem: Problem, should_stop: Callable[[], bool]) -> Plan:
        """A race takes the few pieces that suit one. Anything else, and a race that they cannot fly, takes a route."""
        request = problem.request
        result: Plan | Fault | None = None
        if rotation_from_quaternion(request.belief.quaternion_wxyz)[2, 2] <= _LEAST_UPRIGHT:
            result = Fault("belief.quaternion_wxyz is on its side or upside down; z must point up")
        else:
            if self._is_race(request):
                result = self._race(problem, should_stop)
            if result is None or (isinstance(result, Fault) and not should_stop()):
                result = RoutePlanner(self.model, self._kernels, problem, should_stop).plan()
        if isinstance(result, Plan):
            return result
        nothing = np.empty(0), np.empty((0, 3, 3))
        return Plan(PlanStatus.INFEASIBLE, result.reason, None, *nothing, request.belief.stamp_s, self.model.hash, 0)

    def _is_race(self, request: PlanRequest) -> bool:
        has_gates = bool(request.frames) or any(goal.opening_m is not None for goal in request.goals)
        return self._sees_gates and has_gates and request.bounds is None and not request.keep_out

    def _race(self, problem: Problem, should_stop: Callable[[], bool]) -> Plan | Fault:
        """Try again, at another pace and around whatever was touched, until a curve passes every check."""
        for attempt, pace in enumerate(_PACES):
            result = self._attempt(problem, pace, attempt > 0, should_stop)
            if isinstance(result, Plan) or should_stop():
                break
            if result.near_m is not None:
                problem.keep_outs = [*problem.keep_outs, _keep_out(problem, result.near_m)][-_KEEP_OUTS:]
        return result

    def _attempt(self, problem: Problem, pace: float, patient: bool, should_stop: Callable[[], bool]) -> Plan | Fault:
        request, curve, layout = problem.request, problem.curve, problem.curve.layout

        def goal_covariances(variables: Array) -> Array:
            return belief.forecast(curve.belief_steps(variables)[0]).goal_covariances

        guess, free = problem.guess(pace)
        flight = problem.flight_cost(np.tile(request.belief.covariance[:3, :3], (layout.goals, 1, 1)))
        # However late it is, the seed is made: it is the answer when time runs out.
        seed = descend(Objective(curve, flight, free, None), guess, _SEED_ITERATIONS, lambda: False)
        if patient:
            seed = descend(Objective(curve, flight, free, None), seed, _PATIENT_ITERATIONS, should_stop)
        steps = curve.belief_steps(seed)[0]
        belief = BeliefCost(self.model, self._kernels(len(steps)), request, problem.origin_m, steps)
        flight = problem.flight_cost(goal_covariances(seed))
        objective = Objective(curve, flight, free, belief if request.method is Method.BELIEF else None)
        found = [descend(objective, seed, _ITERATIONS, should_stop)]
        if objective.belief is not None and request.caution_s > _DETOURS_ABOVE_S:
            found += [descend(objective, start, _PATIENT_ITERATIONS, should_stop) for start in _detours(layout, seed)]
            found.sort(key=objective.cost)
        for variables in (*found, seed):
            trajectory = curve.trajectory(variables, request.vehicle.drag_per_s, problem.start_s)
            trajectory.positions_m[:] += problem.origin_m
            fault = find_fault(trajectory, request) or problem.missed_window(_crossings(layout, variables))
            if fault is None and np.isfinite(covariances := goal_covariances(variables)).all():
                return self._finished(problem, layout, variables, trajectory, covariances)
        return fault or Fault("the predicted covariance diverged")

    def _finished(
        self, problem: Problem, layout: Layout, variables: Array, trajectory: Trajectory, covariances: Array
    ) -> Plan:
        detail = problem.tightness(trajectory, _crossings(layout, variables), covariances)
        goal_stamps_s = problem.start_s + np.cumsum(np.exp(layout.split(variables)[1]))[: layout.goals]
        status, stamp_s = PlanStatus.TIGHT if detail else PlanStatus.OK, problem.request.belief.stamp_s
        return Plan(status, detail, trajectory, goal_stamps_s, covariances.copy(), stamp_s, self.model.hash, 0)


def _detours(layout: Layout, seed: Array) -> Iterator[Array]:
    """The first leg swung wide to each side. Deep in a blind spot the field is flat, and descent finds no way out."""
    for side in (1, -1):
        variables = seed.copy()
        knots, log_durations = layout.split(variables)
        knots[0, 1] += side * _DETOUR_M
        knots[0, 3:9] *= 0.6
        log_durations[0] += 0.5
        yield variables


def _crossings(layout: Layout, variables: Array) -> Array:
    """The knot at each goal."""
    return layout.split(variables)[0][PIECES_PER_GOAL - 1 :: PIECES_PER_GOAL]


def _keep_out(problem: Problem, touched_m: Array) -> tuple[float, ...]:
    """A sphere around the bar that was touched, or around the whole frame if it is not to be flown through."""
    request = problem.request
    frame = min(request.frames, key=lambda frame: float(np.linalg.norm(frame.position_m - touched_m)))
    half_m, clear_m = (
        np.array([frame.width_m, frame.height_m]) / 2,
        request.vehicle.radius_m + _KEEP_OUT_MARGIN_M,
    )
    whole_m = float(np.linalg.norm(half_m)) + clear_m + 0.2
    ends_m = np.array([problem.origin_m, *(goal.position_m for goal in request.goals)])
    if np.linalg.norm(ends_m - frame.position_m, axis=1).min() > whole_m:
        return (*(frame.position_m - problem.origin_m), whole_m)
    across_m = frame.to_local(touched_m)[1:]
    on_bar_m = np.append(0, across_m / np.max(np.abs(across_m) / (half_m + 0.4) + 1e-9))
    return (*(frame.position_m + frame.R_world_landmark @ on_bar_m - problem.origin_m), clear_m + 0.3)
