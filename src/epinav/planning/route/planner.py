"""From a request to a checked route: find the ways, take the most promising, refine it, and check it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from epinav.core.geometry import Array, heading_of, rotation_from_yaw
from epinav.core.plan import Goal, Method, Plan, PlanStatus, Trajectory
from epinav.models.folder import Model
from epinav.planning.belief_cost import BeliefCost, Forecast, Pricing, last_steps
from epinav.planning.curve_solver import Rows
from epinav.planning.problem import Problem
from epinav.planning.route.cost import HARD_MARGIN_M, RouteCost
from epinav.planning.route.guess import Chain, Pace, chain_along, faces_its_yaw
from epinav.planning.route.margins import Margins, Shortfall, measured_axes
from epinav.planning.route.obstacles import Obstacles
from epinav.planning.route.refine import refine, slowed
from epinav.planning.route.resume import resumed
from epinav.planning.route.sight import Sight
from epinav.planning.route.ways import Way, Ways
from epinav.planning.step_model import StepKernels
from epinav.planning.verify import Fault, find_fault

_ITERATIONS, _POLISHING_ITERATIONS = 25, 8
_FIRMNESSES = (1.0, 10.0, 100.0)
_LOSS_KEPT = 0.3
_PRICED_S = 3.0
"""`caution_s` is for each goal, or for each stretch of this duration if that is more."""
_FORECAST_STEP_S, _MOST_FORECAST_STEPS = 0.15, 400
_rows = lru_cache(32)(Rows)


@dataclass(frozen=True, eq=False)
class _Draft:
    """A way, as a curve that is not yet refined. A detour, or a plan resumed, owes its shape to the belief cost."""

    chain: Chain
    free: Array
    cost: RouteCost
    is_detour: bool
    belief: BeliefCost
    forecast: Forecast


@dataclass(frozen=True, eq=False)
class _Checked:
    plan: Plan
    shortfall: Shortfall | None


class RoutePlanner:
    """Makes one plan."""

    def __init__(
        self, model: Model, kernels: Callable[[int], StepKernels], problem: Problem, should_stop: Callable[[], bool]
    ) -> None:
        self._model, self._kernels, self._problem, self._should_stop = model, kernels, problem, should_stop
        request = self._request = problem.request
        self._obstacles, self._pace = Obstacles(request, problem.origin_m), Pace(request.vehicle)
        self._axes = measured_axes(request, model.space.cartesian_axes)
        has_camera = bool(request.sensing.camera_hz and request.landmarks)
        sees_height = has_camera and "z" in model.space.cartesian_axes
        self._margins = Margins(
            problem, self._obstacles, bool(sees_height or request.sensing.fix_hz or request.sensing.height_hz)
        )
        self._weighs_belief = request.method is Method.BELIEF and request.caution_s > 0
        self._sight = Sight(model, kernels, request, problem.origin_m) if self._weighs_belief and has_camera else None
        self._usual_s = 0.0

    def plan(self) -> Plan | Fault:
        """If the first route is tight, a second search keeps the gaps that the first one called for."""
        ways = Ways(self._problem, self._obstacles, self._pace, self._margins.usual_m)
        first = self._best(ways, resumed(self._problem))
        if isinstance(first, Fault):
            return first
        if first.shortfall is None or ways.is_squeezed or self._should_stop():
            return first.plan
        if (gaps_m := self._margins.wider_m(first.shortfall)) is None:
            return first.plan
        ways = Ways(self._problem, self._obstacles, self._pace, gaps_m)
        second = first if ways.is_squeezed else self._best(ways)
        return (second if isinstance(second, _Checked) and second.shortfall is None else first).plan

    def _best(self, ways: Ways, resuming: Chain | None = None) -> _Checked | Fault:
        drafts = []
        if ways.shortest is not None:
            others = ways.better_seen(self._sight, self._should_stop) if self._sight and not self._should_stop() else []
            drafts = [self._draft_along(way, way is not ways.shortest) for way in (ways.shortest, *others)]
        if resuming is not None:
            free, cost = _free(resuming, self._request.goals), RouteCost(self._request, self._obstacles, resuming)
            drafts.append(_Draft(resuming, free, cost, True, *self._foresee(resuming, cost)))
        width_m = 2 * (self._request.vehicle.radius_m + HARD_MARGIN_M)
        result: _Checked | Fault = Fault(f"there is no way to goals[{ways.blocked}] that is {width_m:.2g} m wide")
        for draft in sorted(drafts, key=self._score_s):
            finished = self._finish(draft, ways.is_squeezed)
            if isinstance(finished, _Checked):
                return finished
            result = finished if ways.shortest else result
        return result

    def _draft_along(self, way: Way, is_detour: bool) -> _Draft:
        goals = self._request.goals
        chain = chain_along(way, self._problem.anchors, goals, self._pace, self._obstacles)
        free = _free(chain, goals)
        if self._sight is not None:
            chain.knots[:, 9] = self._sight.headings(chain, chain.durations_s * (chain.legs < len(goals)), free[:, 9])
        cost = RouteCost(self._request, self._obstacles, chain)
        chain = _slowed_to_fit(chain, free, cost)
        return _Draft(chain, free, cost, is_detour, *self._foresee(chain, cost))

    def _score_s(self, draft: _Draft) -> float:
        """Refining wins back most of what a draft loses to its corners."""
        cruise_s = self._pace.cruise_s(draft.chain.knots[:, :3])
        loss_s = draft.cost.evaluate(draft.chain)[0] - cruise_s
        return cruise_s + _LOSS_KEPT * loss_s + draft.forecast.cost * self._weighs_belief

    def _foresee(self, chain: Chain, cost: RouteCost) -> tuple[BeliefCost, Forecast]:
        """Predict the covariance along the chain, and have the cost seek the gaps that it calls for."""
        steps = cost.evaluate(chain)[1]
        self._usual_s = self._usual_s or float(steps[:, 10].sum())  # of the first draft, so that all pay one price
        belief = self._belief_cost(steps, cost.step_legs)
        forecast = belief.forecast(steps)
        cost.wanted_m = self._margins.sought_m(chain, forecast.covariances)
        return belief, forecast

    def _belief_cost(self, steps: Array, legs: Array) -> BeliefCost:
        """As in a race, reaching each goal weighs as much as half of the way there."""
        goals, weights = len(self._request.goals), np.zeros(len(steps))
        weights[last_steps(legs)] = 0.5
        price_s = self._request.caution_s * max(goals, self._usual_s / _PRICED_S)
        pricing = Pricing(legs, price_s, weights, goals / self._usual_s, self._axes)
        return BeliefCost(self._model, self._kernels(len(steps)), self._request, self._problem.origin_m, steps, pricing)

    def _finish(self, draft: _Draft, is_squeezed: bool) -> _Checked | Fault:
        """The first attempt that passes. A tight one gets one more try, if there may be room."""
        attempts = map(self._check, self._attempts(draft))
        result = first = next(attempts)
        if isinstance(first, Fault):
            return next((result for result in attempts if isinstance(result, _Checked)), first)
        if first.shortfall is not None and first.shortfall.is_slight and not (is_squeezed or self._should_stop()):
            result = next(attempts)
        return result if isinstance(result, _Checked) and result.shortfall is None else first

    def _attempts(self, draft: _Draft) -> Iterator[Chain]:
        """The refined curve, then under firmer penalties, then ever slower ones, which a start at rest can fly."""
        chain, free, cost, belief = draft.chain, draft.free, draft.cost, draft.belief
        turns = self._sight is not None and self._sight.turns
        if not draft.is_detour:  # flight alone is several times quicker, but would pull a detour straight
            moving = free.copy()
            moving[:, 9] &= not turns
            chain = refine(chain, moving, cost, None, _ITERATIONS, self._should_stop)
            belief = self._foresee(chain, cost)[0]
        iterations = _ITERATIONS if draft.is_detour or turns else _POLISHING_ITERATIONS
        for firmness in _FIRMNESSES:
            cost.firmness = firmness
            chain = refine(chain, free, cost, belief if self._weighs_belief else None, iterations, self._should_stop)
            yield chain
            belief, iterations = self._foresee(chain, cost)[0], _ITERATIONS
        for factor in (1.1, 1.3, 2.0, 4.0):
            yield slowed(chain, free, factor)
            yield slowed(draft.chain, free, factor / 1.1)

    def _check(self, chain: Chain) -> _Checked | Fault:
        problem, request, rows = self._problem, self._request, _rows(len(chain.legs))
        local = rows.trajectory(chain.pieces, request.vehicle.drag_per_s, 0.0)
        states = local.states + np.append(problem.origin_m, np.zeros(7))
        trajectory = Trajectory(problem.start_s + local.stamps_s, states, local.accelerations_mps2, local.controls)
        arrivals = chain.arrivals(len(request.goals))
        crossings = [
            np.append(np.zeros(3), chain.knots[knot, 3:6] @ rotation_from_yaw(goal.yaw_rad))
            for goal, knot in zip(request.goals, arrivals, strict=True)
        ]
        if fault := find_fault(trajectory, request) or problem.missed_window(np.array(crossings)):
            return fault
        arrivals_s = local.stamps_s[arrivals * rows.per_piece]
        covariances = self._covariances(local, arrivals_s)
        if not np.isfinite(covariances).all():
            return Fault("the predicted covariance diverged")
        at_goals = covariances[arrivals * rows.per_piece]
        shortfall = self._margins.shortfall(local.positions_m, covariances)
        detail = problem.tightness(trajectory, np.array(crossings), at_goals) or (shortfall.detail if shortfall else "")
        status, stamps_s = PlanStatus.TIGHT if detail else PlanStatus.OK, problem.start_s + arrivals_s
        return _Checked(
            Plan(status, detail, trajectory, stamps_s, at_goals, request.belief.stamp_s, self._model.hash, 0), shortfall
        )

    def _covariances(self, local: Trajectory, arrivals_s: Array) -> Array:
        """Of position at each row, from steps short enough to trust. Braking keeps the last goal's."""
        step_s, edges_s = max(_FORECAST_STEP_S, arrivals_s[-1] / _MOST_FORECAST_STEPS), np.append(0, arrivals_s)
        counts = [math.ceil(leg_s / step_s) for leg_s in np.diff(edges_s)]
        stamps_s = np.interp(np.arange(sum(counts) + 1), np.cumsum([0, *counts]), edges_s)
        at = local.sample(stamps_s[1:])
        steps = np.column_stack(
            [at.states[:, :6], at.accelerations_mps2, heading_of(at.states[:, 6:]), np.diff(stamps_s)]
        )
        forecast = self._belief_cost(steps, np.arange(len(counts)).repeat(counts)).forecast(steps)
        entries = np.vstack([self._request.belief.covariance[:3, :3].ravel(), forecast.covariances.reshape(-1, 9)])
        return np.column_stack([np.interp(local.stamps_s, stamps_s, entry) for entry in entries.T]).reshape(-1, 3, 3)


def _free(chain: Chain, goals: tuple[Goal, ...]) -> Array:
    """Which values of the knots may move."""
    free = np.ones(chain.knots.shape, bool)
    free[0], free[-1, 3:9] = False, False
    for goal, knot in zip(goals, chain.arrivals(len(goals)), strict=True):
        free[knot, :3], free[knot, 3:9], free[knot, 9] = False, not goal.stop, not faces_its_yaw(goal)
    return free


def _slowed_to_fit(chain: Chain, free: Array, cost: RouteCost) -> Chain:
    """A guess allows for neither the turns of the heading nor every limit."""
    best_s = cost.evaluate(chain)[0]
    while (slower_s := cost.evaluate(slower := slowed(chain, free, 1.25))[0]) < best_s:
        chain, best_s = slower, slower_s
    return chain
