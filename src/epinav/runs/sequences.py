"""Test sequences: flights that no camera steered, logged as a race is, so that every method gets the same frames."""

import shutil
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from epinav.core.errors import EpinavError
from epinav.core.scenario import Scenario, Truth
from epinav.core.sensors import Frame, Readings
from epinav.core.stop import INTERRUPTED, Stop
from epinav.core.vehicle import Command
from epinav.models.folder import Model
from epinav.runs.local import local_parts
from epinav.runs.parts import World
from epinav.runs.pilot import Tick
from epinav.runs.race import race
from epinav.runs.recorder import Recorder
from epinav.runs.scorer import Scorer
from epinav.runs.setup import RaceSetup
from epinav.runs.summary import FINISHED
from epinav.sim.worlds import open_world

SEQUENCES_FOLDER = "sequences"


class _Blindfold:
    """Keeps a world's frames from the pilot, for the recorder."""

    def __init__(self, world: World) -> None:
        self._world, self.truth, self.close = world, world.truth, world.close
        self.frames: tuple[Frame, ...] = ()

    def step(self, command: Command) -> Readings:
        readings = self._world.step(command)
        self.frames = readings.frames
        return replace(readings, frames=())


@dataclass(frozen=True)
class _Described:
    scenario: Scenario
    flown: RaceSetup

    def describe(self) -> dict[str, object]:
        kept = ("track", "sim", "laps", "seed", "gps", "map_error_m", "realtime", "faults")
        return {name: value for name, value in self.flown.describe().items() if name in kept} | {"camera": True}


def record_sequence(folder: Path, scenario: Scenario, stop: Stop | None = None) -> None:
    """Write `run.mcap` and `trajectory.csv`. The folder appears only once the flight is finished."""
    setup = RaceSetup(replace(scenario, camera=None), Model("full"), planner="direct", vehicle=scenario.vehicle)
    unfinished = folder.with_name(f".{folder.name}")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    parts = local_parts(setup, lambda *_: _Blindfold(open_world(scenario, setup.vehicle)))
    with closing(parts.world) as world, Recorder(unfinished, _Described(scenario, setup)) as recorder:
        assert isinstance(world, _Blindfold)

        def record(tick: Tick, truth: Truth, scorer: Scorer) -> None:
            recorder(replace(tick, readings=replace(tick.readings, frames=world.frames)), truth, scorer)

        ended = race(setup, parts, [record], stop).summary.ended
    if ended == FINISHED:
        unfinished.rename(folder)
        return
    shutil.rmtree(unfinished)
    if ended != INTERRUPTED:
        raise EpinavError(f"the sequence {folder.name} ended early: {ended}")
