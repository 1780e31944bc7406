"""`sensor_msgs/PointCloud2` messages, gathered into an elevation map."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from epinav.core.elevation import check_size
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid
from epinav.core.ros_message import stamp_of
from epinav.formats.transforms import Transforms

TYPE = "sensor_msgs/msg/PointCloud2"
MAX_POINTS = 20_000_000
_FIXED_FRAMES, _USUAL_RESOLUTION_M = ("map", "world", "odom"), 0.05
_FLOAT_TYPES = {7: "f4", 8: "f8"}
_HEADROOM_M = 1.0
"""A point this far above its cell's lowest is a ceiling or a branch, and the robot walks under it."""


def points_in(cloud: Any, transforms: Transforms, fixed_frame: str | None) -> Array:
    """The cloud's valid points in the fixed frame, shape (count, 3). None of them, if tf does not cover its stamp."""
    frame = cloud.header.frame_id.lstrip("/")
    chain = transforms.chain(frame)
    target = fixed_frame.lstrip("/") if fixed_frame else next((name for name in _FIXED_FRAMES if name in chain), None)
    if target not in chain:
        raise InputError(
            f"the clouds are in frame {frame!r}, and the bag has no tf from it to "
            f"{fixed_frame or ', '.join(_FIXED_FRAMES)}; "
            f"if one of {', '.join(chain)} is fixed and level, name it with --frame"
        )
    points_m = transforms.move(_points(cloud), frame, target, stamp_of(cloud.header))
    return np.empty((0, 3)) if points_m is None else points_m


def rasterise(clouds: Iterable[Array], resolution_m: float | None, keep_m: tuple[float, float] | None) -> Grid:
    """Each cell takes its highest point, short of a ceiling. A cell with no point is unknown."""
    kept, count, resolution_m = [], 0, resolution_m or _USUAL_RESOLUTION_M
    for points_m in clouds:
        kept.append(
            points_m if keep_m is None else points_m[(points_m[:, 2] >= keep_m[0]) & (points_m[:, 2] <= keep_m[1])]
        )
        if (count := count + len(kept[-1])) > MAX_POINTS:
            raise InputError(f"it has more than the limit of {MAX_POINTS:,} points: thin the clouds, or cut the bag")
    if not count:
        raise InputError(
            "no point is left: the clouds are empty, outside --height-range, or at times that tf does not cover"
        )
    points_m = np.concatenate(kept)
    del kept
    cells = np.floor(points_m[:, :2] / resolution_m)
    low = cells.min(0)
    columns, rows = (int(size) for size in cells.max(0) - low + 1)
    extent = Extent((float(low[0] * resolution_m), float(low[1] * resolution_m)), resolution_m, rows, columns)
    check_size(extent)
    index, z_m = ((cells - low) @ [1, columns]).astype(np.int32), points_m[:, 2].astype(np.float32)
    lowest_m, highest_m = np.full((2, rows * columns), np.nan, np.float32)
    np.fmin.at(lowest_m, index, z_m)
    underfoot = z_m <= lowest_m[index] + _HEADROOM_M
    np.fmax.at(highest_m, index[underfoot], z_m[underfoot])
    return Grid(extent, highest_m.reshape(rows, columns))


def _points(cloud: Any) -> Array:
    fields = {field.name: field for field in cloud.fields}
    if any(name not in fields or fields[name].datatype not in _FLOAT_TYPES for name in "xyz"):
        raise InputError(f"the clouds need x, y and z as floats, and have the fields {', '.join(fields)}")
    shape, strides, order = (
        (cloud.height, cloud.width),
        (cloud.row_step, cloud.point_step),
        ">" if cloud.is_bigendian else "<",
    )
    if 0 in shape:
        return np.empty((0, 3))
    try:
        axes = [
            np.ndarray(shape, order + _FLOAT_TYPES[fields[n].datatype], cloud.data, fields[n].offset, strides)
            for n in "xyz"
        ]
    except (TypeError, ValueError):
        raise InputError(f"a cloud of {cloud.height} x {cloud.width} points has only {len(cloud.data)} bytes") from None
    points_m = np.stack(axes, axis=-1).reshape(-1, 3).astype(float)
    # Drivers mark a ray that found nothing with NaN, or with a point at the sensor itself.
    return np.asarray(points_m[np.isfinite(points_m).all(1) & points_m.any(1)])
