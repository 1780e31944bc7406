"""Equations 14 to 22: the cost of a sequence of controls, with R sampled through both networks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import casadi
import numpy as np
import torch
from torch import Tensor

from epinav.core.geometry import GRAVITY_MPS2, Array
from epinav.core.plan import Plan, PlanRequest, Trajectory
from epinav.dynamics import kinematics
from epinav.dynamics.kernel import Kernel, function_of, pull_back_of, symbols
from epinav.models.folder import Model
from epinav.planning.paper.differentiable import predicted, through_kernel, updated
from epinav.planning.scene import scene_of
from epinav.planning.step_model import StepKernels, step_functions

BELIEF_STEPS, CONTROLS_PER_STEP = 10, 5
CONTROLS = BELIEF_STEPS * CONTROLS_PER_STEP
HOVER = np.array([GRAVITY_MPS2, 0.0, 0.0, 0.0])

_GOAL_WEIGHTS = np.repeat([100.0, 10.0, 100.0], 3)
_CONTROL_WEIGHTS = np.array([0.005, 0.05, 0.05, 0.05])
"""c2 C_s, and c3 C_u for each second. The published ones are for another scene and other units."""
_UNCERTAINTY_SHARE = 5.0
"""c1 is set so that, for the seed, the uncertainty term is this many times the control term."""

Cycle = Callable[[Tensor], tuple[Tensor, Tensor]]
"""From poses, through the generator and perception: the poses read, and the variance head's sds."""


class Cost(NamedTuple):
    total: Tensor
    covariance: Tensor


@dataclass(frozen=True, eq=False)
class Noise:
    """How R is found. `learned` is the paper's baseline, the mean of the variance head's answers."""

    model: Model
    cycle: Cycle
    learned: bool = False
    samples: int = 12

    def at(self, pose: Tensor, pose_covariance: Tensor, draws: Tensor) -> Tensor:
        jitter = 1e-12 * torch.eye(len(pose), dtype=pose.dtype)
        read, learned_sds = self.cycle(pose + draws @ torch.linalg.cholesky(pose_covariance + jitter).T)
        if self.learned:
            return torch.diag(learned_sds.square().mean(0))
        offsets = (read - pose).detach().numpy()
        spread = read - pose + torch.from_numpy(self.model.space.residual(offsets, 0 * offsets) - offsets)  # wrapped
        return spread.T @ spread / len(draws)


class Objective:
    """The first leg of `seed`, whose duration and final state it keeps. Controls have shape (CONTROLS, 4)."""

    def __init__(self, noise: Noise, request: PlanRequest, seed: Plan) -> None:
        assert seed.trajectory is not None
        self._noise, self._size = noise, noise.model.space.size
        self.stamps_s = np.linspace(seed.trajectory.stamps_s[0], seed.goal_stamps_s[0], CONTROLS + 1)
        start, goal = seed.trajectory.sample(self.stamps_s[[0, -1]]).states
        dt_s, self._origin_m = self.stamps_s[1] - self.stamps_s[0], start[:3].copy()
        start[:3], goal[:3] = 0, goal[:3] - self._origin_m
        self._given = (start, goal, request.vehicle.drag_per_s, dt_s)
        self._flight, self._flight_pull_back, self._goal_jacobian, self._path = map(Kernel, _flight_functions())
        self._control_weights = np.tile(_CONTROL_WEIGHTS * dt_s, CONTROLS)
        self.seed_controls = self._reaching_goal(seed.trajectory.sample(self.stamps_s[:-1] + dt_s / 2).controls)

        self._kernels = StepKernels(_step_functions(noise.model), BELIEF_STEPS)
        steps = self._flight(self.seed_controls.ravel(), *self._given)[0]
        self._scene = scene_of(
            noise.model, self._kernels, replace(request, goals=request.goals[:1]), self._origin_m, steps
        )

    def __call__(self, controls: Tensor, seed: int = 0) -> Cost:
        """The same `seed` draws the same samples, which makes the cost a smooth function."""
        steps, miss = through_kernel(self._flight, self._flight_pull_back, [controls.flatten()], self._given)
        covariance = self._final_covariance(steps, seed)[:3, :3]
        uncertainty = self.uncertainty_weight * covariance.trace()
        return Cost(uncertainty + miss.square() @ torch.from_numpy(_GOAL_WEIGHTS) + self._effort(controls), covariance)

    @cached_property
    def uncertainty_weight(self) -> float:
        """c1. To judge another plan by this objective, give that plan's the same one."""
        steps = torch.from_numpy(self._flight(self.seed_controls.ravel(), *self._given)[0])
        variance = np.mean([self._final_covariance(steps, seed)[:3, :3].trace() for seed in range(4)])
        return float(_UNCERTAINTY_SHARE * self._effort(torch.from_numpy(self.seed_controls))) / float(variance)

    def curvature(self, controls: Array) -> Array:
        """Of the goal and control terms, by Gauss-Newton."""
        jacobian = self._goal_jacobian(controls.ravel(), *self._given)[0]
        return np.asarray(2 * (jacobian.T * _GOAL_WEIGHTS @ jacobian + np.diag(self._control_weights)))

    def trajectory(self, controls: Array) -> Trajectory:
        """A row at the start of each control."""
        states, accelerations = self._path(controls.ravel(), *self._given)
        states[:, :3] += self._origin_m
        return Trajectory(self.stamps_s[:-1], states, accelerations, controls)

    def _effort(self, controls: Tensor) -> Tensor:
        return (controls - torch.from_numpy(HOVER)).flatten().square() @ torch.from_numpy(self._control_weights)

    def _reaching_goal(self, controls: Array) -> Array:
        """Held for a whole step, sampled controls miss the goal a little. This is the least change that hits it."""
        for _ in range(2):
            miss, (jacobian,) = (
                kernel(controls.ravel(), *self._given)[-1:] for kernel in (self._flight, self._goal_jacobian)
            )
            controls = controls - np.linalg.lstsq(jacobian, miss[0])[0].reshape(controls.shape)
        return controls

    def _final_covariance(self, steps: Tensor, seed: int) -> Tensor:
        kernels, scene, size = self._kernels, self._scene, self._size
        (poses,) = through_kernel(kernels.pose, kernels.pose_pull_back, [steps], scene.given[:2])
        no_noise, no_drift = steps.new_zeros(BELIEF_STEPS, size, size), steps.new_zeros(BELIEF_STEPS, size)
        F, q, H, R = through_kernel(
            kernels.matrices, kernels.matrices_pull_back, [steps, no_noise, no_drift], scene.given
        )
        draws = torch.from_numpy(np.random.default_rng(seed).standard_normal((BELIEF_STEPS, self._noise.samples, size)))
        frames = scene.rates.camera_hz * float(steps[0, -1].detach()) + 1e-12
        covariance, field = torch.from_numpy(scene.start), self._noise.model.field
        for k in range(BELIEF_STEPS):
            covariance = predicted(covariance, F[k], q[k])
            if field.outside(poses[k : k + 1].detach().numpy())[0] < 1:
                camera_R = self._noise.at(poses[k], H[k, :size] @ covariance @ H[k, :size].T / frames, draws[k])
                covariance = updated(covariance, H[k], torch.block_diag(camera_R, R[k, size:, size:]))
            else:  # as in the filter, a landmark out of the model's range is not used
                covariance = updated(covariance, H[k, size:], R[k, size:, size:])
        return covariance


@cache
def _step_functions(model: Model) -> tuple[Any, ...]:
    return step_functions(model, drifts=False)


@cache
def _flight_functions() -> tuple[Any, ...]:
    """Equation 15: the belief steps and the miss at the goal; their pull-back; the miss's Jacobian; the whole path."""
    inputs = controls, state, goal, drag_per_s, dt_s = symbols(4 * CONTROLS, 10, 10, 1, 1)
    steps, states, accelerations = [], [], []
    for index, control in enumerate(casadi.vertsplit(controls, 4), 1):
        force = kinematics.force_from_thrust(state, control[0], drag_per_s)
        states.append(state.T)
        accelerations.append(kinematics.acceleration(state[6:], force).T)
        state = kinematics.step(state, force, control[1:], dt_s)
        if index % CONTROLS_PER_STEP == 0:
            ending = kinematics.acceleration(state[6:], kinematics.force_from_thrust(state, control[0], drag_per_s))
            heading = 2 * casadi.atan2(state[9], state[6])
            steps.append(casadi.vertcat(state[:6], ending, heading, CONTROLS_PER_STEP * dt_s).T)
    turn = kinematics.rotation_between(state[kinematics.QUATERNION], goal[kinematics.QUATERNION])
    outputs = [casadi.vertcat(*steps), casadi.vertcat(state[:6] - goal[:6], turn)]
    return (
        function_of(inputs, outputs),
        pull_back_of(inputs, outputs, 1),
        function_of(inputs, [casadi.jacobian(outputs[1], controls)]),
        function_of(inputs, [casadi.vertcat(*states), casadi.vertcat(*accelerations)]),
    )
