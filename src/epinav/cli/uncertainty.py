"""`epinav uncertainty`"""

from pathlib import Path
from typing import Annotated

import typer

from epinav.cli.common import JsonOption, ModelOption, print_rows

_ROWS_AT_ONCE = 4096


def uncertainty(
    poses: Annotated[Path, typer.Argument(metavar="POSES.csv", help="Camera poses in the landmark's frame.")],
    model: ModelOption = "epistemic",
    as_json: JsonOption = False,
) -> None:
    """Print the standard deviation of perception's error at each pose."""
    import numpy as np

    from epinav.formats.pose_table import read_poses
    from epinav.models.folder import Model

    loaded = Model(model)
    axes = loaded.space.cartesian_axes
    values = read_poses(poses, axes)
    sds = [loaded.cartesian_sd(values[start : start + _ROWS_AT_ONCE]) for start in range(0, len(values), _ROWS_AT_ONCE)]
    names = [*axes, *(f"sd_{axis}" for axis in axes)]
    print_rows([dict(zip(names, row, strict=True)) for row in np.hstack([values, np.vstack(sds)]).tolist()], as_json)
