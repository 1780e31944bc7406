"""`epinav fly`"""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from epinav.cli.common import JsonOption, OverwriteOption, print_run
from epinav.cli.remote import (
    LEVEL,
    CredentialsOption,
    DroneSimOption,
    RemoteOption,
    Run,
    ServiceOption,
    TrackFormatOption,
    closing_world,
)
from epinav.core.errors import InputError

if TYPE_CHECKING:
    from epinav.core.track import Track
    from epinav.runs.fly_setup import FlyParts, FlySetup
    from epinav.runs.services import Services

_USUAL_NOISE = 1


def fly(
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
    remote: RemoteOption = False,
    service: ServiceOption = None,
    credentials: CredentialsOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. [default: runs/fly-DATE-TIME]")
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Fly through gates with no map, until the first miss, and write a run folder."""
    from epinav.core.reactive import Rule
    from epinav.core.scenario import Fault
    from epinav.reactive.model import ReactiveModel
    from epinav.runs.fly_setup import FlySetup

    run = Run("fly", remote, service, credentials, out, overwrite)
    if track is not None and (noise is not None or clockwise):
        raise InputError("--noise and --clockwise shape the circle, so they do not go with --track")
    course = run.level_track(sim) if track == LEVEL else _track(track, track_format, noise, clockwise, seed)
    faults = tuple(map(Fault.parse, fault or ()))
    setup = FlySetup(course, ReactiveModel(model), Rule.parse(rule), seed, gates, pace, realtime, faults, sim=sim)
    setup = replace(setup, vehicle=setup.scenario.vehicle)
    setup.model.check_files()
    from epinav.reports.fly_folder import fly_into

    summary, out = run.carry_out(partial(_parts, setup), lambda folder, *rest: fly_into(folder, setup, *rest))
    for missed in (each for each in faults if each.start_s > summary.simulated_s):
        typer.echo(f"The flight ended before {missed} began.", err=True)
    print_run(summary, out, as_json, summary.was_judged)


def _parts(setup: FlySetup, services: Services | None) -> AbstractContextManager[FlyParts]:
    if services is not None:
        from epinav.runs.remote_fly import remote_fly_parts

        return remote_fly_parts(setup, services)
    from epinav.runs.fly_setup import local_fly_parts

    return closing_world(local_fly_parts(setup))


def _track(path: str | None, file_format: str, noise: int | None, clockwise: bool, seed: int) -> Track:
    if path is None:
        from epinav.sim.circle_track import circle_track

        return circle_track(_USUAL_NOISE if noise is None else noise, seed, clockwise)
    from epinav.formats.track_file import read_track

    return read_track(path, file_format)
