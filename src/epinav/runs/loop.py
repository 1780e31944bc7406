"""A drone's tick, which a race and a flight with no map share."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from epinav.core.geometry import GRAVITY_MPS2
from epinav.core.scenario import Score, Truth
from epinav.core.sensors import Readings
from epinav.core.stop import Stop
from epinav.core.vehicle import Command, Vehicle
from epinav.runs.parts import World
from epinav.runs.pilot import Tick
from epinav.runs.scorer import Scorer
from epinav.runs.ticking import tick_until_ended

HIT_GROUND = "the drone hit the ground"
TickT = TypeVar("TickT", bound=Tick)


def hover_command(vehicle: Vehicle) -> Command:
    return Command(vehicle.mass_kg * GRAVITY_MPS2, np.zeros(3))


@dataclass(frozen=True)
class Loop(Generic[TickT]):
    """The pilot gets the readings, and the scorer gets the truth."""

    world: World
    pilot: Callable[[Readings], TickT]
    scorer: Scorer
    publish: Callable[[Score], None] | None

    def run(
        self,
        vehicle: Vehicle,
        ending: Callable[[float], str],
        observers: Sequence[Callable[[TickT, Truth, Scorer], None]],
        stop: Stop | None,
    ) -> tuple[str, float]:
        """Tick until `ending` gives a reason for the time that it is given. Returns the reason and the wall time."""
        command, started = hover_command(vehicle), time.perf_counter()

        def advance() -> tuple[TickT, Truth]:
            readings, truth = self.world.step(command), self.world.truth()
            return self.pilot(readings), truth

        def record(step: tuple[TickT, Truth]) -> str:
            nonlocal command
            tick, truth = step
            command = tick.command
            self.scorer.record(truth, tick)
            if self.publish is not None:
                self.publish(self.scorer.score())
            for observe in observers:
                observe(tick, truth, self.scorer)
            return ending(truth.stamp_s)

        return tick_until_ended(advance, record, stop), time.perf_counter() - started
