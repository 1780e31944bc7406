"""Options that say what a dataset's files and a user's network do not."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

from epinav.cli.camera_option import mounted, numbers_of
from epinav.core.errors import InputError

if TYPE_CHECKING:
    from epinav.learning import Conventions, DatasetOptions


def option(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text)


ImageTopic = Annotated[str | None, option("TOPIC", "Where a bag or a recording has several cameras.")]
PoseTopic = Annotated[str | None, option("TOPIC", "Where a bag or a recording has several poses.")]
Fov = Annotated[float | None, option("DEGREES", "The camera's horizontal field of view.")]
GateSize = Annotated[
    tuple[float, float] | None, option("W H", "The poses are relative to a gate with this opening [m].")
]
Ranges = Annotated[
    list[str] | None,
    typer.Option("--range", metavar="AXIS=LOW:HIGH", help="Poses that you will need beyond the data's. Repeatable."),
]

Outputs = Annotated[str | None, option("NAMES", "Your network's outputs in order, as in x,y,z,qx,qy,qz,qw.")]
InputSize = Annotated[tuple[int, int] | None, option("W H", "Its input, if the graph leaves that open.")]
ChannelOrder = Annotated[str | None, option("rgb|bgr|grey", "Its channels.")]
Normalise = Annotated[
    str | None, option("HOW", "Its pixels: unit (0..1, the default), signed, imagenet, bytes or MEAN/SD.")
]
Pose = Annotated[
    str | None,
    option("WHICH", "Its pose: camera-in-scene (the default), scene-in-camera, body-in-scene, scene-in-body."),
]
CameraAxes = Annotated[
    str | None, option("XYZ", "Its camera's or body's axes: flu (the default), rdf as in OpenCV, ...")
]
SceneAxes = Annotated[str | None, option("XYZ", "Its scene's axes: flu (the default), frd for north-east-down, ...")]
OutputScale = Annotated[str | None, option("NUMBERS", "Multiply its outputs by one number, or by one each.")]
OutputOffset = Annotated[str | None, option("NUMBERS", "Then add these.")]


def dataset_options(
    image_topic: str | None,
    pose_topic: str | None,
    camera_mount: str | None,
    fov: float | None = None,
    gate_size: tuple[float, float] | None = None,
    ranges: list[str] | None = None,
) -> DatasetOptions:
    from epinav.core.camera import Camera
    from epinav.learning import DatasetOptions

    if fov is not None and not 1 <= fov <= 175:
        raise InputError(f"--fov must be from 1 to 175 degrees, got {fov}")
    named = [text.partition("=") for text in ranges or ()]
    return DatasetOptions(
        image_topic,
        pose_topic,
        None if camera_mount is None else mounted(Camera(), camera_mount),
        None if fov is None else math.radians(fov),
        gate_size,
        {axis.strip().lower(): _span(axis, span) for axis, _, span in named},
    )


def conventions_of(input_size: tuple[int, int] | None, **texts: str | None) -> Conventions | None:
    """From the options that were given, which are named as its fields are. None if none was."""
    from epinav.models.conventions import Conventions

    fields: dict[str, Any] = {name: text.strip().lower() for name, text in texts.items() if text is not None}
    if "outputs" in fields:
        fields["outputs"] = tuple(name.strip() for name in fields["outputs"].split(","))
    if input_size is not None:
        fields["input_size"] = input_size
    for name in fields.keys() & {"output_scale", "output_offset"}:
        fields[name] = numbers_of(f"--{name.replace('_', '-')}", fields[name])
    return Conventions.declared(**fields) if fields else None


def _span(axis: str, text: str) -> tuple[float, float]:
    low, high = numbers_of(f"--range {axis}=", text, 2, ":")
    return low, high
