"""`epinav walk`"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from epinav.cli import terrain_options as options
from epinav.cli.common import JsonOption, OverwriteOption, print_run
from epinav.cli.remote import CredentialsOption, RemoteOption, Run, ServiceOption
from epinav.core.errors import InputError

if TYPE_CHECKING:
    from epinav.core.grid import Grid
    from epinav.formats.elevation_file import MapOptions
    from epinav.runs.services import Services
    from epinav.runs.walk import Walk
    from epinav.runs.walk_setup import WalkParts, WalkSetup

_GENERATED = ("course", "flat", "bumps", "blocks", "boards", "slopes", "stairs", "gaps")


def walk(
    terrain: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE", help=f"An elevation map as for epinav costmap, or one of {', '.join(_GENERATED)}."
        ),
    ] = "course",
    cost: options.Cost = "epistemic",
    seed: Annotated[
        int, typer.Option(metavar="S", min=0, max=2**63 - 1, help="Of generated terrain, and of all noise.")
    ] = 0,
    start: Annotated[
        tuple[float, float, float] | None,
        typer.Option(
            metavar="X Y YAW", help="In metres and radians. [default: one end of the map's largest open area]"
        ),
    ] = None,
    goal: Annotated[
        tuple[float, float] | None,
        typer.Option(
            metavar="X Y",
            help="With Isaac, ahead and left of where the robot stands. [default: the map's far end, or 10 0]",
        ),
    ] = None,
    sim: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            envvar="EPINAV_WALK_SIM",
            help="builtin; or isaac://, for a robot that streams to the sim bridge.",
        ),
    ] = "builtin",
    weight: options.Weight = 1.0,
    robot: options.Robot = "go1",
    model: options.FootholdModelName = "broad",
    resolution: options.Resolution = None,
    height_range: options.HeightRange = None,
    origin: options.Origin = None,
    unknown_value: options.UnknownValue = None,
    topic: options.Topic = None,
    layer: options.Layer = None,
    frame: options.Frame = None,
    remote: RemoteOption = False,
    service: ServiceOption = None,
    credentials: CredentialsOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. [default: runs/walk-DATE-TIME]")
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Walk a quadruped from start to goal in MuJoCo or Isaac, planning on a costmap, and write a run folder."""
    from epinav.core.walk import WalkScenario
    from epinav.formats.elevation_file import MapOptions
    from epinav.formats.robot_file import read_robot

    run = Run("walk", remote, service, credentials, out, overwrite)
    if start is not None and abs(start[2]) > math.tau + 0.01:
        raise InputError(f"--start takes its yaw in radians, and {start[2]:g} is more than a full turn")
    given = MapOptions(resolution, height_range, origin, unknown_value, topic, layer, frame)
    ground = _terrain(terrain, given) if sim == "builtin" else _scanned(terrain, given, start)
    from epinav.reports.walk_folder import walk_into
    from epinav.runs.walk_setup import WalkSetup
    from epinav.terrain.model import FootholdModel

    scenario, name = WalkScenario(ground, seed), Path(terrain).resolve().name
    setup = WalkSetup(scenario, FootholdModel(model), cost, weight, read_robot(robot), start, goal, name)
    summary, out = run.carry_out(partial(_ready, setup, sim), walk_into)
    options.note_strange_commands(setup.settings, setup.model)
    print_run(summary, out, as_json, summary.reached or summary.fell or summary.stuck)


@contextmanager
def _ready(setup: WalkSetup, sim: str, services: Services | None) -> Iterator[Walk]:
    from epinav.runs.walk import Walk

    with _parts(setup, sim, services) as parts:
        yield Walk(setup, parts)


def _parts(setup: WalkSetup, sim: str, services: Services | None) -> AbstractContextManager[WalkParts]:
    if sim != "builtin":
        from epinav.core.sim_address import IsaacAddress
        from epinav.runs.streamed_walk import streamed_walk_parts

        return streamed_walk_parts(setup, IsaacAddress.parse(sim), services)
    if services is not None:
        from epinav.runs.remote_walk import remote_walk_parts

        return remote_walk_parts(setup, services)
    from epinav.runs.walk_setup import local_walk_parts

    return nullcontext(local_walk_parts(setup))


def _scanned(terrain: str, given: MapOptions, start: object) -> str:
    if terrain != _GENERATED[0] or start is not None:
        raise InputError("with --sim, the simulator has the terrain and the start: leave out --terrain and --start")
    given.allow("a simulator's own terrain")
    return "scanned"


def _terrain(name: str, given: MapOptions) -> str | Grid:
    from epinav.formats.elevation_file import read_elevation

    if name in _GENERATED:
        given.allow("generated terrain")
        return name
    if not Path(name).exists():
        raise InputError(f"no terrain {name!r}: give a map file, or one of {', '.join(_GENERATED)}")
    return read_elevation(name, given)
