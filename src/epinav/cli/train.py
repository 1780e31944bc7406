"""`epinav train`"""

import importlib.util
import math
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated

import typer

from epinav.cli import dataset_options as own
from epinav.cli.camera_option import CameraMountOption
from epinav.cli.common import JsonOption, OverwriteOption, progress
from epinav.cli.trainers import TrainingOrder, footholds, reactive
from epinav.cli.trainers import pose as poses
from epinav.core.errors import EpinavError, InputError

if TYPE_CHECKING:
    from epinav.models.bundle import Record

_TRAINERS = (poses, reactive, footholds)
_BUILT_IN = ", ".join(name for trainer in _TRAINERS for name in trainer.BUILT_IN)


def train(
    dataset: Annotated[
        str, typer.Argument(metavar="DATASET", help=f"A folder or a bag of your own, or one of {_BUILT_IN}.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    minutes: Annotated[
        float | None, typer.Option(metavar="N", help="Cut training short to take about this long.")
    ] = None,
    images: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=poses.FEWEST_IMAGES,
            max=poses.MOST_IMAGES,
            help="How many to render, at up to 37 kB of memory each.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", min=0, max=2**63 - 1)] = 0,
    overwrite: OverwriteOption = False,
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="For your own images: train this much, however long it takes."),
    ] = None,
    image_topic: own.ImageTopic = None,
    pose_topic: own.PoseTopic = None,
    camera_mount: CameraMountOption = None,
    fov: own.Fov = None,
    gate_size: own.GateSize = None,
    ranges: own.Ranges = None,
    perception: Annotated[
        Path | None,
        typer.Option(metavar="MODEL.onnx", help="Keep your own pose network, and build the rest around it."),
    ] = None,
    outputs: own.Outputs = None,
    input_size: own.InputSize = None,
    channel_order: own.ChannelOrder = None,
    normalise: own.Normalise = None,
    pose: own.Pose = None,
    camera_axes: own.CameraAxes = None,
    scene_axes: own.SceneAxes = None,
    output_scale: own.OutputScale = None,
    output_offset: own.OutputOffset = None,
    as_json: JsonOption = False,
) -> None:
    """Train a model, and write its folder and report. Uses CUDA when present.

    If training on your own images is interrupted, the same command carries on. The exit status is 1 if a pose
    model fails its calibration.
    """
    from epinav.formats.output_folder import REPORT_FILE, writing_to

    trainer = _trainer_of(dataset)
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"--minutes must be positive, got {minutes}")
    about_data = (image_topic, pose_topic, camera_mount, fov, gate_size, ranges)
    conventions = own.conventions_of(
        outputs=outputs,
        input_size=input_size,
        channel_order=channel_order,
        normalise=normalise,
        pose=pose,
        camera_axes=camera_axes,
        scene_axes=scene_axes,
        output_scale=output_scale,
        output_offset=output_offset,
    )
    manifest: Record
    if trainer is poses and dataset not in poses.BUILT_IN:
        from epinav.learning import train_model

        if images is not None:
            raise InputError("--images is how many to render, so it does not go with your own images")
        options = own.dataset_options(*about_data)
        with progress() as show:
            model = train_model(
                dataset, out, minutes or math.inf, perception, conventions, options, seed, overwrite, show, steps
            )
        manifest, lines = model.manifest, poses.summary_of(model)
    elif any(value is not None for value in (*about_data, steps, perception, conventions)):
        raise InputError(
            f"--steps, and options about a camera or a network, go only with {poses.FOLDER}; not with {dataset}"
        )
    else:
        with writing_to(out, overwrite) as folder, progress() as show:
            order = TrainingOrder(dataset, folder, out.resolve().name, minutes or math.inf, images, seed)
            manifest, lines = trainer.train(order, show)
    print(manifest.model_dump_json(indent=2) if as_json else "\n".join(lines))
    typer.echo(f"Report: {(out / REPORT_FILE).resolve()}", err=as_json)
    calibration = getattr(manifest, "calibration", None)
    raise typer.Exit(1 if calibration and calibration.failures else 0)


def _trainer_of(dataset: str) -> ModuleType:
    trainer = next((each for each in _TRAINERS if dataset in each.BUILT_IN or each.reads(Path(dataset))), None)
    if trainer is None:
        folders = ", or ".join(each.FOLDER for each in _TRAINERS if each.FOLDER)
        raise InputError(f"unknown dataset {dataset!r}: choose from {_BUILT_IN}, or give a folder of {folders}")
    if not all(importlib.util.find_spec(name) for name in ("torch", "onnxscript")):
        raise EpinavError("training needs PyTorch: install epinav with its train extra, as in pip install '.[train]'")
    return trainer
