"""`epinav train`"""

import importlib.util
import math
from pathlib import Path
from typing import Annotated

import typer

from epinav.cli.common import JsonOption, OverwriteOption, progress
from epinav.core.errors import EpinavError, InputError

_IMAGES_PER_MINUTE = 8000
"""Rendering this many takes about an eighth of the minute."""
_FEWEST_IMAGES, _USUAL_IMAGES, _MOST_IMAGES = 2000, 80_000, 400_000


def train(
    dataset: Annotated[
        str,
        typer.Argument(
            metavar="DATASET",
            help="Views to render: sim:epistemic, sim:epistemic-right, sim:aleatoric or sim:full.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    minutes: Annotated[
        float | None, typer.Option(metavar="N", help="Cut training short to take about this long.")
    ] = None,
    images: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=_FEWEST_IMAGES,
            max=_MOST_IMAGES,
            help="How many to render, at 37 kB of memory each.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", min=0, max=2**63 - 1)] = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Collect images, train a model on them, and write its folder and report. Uses CUDA when present."""
    from epinav.formats.output_folder import writing_to
    from epinav.sim.gate_views import COVERAGES, collect, examples

    names = [f"sim:{name}" for name in COVERAGES]
    if dataset not in names:
        raise InputError(f"unknown dataset {dataset!r}: choose from {', '.join(names)}")
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"--minutes must be positive, got {minutes}")
    if not all(importlib.util.find_spec(name) for name in ("torch", "onnxscript")):
        raise EpinavError("training needs PyTorch: install epinav with its train extra, as in pip install '.[train]'")
    minutes = minutes or math.inf
    images = images or round(min(max(_IMAGES_PER_MINUTE * minutes, _FEWEST_IMAGES), _USUAL_IMAGES))

    with writing_to(out, overwrite) as folder, progress() as show:
        from epinav.perception import training
        from epinav.reports.model_report import write_model_report
        from epinav.runs.recorder import REPORT_FILE

        views = collect(dataset.removeprefix("sim:"), images, seed, lambda done: show("rendering", done))
        model = training.train(views, folder, training.Effort(minutes=minutes), seed, show)
        write_model_report(model, out.resolve().name, examples(seed))
    if as_json:
        print(model.manifest.model_dump_json(indent=2))
    else:
        accuracy = model.manifest.accuracy
        print("Median error:", ", ".join(f"{axis} {error:.4f}" for axis, error in accuracy.median_error.items()))
        print(f"Inside the 95% region: {accuracy.coverage_95:.1%} of {accuracy.images} held-out images")
    typer.echo(f"Report: {(out / REPORT_FILE).resolve()}", err=as_json)
