"""What passes between the parts of a legged robot's navigation: its limits, its costs, and its next steps."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from epinav.core.checks import require_finite
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.grid import Extent

HEADINGS_RAD = np.arange(8) * math.pi / 4
"""Anticlockwise from the map's x axis."""
COSTS = ("epistemic", "roughness", "obstacle")
_MOST_COMMANDS, _FASTEST_COMMAND, _MOST_WEIGHT = 4, 10.0, 1000.0
_ROBOT_RANGES = {
    "length_m": (0.1, 3.0),
    "width_m": (0.1, 3.0),
    "max_step_m": (0.01, 1.0),
    "max_slope_rad": (0.02, 1.4),
    "max_speed_mps": (0.1, 5.0),
    "max_yaw_rate_radps": (0.1, 5.0),
}


@dataclass(frozen=True)
class LeggedRobot:
    """Its footprint, what it can cross, and how fast it is to be driven. The defaults are a Go1's."""

    length_m: float = 0.65
    width_m: float = 0.3
    max_step_m: float = 0.085
    max_slope_rad: float = math.radians(21)
    max_speed_mps: float = 0.7
    max_yaw_rate_radps: float = 0.9

    def __post_init__(self) -> None:
        for name, (least, most) in _ROBOT_RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"the robot's {name} must be from {least:g} to {most:g}, got {getattr(self, name):g}")

    @property
    def gaits(self) -> tuple[tuple[float, float, float], ...]:
        """The commands that a planner needs costs for: half speed and full speed, straight ahead."""
        return (self.max_speed_mps / 2, 0.0, 0.0), (self.max_speed_mps, 0.0, 0.0)


@dataclass(frozen=True)
class CostSettings:
    """How terrain becomes cost.

    Attributes:
        commands: Forward speed, left speed and yaw rate. Each gets costs of its own.
        cost: One of `COSTS`: the foothold model's, height variance, or only what is past the robot's limits.
        weight: Of the model's uncertainty, or of the height variance.
        quick: Let cells of 0.06 m or less share an answer of the model among five, in a third of the time.
    """

    commands: tuple[tuple[float, float, float], ...] = ((0.5, 0.0, 0.0),)
    cost: str = "epistemic"
    weight: float = 1.0
    robot: LeggedRobot = field(default_factory=LeggedRobot)
    quick: bool = False

    def __post_init__(self) -> None:
        if self.cost not in COSTS:
            raise InputError(f"unknown cost {self.cost!r}: choose from {', '.join(COSTS)}")
        if not 0 <= self.weight <= _MOST_WEIGHT:
            raise InputError(f"the weight must be from 0 to {_MOST_WEIGHT:g}, got {self.weight}")
        if self.cost == "obstacle" and self.weight != 1:
            raise InputError("the weight does not apply to the obstacle cost, which has no grades")
        if not 1 <= len(self.commands) <= _MOST_COMMANDS:
            raise InputError(f"a costmap takes 1 to {_MOST_COMMANDS} commands, got {len(self.commands)}")
        for command in self.commands:
            require_finite("a velocity command", np.array(command, float), (3,), _FASTEST_COMMAND)


@dataclass(frozen=True, eq=False)
class Layers:
    """A costmap. Cells are indexed [row, column] as in `Extent`, after [command, heading] where those matter.

    Attributes:
        cost: For the robot centred on the cell: 0 on plain ground, and 1 where a second counts as about two.
            Infinite where its footprint would meet an obstacle, a void or the map's edge. Never NaN.
        uncertainty: The foothold model's epistemic sd over its threshold, so above 1 is unfamiliar.
            Zero with a baseline cost.
        scatter_m: Its aleatoric sd, likewise.
        slope_rad: Of the plane through the cells within 0.05 m, or the nearest eight.
        step_m: The largest difference in height within 0.1 m, or across the unknown cells beside it.
        roughness_m: The sd of height over 0.55 m.
        unknown: The share of cells within the robot's width that have no height.
        observed: Whether the cell has a height. Where it has none, the layers above are of its nearest neighbour's.
        obstacle: Whether the cell itself is past the robot's step or slope limit.
        void: Whether it is unknown, with enough unknown cells around it to be a hole.
    """

    extent: Extent
    cost: Array
    uncertainty: Array
    scatter_m: Array
    slope_rad: Array
    step_m: Array
    roughness_m: Array
    unknown: Array
    observed: Array
    obstacle: Array
    void: Array

    def typical_uncertainty(self, heading: int | None = None) -> Array:
        """For the first command: at one heading, or the median of the eight."""
        return np.asarray(np.median(self.uncertainty[0], axis=0) if heading is None else self.uncertainty[0, heading])

    def under(self, pose: Array) -> tuple[int, int, int]:
        """The heading, row and column nearest to x, y and yaw."""
        return (round(float(pose[2] / HEADINGS_RAD[1])) % len(HEADINGS_RAD), *self.extent.cell_of(pose))

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: values for name, values in vars(self).items() if name != "extent"}


@dataclass(frozen=True, eq=False)
class Journey:
    """Where a planner is to lead a robot. `cost` is `Layers.cost` for `robot.gaits`."""

    extent: Extent
    cost: Array
    goal_m: Array
    robot: LeggedRobot = field(default_factory=LeggedRobot)


@dataclass(frozen=True, eq=False)
class Steps:
    """A plan: a command for each `STEP_S`, the pose after each, and the cost of the whole way to the goal."""

    commands: Array
    poses: Array
    cost_to_go_s: float


STEP_S = 0.05
