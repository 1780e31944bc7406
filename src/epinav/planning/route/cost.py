"""The cost of flying a chain, in seconds, and its Gauss-Newton model. One compiled piece serves any chain."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import casadi
import numpy as np

from epinav.core.geometry import Array, rotation_from_yaw
from epinav.core.plan import PlanRequest
from epinav.dynamics.kernel import Kernel, Symbol, function_of, symbols
from epinav.jit import jit
from epinav.planning import flight_cost
from epinav.planning.curve import KNOT_SIZE, PIECE_SIZE, Piece, Point
from epinav.planning.flight_cost import Limits, excess
from epinav.planning.route.guess import Chain
from epinav.planning.route.obstacles import Obstacles, is_surely_clear, nearest_approach

SAMPLES = 7
"""Of each piece, both ends included."""
HARD_MARGIN_M = 0.05
"""The steep penalty begins this far outside the least gap."""
_POINT_SIZE = 15
_AS_STEP = [*range(9), 12, 14]
"""A point is position, three derivatives, heading, its rate, and the time to the next. These make a belief step."""
_FEW_PIECES, _FIRMEST_GAP = 10, 10.0
_USUAL_SAMPLE_S = 0.1
"""Penalties are priced for samples this far apart. Sparser ones stand for more time, and weigh more."""
_HARD_M, _CONTACT_S = 0.03, 1e6


class RouteCost:
    """Time, effort, limits and clearance, for chains of one shape.

    Attributes:
        step_legs: The goal that each belief step leads to.
        wanted_m: The gap that each piece should keep from each obstacle, if there is room.
        firmness: Scales the penalties for coming nearer than that, and for nearing a limit.
    """

    def __init__(self, request: PlanRequest, obstacles: Obstacles, chain: Chain) -> None:
        self._obstacles, self._limits, count = obstacles, np.array(Limits.of(request.vehicle)), len(chain.legs)
        self._values, self._linearised = _kernels(count)
        self._time_weights = np.where(chain.legs < len(request.goals), 1, flight_cost.BRAKING_TIME_WEIGHT)
        self._penalty_weights = np.maximum(chain.durations_s / (SAMPLES - 1) / _USUAL_SAMPLE_S, 1)
        self._crossings = np.zeros((count, 2))
        arrivals = chain.arrivals(len(request.goals))
        for goal, knot in zip(request.goals, arrivals, strict=True):
            if goal.opening_m is not None and not goal.stop:
                self._crossings[knot - 1] = rotation_from_yaw(goal.yaw_rad)[:2, 0]
        # Every second sample is a belief step, or every third on a long route.
        self._stride = 2 if arrivals[-1] <= _FEW_PIECES else 3
        self._as_steps = np.s_[: arrivals[-1], self._stride :: self._stride, _AS_STEP]
        self._step_scales = np.append(np.ones(len(_AS_STEP) - 1), self._stride)
        self.step_legs = chain.legs[: arrivals[-1]].repeat((SAMPLES - 1) // self._stride)
        # The start and the goals cannot move, so the pieces next to them may be as near as they are.
        self._hard_m = np.tile(obstacles.least_m + HARD_MARGIN_M, (count, 1))
        for knot in (0, *arrivals):
            beside = self._hard_m[max(knot - 1, 0) : knot + 1]
            beside[:] = np.minimum(beside, obstacles.gaps_m(chain.knots[knot : knot + 1, :3]))
        self.wanted_m, self.firmness = self._hard_m, 1.0

    def evaluate(self, chain: Chain) -> tuple[float, Array]:
        """The cost, and the belief steps up to the last goal."""
        points, squares = self._values(*self._arguments(chain))
        steps = points[self._as_steps].reshape(-1, len(_AS_STEP)) * self._step_scales
        return float(squares.sum() + self._clearance(points)[0]), steps

    def linearise(self, chain: Chain) -> tuple[Array, Array, Callable[[Array], Array]]:
        """Each piece's gradient and Hessian in its variables; and from a gradient in the belief steps, each piece's."""
        count, (point_pattern, residual_pattern) = len(chain.legs), _functions()[2:]
        points, point_entries, residuals, residual_entries = self._linearised(*self._arguments(chain))
        d_points = np.zeros((count, SAMPLES, _POINT_SIZE, PIECE_SIZE))
        d_residuals = np.zeros((*residuals.shape, _POINT_SIZE))
        d_points.reshape(count, -1)[:, point_pattern] = point_entries
        d_residuals.reshape(count, -1)[:, residual_pattern] = residual_entries
        jacobian = (d_residuals @ d_points).reshape(count, -1, PIECE_SIZE)
        slope = 2 * (residuals.reshape(count, 1, -1) @ jacobian)[:, 0]
        curvature = 2 * (jacobian.swapaxes(1, 2) @ jacobian)
        cost, by_position, position_curvature = self._clearance(points)
        if cost:
            d_positions = d_points[:, :, :3].reshape(count, -1, PIECE_SIZE)
            slope += (by_position[:, None] @ d_positions)[:, 0]
            curvature += d_positions.swapaxes(1, 2) @ position_curvature @ d_positions

        def pull_back(d_steps: Array) -> Array:
            by_point = np.zeros((count, SAMPLES, _POINT_SIZE))
            by_point[self._as_steps] = (d_steps * self._step_scales).reshape(
                -1, (SAMPLES - 1) // self._stride, len(_AS_STEP)
            )
            return np.asarray((by_point.reshape(count, 1, -1) @ d_points.reshape(count, -1, PIECE_SIZE))[:, 0])

        return slope, curvature, pull_back

    def _arguments(self, chain: Chain) -> tuple[Array, ...]:
        pieces = np.hstack([chain.knots[:-1, :KNOT_SIZE], chain.knots[1:]])
        return pieces, self._limits, self._time_weights, self._penalty_weights * self.firmness, self._crossings

    def _clearance(self, points: Array) -> tuple[float, Array, Array]:
        firmness = min(self.firmness, _FIRMEST_GAP)  # a limit must win over a gap that cannot be had
        given = self._obstacles.rows, self._hard_m, self.wanted_m, self._penalty_weights, firmness
        return _clearance(np.ascontiguousarray(points[..., :3]), *given)


@lru_cache(32)
def _kernels(pieces: int) -> tuple[Kernel, Kernel]:
    values, linearised = _functions()[:2]
    return Kernel(values, pieces), Kernel(linearised, pieces)


@cache
def _functions() -> tuple[Any, Any, Array, Array]:
    """Of one piece: its points and cost; their sparse Jacobians; and where the entries of those belong.

    The chain rule between the two Jacobians is left to numpy, which is several times quicker at it.
    """
    inputs = variables, limits, time_weight, penalty_weight, crossing = symbols(PIECE_SIZE, 8, 1, 1, 2)
    piece = Piece(variables[:KNOT_SIZE], variables[KNOT_SIZE:-1], casadi.exp(variables[-1]))
    point, through = symbols(_POINT_SIZE, 2)
    residuals = _residuals(point, Limits(*casadi.vertsplit(limits)), time_weight, penalty_weight, through)
    given = [point, limits, time_weight, penalty_weight, through]
    at_point = casadi.Function("point", given, [residuals, casadi.jacobian(residuals, point)])
    points = [casadi.vertcat(*piece.at(n / (SAMPLES - 1)), piece.duration / (SAMPLES - 1)) for n in range(SAMPLES)]
    results = [at_point(p, *given[1:4], crossing * (n == SAMPLES - 1)) for n, p in enumerate(points)]
    table, values = casadi.horzcat(*points).T, casadi.horzcat(*(result[0] for result in results)).T
    jacobians = casadi.jacobian(casadi.vertcat(*points), variables), casadi.vertcat(*(result[1] for result in results))
    patterns = [np.ravel_multi_index(jacobian.sparsity().get_triplet(), jacobian.shape) for jacobian in jacobians]
    linearised = function_of(inputs, [table, jacobians[0].nz[:], values, jacobians[1].nz[:]])
    return function_of(inputs, [table, casadi.sumsqr(values)]), linearised, patterns[0], patterns[1]


def _residuals(values: Symbol, limits: Limits, time_weight: Symbol, penalty_weight: Symbol, through: Symbol) -> Symbol:
    """`through` is the level direction in which an opening is crossed at this point, or zero."""
    point, sample_s = Point(*casadi.vertsplit(values[:14], [0, 3, 6, 9, 12, 13, 14])), values[14]
    share = casadi.sqrt(sample_s * (SAMPLES - 1) / SAMPLES * time_weight)
    penalties = flight_cost.rate_residuals(point, limits) + flight_cost.state_residuals(point, limits)[:-1]
    least_mps = casadi.fmin(flight_cost.LEAST_CROSSING_MPS, limits.max_speed_mps / 2)
    velocity, is_crossing = point.velocity / least_mps, casadi.sumsqr(through)
    askew = 2 * casadi.vertcat(through[0] * velocity[1] - through[1] * velocity[0], is_crossing * velocity[2])
    penalties += [askew, is_crossing * excess(1 - casadi.dot(through, velocity[:2]), 0.3)]
    return casadi.vertcat(
        share,
        1e-3 / sample_s,  # a piece must not shrink to nothing
        *(share * term for term in flight_cost.effort_residuals(point)),
        *(casadi.sqrt(penalty_weight) * penalty for penalty in penalties),
    )


@jit
def _bulge_m(points_m: Array) -> float:
    """At least how far any point lies from the chord between the first and the last."""
    most_m2 = 0.0
    for index in range(1, len(points_m) - 1):
        share, off_m2 = index / (len(points_m) - 1), 0.0
        for axis in range(3):
            off_m2 += (points_m[index, axis] - (1 - share) * points_m[0, axis] - share * points_m[-1, axis]) ** 2
        most_m2 = max(most_m2, off_m2)
    return math.sqrt(most_m2)


@jit
def _clearance(
    positions_m: Array, rows: Array, hard_m: Array, wanted_m: Array, weights: Array, firmness: float
) -> tuple[float, Array, Array]:
    """The penalty on each chord between samples, and on each sample; and its derivatives in each piece's samples."""
    pieces, samples, _ = positions_m.shape
    cost, slope, curvature = 0.0, np.zeros((pieces, 3 * samples)), np.zeros((pieces, 3 * samples, 3 * samples))
    for piece in range(pieces):
        bulge_m = _bulge_m(positions_m[piece])
        for index in range(len(rows)):
            hard, wanted = hard_m[piece, index], wanted_m[piece, index]
            if is_surely_clear(positions_m[piece, 0], positions_m[piece, -1], rows[index], max(hard, wanted) + bulge_m):
                continue
            for half_step in range(1, 2 * samples - 1):
                first, last = half_step // 2, (half_step + 1) // 2
                start_m, end_m = positions_m[piece, first], positions_m[piece, last]
                if is_surely_clear(start_m, end_m, rows[index], max(hard, wanted)):
                    continue
                gap_m, share, normal = nearest_approach(start_m, end_m, rows[index])
                share *= last - first  # rounding can put it at the far end of a chord of no length
                cost += _CONTACT_S * (gap_m + rows[index, 8] < 1e-9)  # or a step could jump a thin wall
                soft = weights[piece] * firmness * (gap_m < wanted) / max(wanted, 0.1)
                steep = weights[piece] * (gap_m < hard) / _HARD_M**2
                cost += soft * (wanted - gap_m) ** 2 + steep * (hard - gap_m) ** 2
                push = 2 * (soft * (wanted - gap_m) + steep * (hard - gap_m))
                for i in range(3 * (1 + last - first)):
                    along_i = normal[i % 3] * (share if i >= 3 else 1 - share)
                    slope[piece, 3 * first + i] -= push * along_i
                    for j in range(3 * (1 + last - first)):
                        along_j = normal[j % 3] * (share if j >= 3 else 1 - share)
                        curvature[piece, 3 * first + i, 3 * first + j] += 2 * (soft + steep) * along_i * along_j
    return cost, slope, curvature
