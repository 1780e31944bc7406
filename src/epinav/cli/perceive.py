"""`epinav perceive`"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from epinav.cli.common import JsonOption, print_rows, progress

_Reader = Callable[[list[Path]], list[dict[str, float | bool]]]
"""From image files to each one's pose, by column, and whether that is usable."""
_IMAGES_AT_ONCE = 32


def perceive(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...")],
    model: Annotated[
        str,
        typer.Option(metavar="NAME|DIR", help="A bundled model (epistemic, aleatoric, full, reactive) or a folder."),
    ] = "epistemic",
    as_json: JsonOption = False,
) -> None:
    """Print a pose for each image, and whether it is usable.

    A pose model gives the camera in the landmark's frame. A reactive one gives the nearest gate's r, theta, psi, phi.
    """
    from epinav.models.bundle import kind_of
    from epinav.reactive.model import KIND

    read = _gate_reader(model) if kind_of(model) == KIND else _pose_reader(model)
    rows: list[dict[str, str | float | bool]] = []
    with progress() as show:
        for start in range(0, len(images), _IMAGES_AT_ONCE):
            show("Reading images", start / len(images))
            paths = images[start : start + _IMAGES_AT_ONCE]
            rows += [{"file": str(path), **row} for path, row in zip(paths, read(paths), strict=True)]
    print_rows(rows, as_json)


def _pose_reader(model: str) -> _Reader:
    import numpy as np

    from epinav.core.sensors import Frame, FrameQuality
    from epinav.formats.image_file import read_frame
    from epinav.models.folder import Model
    from epinav.perception.perceiver import Perceiver

    perceiver = Perceiver(Model(model))
    space = perceiver.model.space

    def read(paths: list[Path]) -> list[dict[str, float | bool]]:
        sightings = perceiver.perceive_all([Frame(0.0, 0, read_frame(path, perceiver.frame_shape)) for path in paths])
        poses = space.to_cartesian(np.array([each.pose for each in sightings])).tolist()
        return [
            dict(zip(space.cartesian_axes, pose, strict=True), usable=each.quality is FrameQuality.USABLE)
            for pose, each in zip(poses, sightings, strict=True)
        ]

    return read


def _gate_reader(model: str) -> _Reader:
    from epinav.formats.image_file import read_fitted_frame
    from epinav.reactive.gate_pose import FRAME_SHAPE, POSE_AXES
    from epinav.reactive.model import ReactiveModel
    from epinav.reactive.reading import GateReader

    reader = GateReader(ReactiveModel(model))

    def read(paths: list[Path]) -> list[dict[str, float | bool]]:
        readings = (reader.read(read_fitted_frame(path, FRAME_SHAPE)) for path in paths)
        return [dict(zip(POSE_AXES, each.pose.tolist(), strict=True), usable=each.is_gate) for each in readings]

    return read
