"""`epinav perceive`"""

from pathlib import Path
from typing import Annotated

import typer

from epinav.cli.common import JsonOption, ModelOption, print_rows, progress


def perceive(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...")],
    model: ModelOption = "epistemic",
    as_json: JsonOption = False,
) -> None:
    """Print the camera's pose in the landmark's frame for each image, and whether the image is usable."""
    from epinav.core.sensors import Frame, FrameQuality
    from epinav.formats.image_file import read_frame
    from epinav.models.folder import Model
    from epinav.perception.perceiver import Perceiver

    perceiver = Perceiver(Model(model))
    space, rows = perceiver.model.space, []
    with progress() as show:
        for index, path in enumerate(images):
            show("Reading images", index / len(images))
            sighting = perceiver.perceive(Frame(0.0, index, read_frame(path, perceiver.frame_shape)))
            pose = dict(zip(space.cartesian_axes, space.to_cartesian(sighting.pose).tolist(), strict=True))
            rows.append({"file": str(path), **pose, "usable": sighting.quality is FrameQuality.USABLE})
    print_rows(rows, as_json)
