"""`epinav walk`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from epinav.cli import terrain_options as options
from epinav.cli.run_command import Sources, run_command
from epinav.core.errors import InputError
from epinav.core.terrain_names import COURSE, TERRAINS

if TYPE_CHECKING:
    from epinav.core.grid import Grid
    from epinav.formats.elevation_file import MapOptions
    from epinav.runs.walk_setup import WalkSetup


def walk_setup(
    sources: Sources,
    terrain: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE", help=f"An elevation map as for epinav costmap, or one of {', '.join(TERRAINS)}."
        ),
    ] = COURSE,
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
) -> "WalkSetup":
    """Walk a quadruped from start to goal in MuJoCo or Isaac, planning on a costmap, and write a run folder."""
    from epinav.core.walk import WalkScenario
    from epinav.formats.elevation_file import MapOptions
    from epinav.formats.robot_file import read_robot

    if start is not None and abs(start[2]) > math.tau + 0.01:
        raise InputError(f"--start takes its yaw in radians, and {start[2]:g} is more than a full turn")
    given = MapOptions(resolution, height_range, origin, unknown_value, topic, layer, frame)
    ground = sources.once(_terrain, terrain, given) if sim == "builtin" else _scanned(terrain, given, start)
    from epinav.runs.walk_setup import WalkSetup
    from epinav.terrain.model import FootholdModel

    scenario, name = WalkScenario(ground, seed), Path(terrain).resolve().name
    loaded, limits = sources.once(FootholdModel, model), sources.once(read_robot, robot)
    return WalkSetup(scenario, loaded, cost, weight, limits, start, goal, name, sim)


walk = run_command("walk", walk_setup, lambda setup, _: options.note_strange_commands(setup.settings, setup.model))


def _scanned(terrain: str, given: "MapOptions", start: object) -> str:
    if terrain != COURSE or start is not None:
        raise InputError("with --sim, the simulator has the terrain and the start: leave out --terrain and --start")
    given.allow("a simulator's own terrain")
    return "scanned"


def _terrain(name: str, given: "MapOptions") -> "str | Grid":
    from epinav.formats.elevation_file import read_elevation

    if name in TERRAINS:
        given.allow("generated terrain")
        return name
    if not Path(name).exists():
        raise InputError(f"no terrain {name!r}: give a map file, or one of {', '.join(TERRAINS)}")
    return read_elevation(name, given)
