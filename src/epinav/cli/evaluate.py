"""`epinav evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

from epinav.cli.camera_option import CameraMountOption
from epinav.cli.common import JsonOption, ModelOption, OverwriteOption, progress
from epinav.cli.dataset_options import ImageTopic, PoseTopic, dataset_options
from epinav.cli.trainers.pose import LEVELLED


def evaluate(
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="Images with poses that were not trained on.")],
    model: ModelOption = "epistemic",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the report. [default: runs/evaluation-TIME]")
    ] = None,
    image_topic: ImageTopic = None,
    pose_topic: PoseTopic = None,
    camera_mount: CameraMountOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Measure a pose model's errors on a dataset, and say whether its covariances hold.

    The exit status is 1 if they do not.
    """
    from epinav.formats.output_folder import REPORT_FILE, dated_folder
    from epinav.learning import evaluate_model
    from epinav.models.folder import Model

    loaded, options = Model(model, allow_failed=True), dataset_options(image_topic, pose_topic, camera_mount)
    folder = out or dated_folder(Path("runs"), "evaluation")
    try:
        with progress() as show:
            result = evaluate_model(loaded, dataset, folder, options, overwrite, show)
    finally:
        if out is None and not any(folder.iterdir()):
            folder.rmdir()
    columns = (result.median_error, result.rms_error, result.rms_sd)
    lines = [
        f"Calibration FAILED: {'; '.join(result.failures)}" if result.failures else "Calibration passed",
        f"  {f'{result.images} images; m, rad':<22}{'median error':>14}{'RMS error':>14}{'RMS sd':>14}{'in 95%':>10}",
        *(
            f"  {axis:<22}{''.join(f'{column[axis]:14.4g}' for column in columns)}{share:10.1%}"
            for axis, share in result.coverage_95.items()
        ),
        *[LEVELLED] * (loaded.space.level is not None),
    ]
    print(result.model_dump_json(indent=2) if as_json else "\n".join(lines))
    typer.echo(f"Report: {(folder / REPORT_FILE).resolve()}", err=as_json)
    raise typer.Exit(0 if result.passed else 1)
