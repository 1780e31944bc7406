"""What the race loop needs of each part. A local object and a gRPC client each satisfy one.

Any call may raise `UnavailableError`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from epinav.core.belief import Estimate
from epinav.core.grid import Extent, Grid
from epinav.core.plan import Plan, PlanRequest
from epinav.core.scenario import Score, Truth
from epinav.core.sensors import Fix, Frame, Motion, Readings, Sighting
from epinav.core.track import Landmark
from epinav.core.vehicle import Command


class World(Protocol):
    def step(self, command: Command) -> Readings: ...

    def truth(self) -> Truth: ...

    def close(self) -> None: ...


class Perception(Protocol):
    def perceive(self, frame: Frame) -> Sighting: ...


class Estimator(Protocol):
    def update(self, motions: Iterable[Motion], fixes: Iterable[Fix], sightings: Iterable[Sighting]) -> Estimate: ...


class PendingPlan(Protocol):
    def poll(self, wait: bool = False) -> Plan | None:
        """The plan, or None if it is not ready and `wait` is false."""


class Planning(Protocol):
    def submit(self, request: PlanRequest) -> PendingPlan: ...


FieldSlicer = Callable[[Sequence[Landmark], Extent], Grid]


@dataclass(frozen=True)
class Parts:
    """`publish` is given the score at every tick, for dashboards."""

    world: World
    perception: Perception
    estimator: Estimator
    planning: Planning
    slice_field: FieldSlicer
    publish: Callable[[Score], None] | None = None
