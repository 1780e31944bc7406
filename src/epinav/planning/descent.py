"""Minimise the flight cost plus the belief cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from epinav.core.geometry import Array
from epinav.planning.belief_cost import BeliefCost, Forecast
from epinav.planning.curve_solver import Curve, FlightCost

_WORTHWHILE_S = 3e-3
_BACKTRACKS = 5
_FIRST_CURVATURE = 0.02


@dataclass(frozen=True, eq=False)
class Objective:
    """Equation 14 for one request. Without `belief`, the flight cost alone."""

    curve: Curve
    flight: FlightCost
    free: Array
    belief: BeliefCost | None

    def cost(self, variables: Array) -> float:
        return self.flight(variables) + self.belief_term(variables)[1]

    def belief_term(self, variables: Array) -> tuple[Forecast | None, float, Callable[[], Array]]:
        """The forecast, its cost, and its gradient in the free variables, computed when called for."""
        if self.belief is None:
            return None, 0.0, lambda: np.zeros(self.free.sum())
        steps, pull_back = self.curve.belief_steps(variables)
        forecast = self.belief.forecast(steps)
        return forecast, forecast.cost, lambda: pull_back(forecast.gradient())[self.free]


def descend(objective: Objective, variables: Array, iterations: int, should_stop: Callable[[], bool]) -> Array:
    """Newton steps on the flight cost's Gauss-Newton Hessian plus a BFGS estimate of the belief cost's."""
    flight, free = objective.flight, objective.free
    _, belief_cost, belief_gradient = objective.belief_term(variables)
    flight_cost, belief_slope = flight(variables), belief_gradient()
    belief_curvature, block = _FIRST_CURVATURE * np.eye(free.sum()), np.ix_(free, free)
    least_belief_cost = belief_cost - 0.5
    for remaining in reversed(range(iterations)):
        if should_stop():
            break
        flight_slope, flight_curvature = flight.derivatives(variables)
        slope = flight_slope[free] + belief_slope
        _, step, failed = dposv(flight_curvature[block] + belief_curvature, -slope)
        if failed or not -slope @ step > 2 * _WORTHWHILE_S:
            break
        for _ in range(_BACKTRACKS):
            trial = variables.copy()
            trial[free] += step
            trial_flight_cost = flight(trial)
            # The flight cost is cheap, and often rules a step out by itself.
            if trial_flight_cost + least_belief_cost < flight_cost + belief_cost:
                _, trial_belief_cost, belief_gradient = objective.belief_term(trial)
                if trial_flight_cost + trial_belief_cost < flight_cost + belief_cost:
                    break
            step *= 0.4
        else:
            break
        variables, flight_cost, belief_cost = trial, trial_flight_cost, trial_belief_cost
        least_belief_cost = belief_cost + 2 * min(belief_slope @ step, -0.05) * (objective.belief is not None)
        if remaining:
            previous_slope, belief_slope = belief_slope, belief_gradient()
            _update_curvature(belief_curvature, step, belief_slope - previous_slope)
    return variables


def _update_curvature(curvature: Array, step: Array, slope_change: Array) -> None:
    """BFGS, skipped where the cost is concave so that the estimate stays positive definite."""
    bend, predicted = step @ slope_change, curvature @ step
    if bend > 0.05 * np.linalg.norm(step) * np.linalg.norm(slope_change):
        curvature += np.outer(slope_change, slope_change) / bend - np.outer(predicted, predicted) / (step @ predicted)
