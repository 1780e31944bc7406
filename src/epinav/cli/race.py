"""`epinav race`"""

from typing import TYPE_CHECKING, Annotated

import typer

from epinav.cli.common import ModelOption, allow_plugin
from epinav.cli.remote import LEVEL, DroneSimOption, TrackFormatOption
from epinav.cli.run_command import Sources, run_command
from epinav.core.errors import InputError

if TYPE_CHECKING:
    from epinav.core.track import Track
    from epinav.runs.setup import RaceSetup


def race_setup(
    sources: Sources,
    track: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A track as CSV; random:SEED; or level, for AirSim's own gates. [default: the bundled loop]",
        ),
    ] = None,
    track_format: TrackFormatOption = "epinav",
    laps: Annotated[int | None, typer.Option(metavar="N", help="[default: 3, or 1 of an open track]")] = None,
    sim: DroneSimOption = "builtin",
    seed: Annotated[int, typer.Option(metavar="S", help="Of the scenery, the gusts and every sensor's noise.")] = 0,
    model: ModelOption = "epistemic",
    noise: Annotated[
        str,
        typer.Option(
            "--filter", metavar="NAME", help="calibrated, paper, learned, or your own as package.module:Class."
        ),
    ] = "calibrated",
    planner: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="belief; direct, which ignores uncertainty; or paper or paper-learned, at minutes a gate "
            "(paper:N runs N iterations).",
        ),
    ] = "belief",
    no_gps: Annotated[bool, typer.Option("--no-gps", help="Camera and IMU only.")] = False,
    no_camera: Annotated[bool, typer.Option("--no-camera", help="GPS and IMU only.")] = False,
    map_error: Annotated[
        float, typer.Option(metavar="M", help="The map has each gate wrong by this sd, and 20 degrees a metre of it.")
    ] = 0.0,
    realtime: Annotated[bool, typer.Option("--realtime", help="Fly on the wall clock, not in lockstep.")] = False,
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND@START+SECONDS",
            help="Such as fog@10+2; may be repeated. Kinds: black, glare, fog, frozen, imu-dropout, gps-jump, shove.",
        ),
    ] = None,
) -> "RaceSetup":
    """Fly a track of gates in the built-in simulator or AirSim, and write a run folder."""
    from epinav.core.scenario import Fault, Scenario
    from epinav.models.folder import Model
    from epinav.runs.setup import RaceSetup

    gates = sources.level_track(sim) if track == LEVEL else sources.once(_track, track, track_format)
    loaded = sources.once(Model, model)
    laps = (1 if gates.is_open else 3) if laps is None else laps
    camera, faults = None if no_camera else loaded.manifest.camera, tuple(map(Fault.parse, fault or ()))
    scenario = Scenario(gates, laps, seed, camera, not no_gps, realtime, faults, sim=sim)
    setup = RaceSetup(scenario, loaded, noise, planner, map_error, scenario.vehicle)
    sources.once(loaded.check_files)
    allow_plugin(noise)
    return setup


race = run_command("race", race_setup)


def _track(name: str | None, file_format: str) -> "Track":
    from epinav.formats.track_file import read_track

    if name is None:
        return read_track()
    if not name.startswith("random:"):
        return read_track(name, file_format)
    from epinav.sim.random_tracks import random_track

    seed = name.removeprefix("random:")
    if not seed.isdecimal():
        raise InputError(f"a generated track is named by a whole number, such as random:7; got {name}")
    return random_track(int(seed))
