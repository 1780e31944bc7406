"""Ways of crossing a course, for the walking benchmarks to compare."""

import dataclasses
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array, wrap_angle
from epinav.core.grid import Grid
from epinav.core.legged import CostSettings, Journey, Layers, LeggedRobot, Steps
from epinav.core.walk import WalkScenario
from epinav.formats.output_folder import SUMMARY_FILE
from epinav.runs.walk import Walk, WalkResult
from epinav.runs.walk_scorer import WalkSummary
from epinav.runs.walk_setup import WalkParts, WalkSetup, local_walk_parts
from epinav.sim.legged.course import course
from epinav.terrain.costmap import Costmap
from epinav.terrain.model import FootholdModel


@dataclass(frozen=True)
class Walker:
    name: str
    cost: str = "epistemic"
    weight: float = 1.0
    max_step_m: float = LeggedRobot().max_step_m
    max_slope_deg: float = math.degrees(LeggedRobot().max_slope_rad)
    speed_mps: float = LeggedRobot().max_speed_mps
    model: str = "broad"

    def setup(self, scenario: WalkScenario, **ends) -> WalkSetup:
        limits = {"max_step_m": self.max_step_m, "max_slope_rad": math.radians(self.max_slope_deg)}
        robot = LeggedRobot(**limits, max_speed_mps=self.speed_mps)
        return WalkSetup(scenario, FootholdModel(self.model), self.cost, self.weight, robot, **ends)


def walk(setup: WalkSetup, parts: WalkParts | None = None) -> WalkResult | None:
    """None if the planner finds no route."""
    try:
        return Walk(setup, parts or local_walk_parts(setup)).run()
    except InputError:
        return None


def straight(setup: WalkSetup, folder: Path) -> WalkSummary:
    """Head for the goal, whatever is in the way. Nearly all fail, so a campaign keeps only their summaries."""
    summary = Walk(setup, dataclasses.replace(local_walk_parts(setup), planner=_Beeline)).run().summary
    (folder / SUMMARY_FILE).write_text(summary.model_dump_json(), encoding="utf-8")
    return summary


def has_safe_route(seed: int) -> bool:
    """Whether a walker that is told the safe lanes arrives."""

    def costmap(elevation: Grid, settings: CostSettings) -> Layers:
        lanes = Grid(elevation.extent, np.where(course(seed).safe, 0.0, np.nan))
        return Costmap(lanes, dataclasses.replace(settings, robot=LeggedRobot(0.8, 0.7))).layers

    setup = Walker("oracle", "obstacle").setup(WalkScenario(seed=seed))
    result = walk(setup, dataclasses.replace(local_walk_parts(setup), costmap=costmap))
    return result is not None and result.summary.reached


@dataclass(frozen=True)
class _Beeline:
    journey: Journey

    def plan(self, pose: Array, previous: Array | None = None, seed: int = 0) -> Steps:
        ahead_m, robot = self.journey.goal_m - pose[:2], self.journey.robot
        turn = np.clip(2 * wrap_angle(np.arctan2(*ahead_m[::-1]) - pose[2]), -0.9, 0.9)
        commands = np.tile([0.9 * robot.max_speed_mps, 0.0, turn], (4, 1))
        return Steps(commands, pose[None], float(np.linalg.norm(ahead_m)) / robot.max_speed_mps)
