"""`--camera-mount`, and other options that hold several numbers."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Annotated

import typer

from epinav.core.errors import InputError

if TYPE_CHECKING:
    from epinav.core.camera import Camera

CameraMountOption = Annotated[
    str | None,
    typer.Option(
        metavar="X,Y,Z,ROLL,PITCH,YAW",
        help="The camera on the body, both forward-left-up, in metres and degrees. A pitch of 90 looks straight down.",
    ),
]


def mounted(camera: Camera, mount: str | None) -> Camera:
    """`camera` where `--camera-mount` puts it, or as it is."""
    if mount is None:
        return camera
    x, y, z, *angles_deg = numbers_of("--camera-mount", mount, 6)
    roll, pitch, yaw = map(math.radians, angles_deg)
    return dataclasses.replace(camera, offset_m=(x, y, z), roll_rad=roll, uptilt_rad=-pitch, pan_rad=yaw)


def numbers_of(option: str, text: str, count: int | None = None, separator: str = ",") -> tuple[float, ...]:
    try:
        values = tuple(map(float, text.split(separator)))
    except ValueError:
        values = (math.nan,)
    if not all(map(math.isfinite, values)) or count not in (None, len(values)):
        raise InputError(f"{option} needs {count or 'finite'} numbers with {separator!r} between them, got {text!r}")
    return values
