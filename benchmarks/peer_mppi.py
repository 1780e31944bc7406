"""Our MPPI problem, for pytorch-mppi: the same motion, costs, limits and guide, each over all samples at once."""

import math

import numpy as np
import torch
from pytorch_mppi import MPPI
from torch import Tensor

from epinav.core.geometry import Array
from epinav.core.legged import STEP_S
from epinav.planning import mppi
from epinav.planning.guide import seconds_per_second

_EIGHTH_RAD = math.pi / 4


class PeerMppi:
    """Costs are looked up for whole rollouts at once, which is quicker than its usual call at each step."""

    def __init__(self, scene: mppi.Scene, origin_m: tuple[float, float]) -> None:
        self._scene, self._origin = scene, np.array([*origin_m, 0.0])
        self._cost = torch.tensor(scene.cost).reshape(-1, 2)
        self._to_go_s = torch.tensor(np.concatenate([scene.to_go_s, scene.to_go_s[:1]]))[None, None]
        least, most, sds = (
            torch.tensor(v).float() for v in (scene.least, scene.most, mppi.NOISE_SHARES * scene.most[[0, 0, 2]])
        )
        nothing = torch.zeros(mppi.SAMPLES)
        self._solver = MPPI(
            _move,
            lambda *_: nothing,
            3,
            torch.diag(sds**2),
            mppi.SAMPLES,
            mppi.HORIZON,
            terminal_state_cost=self._costs_s,
            lambda_=mppi.TEMPERATURE_S,
            u_min=least,
            u_max=most,
        )

    @torch.inference_mode()
    def plan(self, pose: Array) -> Tensor:
        return self._solver.command(torch.tensor(pose - self._origin).float())

    def cost_gap(self, pose: Array, commands: Array) -> float:
        """Between our cost of some commands and this one's, as a share."""
        ours_s = mppi._roll_out(self._scene, pose - self._origin, commands, np.empty_like(commands))
        poses, actions = [torch.tensor(pose - self._origin).float()[None]], torch.tensor(commands).float()[None]
        for step in range(len(commands)):
            poses.append(_move(poses[-1], actions[:, step]))
        return abs(float(self._costs_s(torch.stack(poses[1:], 1)[None], actions[None])) / ours_s - 1)

    def _costs_s(self, poses: Tensor, commands: Tensor) -> Tensor:
        scene, (x, y, yaw), (vx, vy, wz) = self._scene, poses[0].unbind(-1), commands[0].unbind(-1)
        (rows, columns), row, column = scene.cost.shape[:2], y / scene.resolution_m, x / scene.resolution_m
        inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        cell = row.long().clamp(0, rows - 1) * columns + column.long().clamp(0, columns - 1)
        slow, fast = self._cost[8 * cell + ((yaw / _EIGHTH_RAD).round().long() & 7)].unbind(-1)
        share = vx / scene.most[0]
        rate = seconds_per_second(slow + (2 * share - 1).clamp(min=0) * (fast - slow), share)
        rate = torch.where(inside & rate.isfinite(), rate, mppi.BARRED_PER_S)
        running_s = STEP_S * (rate * (1 + mppi.EFFORT[1] * vy**2 + mppi.EFFORT[2] * wz**2)).sum(1)
        _, node_rows, node_columns = scene.to_go_s.shape
        nodes = [
            (v[:, -1] - scene.resolution_m / 2) / scene.spacing_m / (n - 1)
            for v, n in ((x, node_columns), (y, node_rows))
        ]
        places = 2 * torch.stack([*nodes, yaw[:, -1] / (2 * math.pi) % 1], -1)[None, None, None] - 1
        to_go_s = torch.nn.functional.grid_sample(self._to_go_s, places, padding_mode="border", align_corners=True)
        return (running_s + mppi.GUIDE_WEIGHT * to_go_s.ravel())[None]


def _move(poses: Tensor, commands: Tensor) -> Tensor:
    cos, sin, (vx, vy, wz) = poses[:, 2].cos(), poses[:, 2].sin(), commands.unbind(1)
    return poses + STEP_S * torch.stack([cos * vx - sin * vy, sin * vx + cos * vy, wz], 1)
