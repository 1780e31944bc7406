"""Model predictive path integral control on a costmap (Williams et al. 2017), choosing speed as well as path."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from epinav.core.checks import require_finite
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.grid import Extent
from epinav.core.legged import HEADINGS_RAD, STEP_S, Journey, Steps
from epinav.jit import inline, jit, jit_for_threads
from epinav.planning.guide import ARRIVED_M, Guide, seconds_per_second

SAMPLES, HORIZON = 1000, 56
TEMPERATURE_S, NOISE_SHARES, NOISE_MEMORY = 0.3, np.array([0.3, 0.08, 0.5]), 0.9
BARRED_PER_S = 1000.0
"""Finite, so that a robot that has strayed onto barred ground takes the quickest way off."""
GUIDE_WEIGHT = 1.4
"""Above 1, or the robot would put off every crossing that costs it a little more than the guide reckons."""
EFFORT = np.array([0.0, 10.0, 0.5])
"""Sidestepping and turning multiply the cost, so that they are done on easy ground."""
_NOISE_ROWS, _FIRST_ITERATIONS, _EASING_STEPS = 8192, 8, 6
_seconds_per_second = inline(seconds_per_second)


class Scene(NamedTuple):
    """A journey as plain arrays. Positions are from the outer corner of the map."""

    cost: Array
    resolution_m: float
    to_go_s: Array
    spacing_m: float
    goal_m: Array
    least: Array
    most: Array


class Mppi:
    """Leads a robot on one journey. It keeps nothing between plans, so it may be shared.

    Raises:
        InputError: The goal is off the map, or the robot cannot stand there.
    """

    def __init__(self, journey: Journey) -> None:
        extent, robot = journey.extent, journey.robot
        extent.check()
        shape = (len(robot.gaits), len(HEADINGS_RAD), extent.rows, extent.columns)
        if journey.cost.shape != shape or not (journey.cost >= 0).all():
            raise InputError(f"the cost must have shape {shape}, for robot.gaits, with no NaN and nothing negative")
        self._guide, self._origin = Guide(journey), np.array([*extent.origin_m, 0.0])
        speed, yaw_rate = robot.max_speed_mps, robot.max_yaw_rate_radps
        self._noise_sds = NOISE_SHARES * [speed, speed, yaw_rate]
        self.scene = Scene(
            np.ascontiguousarray(journey.cost.transpose(2, 3, 1, 0), np.float32),  # a cell's costs side by side
            extent.resolution_m,
            self._guide.to_go_s,
            self._guide.spacing_m,
            journey.goal_m - self._origin[:2],
            np.array([-0.2 * speed, -0.2 * speed, -yaw_rate]),
            np.array([speed, 0.2 * speed, yaw_rate]),
        )

    def plan(self, pose: Array, previous: Array | None = None, seed: int = 0) -> Steps:
        """Improve on what remains of the last plan's commands. With none, check that there is a route and start afresh.

        Args:
            pose: x, y and yaw.
            seed: Vary it from plan to plan. The same arguments give the same plan.
        """
        require_finite("the pose", pose, (3,))
        commands = np.zeros((HORIZON, 3))
        if previous is None or not len(previous):
            self._guide.require_route(pose)
            iterations = _FIRST_ITERATIONS
        else:
            require_finite("the previous commands", previous, (min(len(previous), HORIZON), 3))
            commands[: len(previous)], commands[len(previous) :], iterations = previous, previous[-1], 1
        start, rng = pose - self._origin, np.random.default_rng(seed)
        for row in rng.integers(_NOISE_ROWS - SAMPLES, size=iterations):
            commands = _improved(self.scene, start, commands, _noise()[row : row + SAMPLES], self._noise_sds)
        poses = np.empty((HORIZON, 3))
        _roll_out(self.scene, start, commands, poses)
        return Steps(commands, poses + self._origin, _to_go_s(self.scene, *start))


def warm_up() -> None:
    """Compile everything that a plan needs."""
    free = np.zeros((2, len(HEADINGS_RAD), 2, 2), np.float32)
    Mppi(Journey(Extent((0, 0), 0.1, 2, 2), free, np.full(2, 0.1))).plan(np.zeros(3))


@cache
def _noise() -> Array:
    """Drawn once, since drawing takes longer than the rollouts. Smooth in time, so that samples spread widely."""
    white = np.random.default_rng(0).standard_normal((_NOISE_ROWS // 2, HORIZON, 3))
    white[:, 1:] *= math.sqrt(1 - NOISE_MEMORY**2)
    for step in range(1, HORIZON):
        white[:, step] += NOISE_MEMORY * white[:, step - 1]
    smooth = white.astype(np.float32)
    smooth *= np.random.default_rng(1).choice([0.25, 1], (len(smooth), 1, 1))  # to refine a plan, and to leave it
    return np.stack([smooth, -smooth], axis=1).reshape(_NOISE_ROWS, HORIZON, 3)


@jit_for_threads
def _improved(scene: Scene, start: Array, commands: Array, noise: Array, noise_sds: Array) -> Array:
    samples, costs_s, poses = np.empty(noise.shape), np.empty(len(noise)), np.empty(commands.shape)
    for sample in range(len(noise)):
        for step in range(len(commands)):
            # On costly ground one sample wins outright. Easing its noise in keeps the next command from jerking.
            ease = min((step + 1) / _EASING_STEPS, 1.0)
            for axis in range(3):
                wanted = commands[step, axis] + ease * noise_sds[axis] * noise[sample, step, axis]
                samples[sample, step, axis] = min(max(wanted, scene.least[axis]), scene.most[axis])
        costs_s[sample] = _roll_out(scene, start, samples[sample], poses)
    weights = np.exp((costs_s.min() - costs_s) / TEMPERATURE_S)
    mean: Array = np.dot(weights / weights.sum(), samples.reshape(len(noise), -1))
    return mean.reshape(commands.shape)


@jit
def _roll_out(scene: Scene, start: Array, commands: Array, poses: Array) -> float:
    """Write the poses, and return the cost. At the goal the robot stops, and so does the cost."""
    x, y, yaw, total_s = start[0], start[1], start[2], 0.0
    cos, sin, cost = math.cos(yaw), math.sin(yaw), scene.cost
    for step in range(len(commands)):
        vx, vy, wz = commands[step, 0], commands[step, 1], commands[step, 2]
        x, y, turn = x + STEP_S * (cos * vx - sin * vy), y + STEP_S * (sin * vx + cos * vy), STEP_S * wz
        near_cos, near_sin = 1 - turn * turn / 2, turn - turn * turn * turn / 6
        cos, sin, yaw = cos * near_cos - sin * near_sin, sin * near_cos + cos * near_sin, yaw + turn
        poses[step, 0], poses[step, 1], poses[step, 2] = x, y, yaw
        row, column, rate = y / scene.resolution_m, x / scene.resolution_m, BARRED_PER_S
        if 0 <= row < cost.shape[0] and 0 <= column < cost.shape[1]:
            heading, share = math.floor(yaw / HEADINGS_RAD[1] + 0.5) & 7, vx / scene.most[0]
            slow, fast = cost[int(row), int(column), heading, 0], cost[int(row), int(column), heading, 1]
            if slow + fast < np.inf:
                rate = _seconds_per_second(slow + max(2 * share - 1, 0.0) * (fast - slow), share)
        total_s += STEP_S * rate * (1 + EFFORT[1] * vy * vy + EFFORT[2] * wz * wz)
        if (x - scene.goal_m[0]) ** 2 + (y - scene.goal_m[1]) ** 2 < ARRIVED_M**2:
            poses[step:, 0], poses[step:, 1], poses[step:, 2] = x, y, yaw
            return float(total_s)
    return float(total_s + GUIDE_WEIGHT * _to_go_s(scene, x, y, yaw))


@jit
def _to_go_s(scene: Scene, x: float, y: float, yaw: float) -> float:
    """Linear between the guide's nodes. Off the map it is the edge's: nothing wraps."""
    headings, rows, columns = scene.to_go_s.shape
    turn, total_s = yaw / HEADINGS_RAD[1], 0.0
    row = min(max((y - scene.resolution_m / 2) / scene.spacing_m, 0.0), rows - 1.0)
    column = min(max((x - scene.resolution_m / 2) / scene.spacing_m, 0.0), columns - 1.0)
    for h in range(math.floor(turn), math.floor(turn) + 2):
        for r in range(int(row), min(int(row) + 2, rows)):
            for c in range(int(column), min(int(column) + 2, columns)):
                weight = (1 - abs(turn - h)) * (1 - abs(row - r)) * (1 - abs(column - c))
                total_s += weight * scene.to_go_s[h % headings, r, c]
    return total_s
