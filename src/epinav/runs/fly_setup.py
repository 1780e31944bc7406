"""Everything that decides a flight with no map, and the parts that fly it."""

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Protocol

import numpy as np

from epinav.core.errors import InputError
from epinav.core.reactive import LatentSamples, Memory, Rule, Sampling, Steering
from epinav.core.scenario import MAX_LAPS, Fault, Scenario, Score
from epinav.core.sensors import Frame
from epinav.core.sim_address import BUILTIN
from epinav.core.track import Track
from epinav.core.vehicle import Vehicle
from epinav.reactive.gate_pose import CAMERA, FARTHEST_M
from epinav.reactive.model import ReactiveModel
from epinav.runs.parts import World

TRIAL_GATES = 32
_PACES = (0.2, 1.5)


@dataclass(frozen=True, eq=False)
class FlySetup:
    """Raises `InputError` if it cannot be flown.

    Attributes:
        gates: How many to fly, lapping the track. By default 32, or one lap of a track that is no loop.
        pace: A factor on every command.
    """

    kind: ClassVar[str] = "fly"
    track: Track
    model: ReactiveModel
    rule: Rule = Rule.COMMIT
    seed: int = 0
    gates: int | None = None
    pace: float = 1.0
    realtime: bool = False
    faults: tuple[Fault, ...] = ()
    vehicle: Vehicle = field(default_factory=Vehicle)
    sim: str = BUILTIN

    def __post_init__(self) -> None:
        if not _PACES[0] <= self.pace <= _PACES[1]:
            raise InputError(f"the pace must be from {_PACES[0]} to {_PACES[1]}, got {self.pace}")
        if not self.track.gates:
            raise InputError("track.gates is empty")
        most = MAX_LAPS * len(self.track.gates) if len(self.track.gates) > 1 else 1
        if not 1 <= self.gates_total <= most:
            raise InputError(f"the number of gates must be from 1 to {most} on {self.track.name}, got {self.gates}")
        _ = self.scenario

    @property
    def gates_total(self) -> int:
        if self.gates is not None:
            return self.gates
        gates = self.track.gates
        closing_m = gates[0].position_m - gates[-1].position_m
        is_loop = np.linalg.norm(closing_m) < FARTHEST_M and closing_m @ gates[0].R_world_landmark[:, 0] > 0
        return TRIAL_GATES if is_loop else min(len(gates), TRIAL_GATES)

    @cached_property
    def scenario(self) -> Scenario:
        """GPS has no gaps, since they would tell where gates are. It serves only to hold a velocity."""
        laps = math.ceil(self.gates_total / len(self.track.gates))
        return Scenario(
            self.track, laps, self.seed, CAMERA, True, self.realtime, self.faults, gps_gap=False, sim=self.sim
        )

    def describe(self) -> dict[str, str | int | float | bool | list[str]]:
        return {
            "track": self.track.name,
            "sim": self.sim,
            "seed": self.seed,
            "model": self.model.name,
            "model_hash": self.model.hash,
            "rule": self.rule.value,
            "pace": self.pace,
            "realtime": self.realtime,
            "faults": [str(fault) for fault in self.faults],
        }


class Encoding(Protocol):
    def encode(self, frame: Frame, sampling: Sampling) -> LatentSamples: ...


class Deciding(Protocol):
    def steer(self, latents: LatentSamples, memory: Memory, rule: Rule) -> Steering: ...


@dataclass(frozen=True)
class FlyParts:
    """A local object and a gRPC client each satisfy one, and any call may raise `UnavailableError`.

    `publish` is given the score at every tick, for dashboards.
    """

    world: World
    encoding: Encoding
    deciding: Deciding
    publish: Callable[[Score], None] | None = None


def local_fly_parts(setup: FlySetup) -> FlyParts:
    """Every part is compiled and warm when this returns. Close the world afterwards, if it is AirSim's."""
    from epinav.reactive.encoding import LatentEncoder
    from epinav.reactive.steering import Steerer
    from epinav.sim.worlds import open_world

    with ExitStack() as on_failure:  # AirSim may refuse, and should not wait for the warm-up to say so
        world = on_failure.enter_context(closing(open_world(setup.scenario, setup.vehicle)))
        parts = FlyParts(world, LatentEncoder(setup.model), Steerer(setup.model))
        on_failure.pop_all()
    return parts
