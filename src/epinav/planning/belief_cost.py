"""Predict the belief along a path with the uncertainty field, and price it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epinav.core.geometry import Array
from epinav.core.plan import PlanRequest
from epinav.models.folder import Model
from epinav.planning import covariance_rollout
from epinav.planning.scene import scene_of
from epinav.planning.step_model import StepKernels


@dataclass(frozen=True, eq=False)
class Forecast:
    """`gradient` gives the cost's derivative in each value of each step. Covariances are of position."""

    cost: float
    covariances: Array
    goal_covariances: Array
    pose_sds: Callable[[], Array]
    gradient: Callable[[], Array]


@dataclass(frozen=True, eq=False)
class Pricing:
    """The cost is `price_s` times the logarithm of a weighted sum of position variances.

    Attributes:
        legs: The goal that each step leads to.
        weights, weight_per_s: Of each step, and of each second of a step.
        axes: Projects onto the directions that count.
    """

    legs: Array
    price_s: float
    weights: Array
    weight_per_s: float
    axes: Array

    @classmethod
    def by_step(cls, request: PlanRequest, steps: int) -> "Pricing":
        """As much weight on the moment of reaching each goal as on half of the way there."""
        goals = len(request.goals)
        weights = np.tile(np.append(np.ones(steps // goals - 1), 1 + steps // goals / 2), goals)
        return cls(np.arange(goals).repeat(steps // goals), request.caution_s * goals, weights, 0.0, np.eye(3))


def last_steps(legs: Array) -> Array:
    """The index of the step that reaches each goal."""
    return np.flatnonzero(np.diff(legs, append=-1))


def _squeezed(by_step: Array) -> Array:
    """As a kernel takes them: the value of a model with one axis has none of its own."""
    return by_step.ravel() if by_step.shape[1] == 1 else by_step


class BeliefCost:
    """Bound to one request."""

    def __init__(
        self,
        model: Model,
        kernels: StepKernels,
        request: PlanRequest,
        origin_m: Array,
        steps: Array,
        pricing: Pricing | None = None,
    ) -> None:
        """How widely the field is averaged is fixed from `steps`, whose positions are relative to `origin_m`."""
        self._space, self._field, self._kernels = model.space, model.field, kernels
        self._pricing = pricing or Pricing.by_step(request, len(steps))
        self._scene = scene_of(model, kernels, request, origin_m, steps, self._pricing.legs)
        self._arrivals = last_steps(self._pricing.legs)
        self._spread_sd: Array | None = None
        self._spread_sd = self._forecast(steps).pose_sds()
        self._last: tuple[Array, Forecast] | None = None

    def forecast(self, steps: Array) -> Forecast:
        """The last answer is kept, since a search asks again at its first and last points."""
        if self._last is None or not np.array_equal(steps, self._last[0]):
            self._last = steps.copy(), self._forecast(steps)
        return self._last[1]

    def _forecast(self, steps: Array) -> Forecast:
        kernels, scene, pricing, half_width = self._kernels, self._scene, self._pricing, self._field.half_width
        poses = kernels.pose(steps, *scene.given[:2])[0].reshape(len(steps), -1)
        factors, field_pull_back = self._field.factor_with_gradient(poses, self._spread_sd)
        moved = np.zeros_like(poses)
        moved[1:] = self._space.residual(poses[1:], poses[:-1]) / half_width
        inputs = (steps, _squeezed(factors), _squeezed(moved), *scene.given)
        F, q, H, R = kernels.matrices(*inputs)
        gains, covariances = covariance_rollout.roll_out(scene.start, F, q, H, R)
        of_position, weights = covariances[1:, :3, :3], pricing.weights + pricing.weight_per_s * steps[:, 10]
        variances = (of_position * pricing.axes).sum((1, 2))
        variance = float(weights @ variances)

        def pose_sds() -> Array:
            frames = scene.rates.camera_hz * steps[:, 10:] + 1e-12
            jacobians = H[:, : self._space.size, :9]
            return np.asarray(np.sqrt(((jacobians @ covariances[1:, :9, :9]) * jacobians).sum(2) / frames))

        def gradient() -> Array:
            slope = pricing.price_s / variance
            slopes = covariance_rollout.pull_back(weights * slope, pricing.axes, gains, covariances, F, H)
            d_steps, d_factors, d_moved = kernels.matrices_pull_back(*inputs, *slopes)
            d_steps[:, 10] += slope * pricing.weight_per_s * variances
            d_poses = field_pull_back(d_factors.reshape(factors.shape))
            d_moves = d_moved.reshape(moved.shape)[1:] / half_width
            d_poses[1:] += d_moves
            d_poses[:-1] -= d_moves
            return np.asarray(d_steps + kernels.pose_pull_back(steps, *scene.given[:2], _squeezed(d_poses))[0])

        cost = pricing.price_s * math.log(variance) if variance > 0 else math.inf
        return Forecast(cost, of_position, of_position[self._arrivals], pose_sds, gradient)
