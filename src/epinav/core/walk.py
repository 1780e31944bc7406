"""What a simulated quadruped is set up with, and what it reports."""

from __future__ import annotations

from dataclasses import dataclass

from epinav.core.footholds import Stride
from epinav.core.geometry import Array
from epinav.core.grid import Grid
from epinav.core.terrain_names import COURSE as COURSE

TICK_S = 0.1
COURSE_START, COURSE_GOAL_M = (0.0, 0.0, 0.0), (10.0, 0.0)
"""On generated terrain."""


@dataclass(frozen=True, eq=False)
class WalkScenario:
    """`terrain` is `COURSE`, one kind of ground, or an elevation map. The seed makes it, its survey and all noise."""

    terrain: str | Grid = COURSE
    seed: int = 0


@dataclass(frozen=True, eq=False)
class WalkTruth:
    """For the scorer alone. `strides` are those completed in the last tick."""

    stamp_s: float
    pose: Array
    height_m: float
    fallen: bool
    strides: tuple[Stride, ...] = ()


@dataclass(frozen=True)
class WalkScore:
    """A walk so far, for dashboards. `uncertainty` is that of the cell underfoot, where above 1 is unfamiliar."""

    to_goal_m: float
    walked_m: float
    uncertainty: float
    reached: bool = False
    fell: bool = False
    stuck: bool = False
