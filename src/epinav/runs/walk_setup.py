"""Everything that decides a walk, and what its loop needs of its parts."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from epinav.core.geometry import Array
from epinav.core.grid import Grid
from epinav.core.legged import CostSettings, Journey, Layers, LeggedRobot, Steps
from epinav.core.sim_address import BUILTIN
from epinav.core.walk import WalkScenario, WalkScore, WalkTruth
from epinav.terrain.model import FootholdModel


@dataclass(frozen=True, eq=False)
class WalkSetup:
    """Without `start` (x, y and yaw) or `goal_m`, a map is crossed between the far ends of its largest open area."""

    kind: ClassVar[str] = "walk"
    scenario: WalkScenario = field(default_factory=WalkScenario)
    model: FootholdModel = field(default_factory=FootholdModel)
    cost: str = "epistemic"
    weight: float = 1.0
    robot: LeggedRobot = field(default_factory=LeggedRobot)
    start: tuple[float, float, float] | None = None
    goal_m: tuple[float, float] | None = None
    map_name: str = "a map"
    sim: str = BUILTIN

    def __post_init__(self) -> None:
        self.settings  # noqa: B018 (it checks the values)

    @property
    def settings(self) -> CostSettings:
        return CostSettings(self.robot.gaits, self.cost, self.weight, self.robot)

    def describe(self) -> dict[str, str | int | float]:
        terrain = self.scenario.terrain
        chosen: dict[str, str | int | float] = {
            "terrain": terrain if isinstance(terrain, str) else self.map_name,
            "seed": self.scenario.seed,
            "cost": self.cost,
            "weight": self.weight,
            "model": self.model.name,
            "model_hash": self.model.hash,
        }
        return chosen | dataclasses.asdict(self.robot)


class Ground(Protocol):
    """A quadruped on terrain. Poses and commands are x, y and yaw, and their rates in the body's frame."""

    @property
    def elevation(self) -> Grid:
        """Another object whenever more of the ground has become known."""

    def place(self, start: Array) -> Array: ...

    def step(self, command: Array) -> Array: ...

    def truth(self) -> WalkTruth: ...


class Leader(Protocol):
    def plan(self, pose: Array, previous: Array | None = None, seed: int = 0) -> Steps: ...


@dataclass(frozen=True)
class WalkParts:
    world: Ground
    costmap: Callable[[Grid, CostSettings], Layers]
    planner: Callable[[Journey], Leader]
    publish: Callable[[WalkScore], None] | None = None


Guidance = tuple[Callable[[Grid, CostSettings], Layers], Callable[[Journey], Leader]]
"""The costmap and the planner of `WalkParts`."""


def local_guidance(setup: WalkSetup) -> Guidance:
    from epinav.planning.mppi import Mppi  # a walk through the services needs none of these
    from epinav.terrain.costmap import Costmap

    return lambda elevation, settings: Costmap(elevation, settings, setup.model).layers, Mppi


def local_walk_parts(setup: WalkSetup) -> WalkParts:
    from epinav.sim.legged.world import LeggedWorld

    return WalkParts(LeggedWorld(setup.scenario), *local_guidance(setup))
