"""`epinav fly`"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from epinav.cli.remote import LEVEL, DroneSimOption, TrackFormatOption
from epinav.cli.run_command import Sources, run_command
from epinav.core.errors import InputError

if TYPE_CHECKING:
    from epinav.runs.fly_setup import FlySetup
    from epinav.runs.fly_summary import FlySummary

_USUAL_NOISE = 1


def fly_setup(
    sources: Sources,
    noise: Annotated[
        int | None,
        typer.Option(metavar="0|1|2", help=f"How far the circle's gates are displaced. [default: {_USUAL_NOISE}]"),
    ] = None,
    rule: Annotated[
        str,
        typer.Option(
            "--rule",
            metavar="RULE",
            help="commit; the published mean and mi-mode; or the ablations no-dropout, one-sample and one-policy.",
        ),
    ] = "commit",
    seed: Annotated[
        int, typer.Option(metavar="S", min=0, max=2**63 - 1, help="Of the circle, the scenery, gusts and noise.")
    ] = 0,
    track: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="In place of the circle: a track as CSV, or level, for AirSim's own gates."),
    ] = None,
    track_format: TrackFormatOption = "epinav",
    sim: DroneSimOption = "builtin",
    clockwise: Annotated[bool, typer.Option("--clockwise", help="Fly the circle the other way round.")] = False,
    gates: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many to fly. [default: 32, or one lap of a track that is no loop]"),
    ] = None,
    pace: Annotated[float, typer.Option(metavar="X", help="Scale every command, by 0.2 to 1.5.")] = 1.0,
    model: Annotated[str, typer.Option(metavar="NAME|DIR", help="The bundled reactive, or a folder.")] = "reactive",
    realtime: Annotated[bool, typer.Option("--realtime", help="Fly on the wall clock, not in lockstep.")] = False,
    fault: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND@START+SECONDS", help="Such as fog@10+2, as for epinav race; may be repeated."),
    ] = None,
) -> "FlySetup":
    """Fly through gates with no map, until the first miss, and write a run folder."""
    from epinav.core.reactive import Rule
    from epinav.core.scenario import Fault
    from epinav.formats.track_file import read_track
    from epinav.reactive.model import ReactiveModel
    from epinav.runs.fly_setup import FlySetup
    from epinav.sim.circle_track import circle_track

    if track is not None and (noise is not None or clockwise):
        raise InputError("--noise and --clockwise shape the circle, so they do not go with --track")
    if track is None:
        course = circle_track(_USUAL_NOISE if noise is None else noise, seed, clockwise)
    else:
        course = sources.level_track(sim) if track == LEVEL else sources.once(read_track, track, track_format)
    loaded, faults = sources.once(ReactiveModel, model), tuple(map(Fault.parse, fault or ()))
    setup = FlySetup(course, loaded, Rule.parse(rule), seed, gates, pace, realtime, faults, sim=sim)
    sources.once(loaded.check_files)
    return replace(setup, vehicle=setup.scenario.vehicle)


def _note_missed_faults(setup: "FlySetup", summary: "FlySummary") -> None:
    for missed in (each for each in setup.faults if each.start_s > summary.simulated_s):
        typer.echo(f"The flight ended before {missed} began.", err=True)


fly = run_command("fly", fly_setup, _note_missed_faults)
