"""`epinav collect`"""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from epinav.cli.common import JsonOption, print_rows, progress, stop_on_signal
from epinav.cli.remote import quiet_grpc
from epinav.core.errors import InputError

if TYPE_CHECKING:
    from epinav.core.camera import Camera
    from epinav.core.stop import Stop

_USUAL_VIEWS, _USUAL_POSES, _USUAL_STRIDES = 20_000, 200, 10_000
_REGION = "AXIS=LOW:HIGH,..."


def collect(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The dataset. One that is there is added to.")] = None,
    sim: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="builtin; airsim://HOST:PORT; or isaac://, for footholds. [default: builtin]"
        ),
    ] = None,
    count: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=999_999,
            help=f"[default: {_USUAL_VIEWS} views, {_USUAL_POSES} uncertain poses or {_USUAL_STRIDES} strides]",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", min=0, max=2**62)] = 0,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="AXIS=LOW:HIGH", help="Of a sight axis, such as range=2:12; may be repeated."),
    ] = None,
    withhold: Annotated[
        list[str] | None, typer.Option(metavar=_REGION, help="No views there, such as y=0:20; may be repeated.")
    ] = None,
    noisy: Annotated[
        list[str] | None, typer.Option(metavar=_REGION, help="Heavy pixel noise there; may be repeated.")
    ] = None,
    sequences: Annotated[
        int, typer.Option(metavar="N", min=0, max=1000, help="Also record this many test flights, with IMU and GPS.")
    ] = 0,
    model: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="Use this model's camera and size of gate.")
    ] = None,
    where_uncertain: Annotated[
        bool,
        typer.Option(
            "--where-uncertain", help="The poses that --model most needs: listed, or with --sim, added to --out."
        ),
    ] = False,
    size: Annotated[
        tuple[int, int] | None, typer.Option(metavar="W H", help="Of the built-in camera. [default: 128 96]")
    ] = None,
    gate_size: Annotated[
        tuple[float, float] | None, typer.Option(metavar="W H", help="The opening, in metres. [default: 1.6 1.6]")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Make training data in a simulator. Run again, the same command goes on where it stopped."""
    shaping: dict[str, object] = {"--range": ranges, "--withhold": withhold, "--noisy": noisy, "--sequences": sequences}
    sizing: dict[str, object] = {"--size": size, "--gate-size": gate_size}
    if where_uncertain:
        _refuse(shaping | sizing, "--where-uncertain")
        if model is None:
            raise InputError("--where-uncertain needs --model")
        return _where_uncertain(model, _USUAL_POSES if count is None else count, seed, sim, out, as_json)
    if out is None:
        raise InputError("name the dataset's folder with --out")
    if sim is not None and sim.startswith("isaac:"):
        _refuse(shaping | sizing | {"--model": model}, "footholds from Isaac")
        return _footholds(sim, count or _USUAL_STRIDES, out, as_json)
    from epinav.core.pose_space import SIGHT_AXES
    from epinav.core.region import Region
    from epinav.runs.collect import Recipe

    if model is not None:
        _refuse(sizing, "--model")
    recipe = Recipe(
        sim or "builtin",
        seed,
        *_sizes(model, size, gate_size),
        tuple(Region.parse(text, SIGHT_AXES) for text in ranges or ()),
        *(tuple(map(Region.parse, texts or ())) for texts in (withhold, noisy)),
    )
    return _report(
        lambda *control: recipe.collect(out, _USUAL_VIEWS if count is None else count, sequences, *control),
        out,
        as_json,
    )


def _refuse(options: dict[str, object], other: str) -> None:
    if given := [name for name, value in options.items() if value]:
        raise InputError(f"{given[0]} does not go with {other}")


def _sizes(
    model: str | None, size: tuple[int, int] | None, gate_size: tuple[float, float] | None
) -> tuple[Camera | None, tuple[float, float] | None]:
    from epinav.core.camera import Camera
    from epinav.models.folder import Model

    if model is None:
        return size and Camera(*size), gate_size
    manifest = Model(model, allow_failed=True).manifest
    if manifest.landmark_size_m is None:
        raise InputError(f"model {model} was not trained on gates, which is all that a simulator here can render")
    return manifest.camera, manifest.landmark_size_m


def _where_uncertain(name: str, count: int, seed: int, sim: str | None, out: Path | None, as_json: bool) -> None:
    from epinav.models.folder import Model
    from epinav.perception.next_poses import where_uncertain

    if (sim is None) != (out is None):
        raise InputError("--where-uncertain lists the poses; to render them into a dataset, give both --sim and --out")
    model = Model(name, allow_failed=True)
    poses = model.space.to_cartesian(where_uncertain(model, count, seed))
    if sim is None or out is None:
        return print_rows([dict(zip(model.space.cartesian_axes, row, strict=True)) for row in poses.tolist()], as_json)
    from epinav.runs.collect import Recipe

    recipe = Recipe(sim, seed, *_sizes(name, None, None))
    return _report(lambda *control: recipe.add(out, poses, *control), out, as_json)


def _footholds(sim: str, count: int, out: Path, as_json: bool) -> None:
    quiet_grpc()
    from epinav.core.sim_address import IsaacAddress
    from epinav.runs.collect_footholds import collect_footholds
    from epinav.runs.services import Services
    from epinav.runs.streamed_walk import source_at

    with source_at(IsaacAddress.parse(sim), Services()) as source:
        _report(lambda *control: {"strides": collect_footholds(out, source, count, *control)}, out, as_json)


def _report(work: Callable[[Stop, Callable[[str, float], None]], dict[str, int]], out: Path, as_json: bool) -> None:
    with progress() as show, stop_on_signal() as stop:
        figures = work(stop, show)
    listed = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in figures.items())
    print(json.dumps({"folder": str(out)} | figures) if as_json else f"{out}: {listed}")
    if stop.is_set():
        typer.echo("Interrupted. The same command goes on from here.", err=True)
        raise typer.Exit(130)
