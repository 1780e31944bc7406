"""Levenberg-Marquardt on a chain. Each piece touches two knots, so a step is one banded solve."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dpbsv

from epinav.core.geometry import Array
from epinav.planning.belief_cost import BeliefCost
from epinav.planning.curve import KNOT_SIZE, PIECE_SIZE
from epinav.planning.route.cost import RouteCost
from epinav.planning.route.guess import Chain

_ROW = KNOT_SIZE + 1
_IN_ROWS = np.delete(np.arange(2 * _ROW), KNOT_SIZE)
"""Where a piece's variables are in the rows of its two knots."""
_ORDERS = np.array([0, 0, 0, 1, 1, 1, 2, 2, 2, 0, 0])
"""The power of time that divides each value of a knot."""
_LOWER = np.tril_indices(PIECE_SIZE)
_WORTHWHILE_SHARE, _PATIENCE = 2e-3, 3
_BACKTRACKS = 4


def refine(
    chain: Chain,
    free: Array,
    cost: RouteCost,
    belief: BeliefCost | None,
    iterations: int,
    should_stop: Callable[[], bool],
) -> Chain:
    """Only `free` values of the knots move. The belief cost has no curvature of its own: the damping stands in."""
    flight_s, steps = cost.evaluate(chain)
    forecast = belief and belief.forecast(steps)
    belief_s, damping, idle = forecast.cost if forecast else 0.0, 1.0, 0
    for _ in range(iterations):
        if idle >= _PATIENCE or should_stop():
            break
        slopes, curvatures, pull_back = cost.linearise(chain)
        belief_slopes = pull_back(forecast.gradient()) if forecast else 0 * slopes
        step, gain_s = _step(chain, free, slopes + belief_slopes, curvatures, damping), 0.0
        hoped_s = max(-float((belief_slopes * np.hstack([step[:-1, :KNOT_SIZE], step[1:]])).sum()), 0.0)
        for backtrack in range(_BACKTRACKS):
            trial = _moved(chain, free, step * 0.4**backtrack)
            trial_s, steps = cost.evaluate(trial)
            # The flight cost is cheap, and often rules a step out by itself.
            if not trial_s < flight_s + 1.5 * hoped_s * 0.4**backtrack:
                continue
            foreseen = belief and belief.forecast(steps)
            trial_belief_s = foreseen.cost if foreseen else 0.0
            if trial_s + trial_belief_s < flight_s + belief_s:
                gain_s = flight_s + belief_s - trial_s - trial_belief_s
                chain, flight_s, belief_s, forecast = trial, trial_s, trial_belief_s, foreseen
                break
        damping *= (0.3, 1.5, 3.0, 6.0)[backtrack] if gain_s else 30.0
        # A small gain ends it at once if the whole step was taken. After a failed one, more damping may yet help.
        idle = idle + (2 if gain_s and not backtrack else 1) if gain_s < _WORTHWHILE_SHARE * flight_s else 0
    return chain


def slowed(chain: Chain, free: Array, factor: float) -> Chain:
    """The same path in `factor` times the time, but for the start's own velocity."""
    knots = chain.knots.copy()
    knots[free] *= np.broadcast_to(factor ** -_ORDERS.astype(float), knots.shape)[free]
    knots[1:, KNOT_SIZE] += np.log(factor)
    return Chain(knots, chain.legs)


def _step(chain: Chain, free: Array, slopes: Array, curvatures: Array, damping: float) -> Array:
    columns, size = _ROW * np.arange(len(slopes))[:, None] + _IN_ROWS, free.size
    is_free = free.ravel()[columns]
    curvatures = curvatures * (is_free[:, :, None] & is_free[:, None])
    slope = np.bincount(columns.ravel(), (slopes * is_free).ravel(), size)
    below, beside = columns[:, _LOWER[0]], columns[:, _LOWER[1]]
    entries = ((below - beside) * size + beside).ravel()
    band = np.bincount(entries, curvatures[:, *_LOWER].ravel(), 2 * _ROW * size).reshape(-1, size)
    band[0] += damping * _stiffness(chain).ravel() + 1e-9
    _, step, failed = dpbsv(band, -slope, lower=1)
    return np.zeros_like(chain.knots) if failed else np.asarray(step.reshape(-1, _ROW))


def _stiffness(chain: Chain) -> Array:
    """What moving each value is taken to cost, in the sizes and durations of the pieces beside it."""
    durations_s = _at_knots(chain.durations_s)[:, None]
    lengths_m = _at_knots(np.linalg.norm(np.diff(chain.knots[:, :3], axis=0), axis=1))[:, None] + 0.1
    stiffness = durations_s * ((durations_s / 3) ** _ORDERS / lengths_m) ** 2
    stiffness[:, 9:] = durations_s * (0.3, 1.0)
    return np.asarray(stiffness)


def _moved(chain: Chain, free: Array, step: Array) -> Chain:
    """Velocities and accelerations follow a change of duration exactly, so a pure change of pace keeps the path."""
    stretch = _at_knots(step[1:, KNOT_SIZE])[:, None] * _ORDERS * free
    return Chain((chain.knots * (1 + stretch) + step) * np.exp(-stretch), chain.legs)


def _at_knots(of_pieces: Array) -> Array:
    padded = np.concatenate([of_pieces[:1], of_pieces, of_pieces[-1:]])
    return np.asarray((padded[:-1] + padded[1:]) / 2)
