"""The heights in a `grid_map_msgs/GridMap`, whether rclpy, rospy or a bag reader made the message."""

import math
from typing import Any

import numpy as np

from epinav.core.elevation import check_size
from epinav.core.errors import InputError
from epinav.core.grid import Extent, Grid

_MOST_TURN_RAD = 1e-4


def read_grid_map(message: Any, layer: str = "elevation", option: str = "--layer") -> Grid:
    """A cell is unknown where a basic layer is, unless `layer` is a derived one, which may be there to fill holes."""
    if layer not in message.layers or len(message.data) != len(message.layers):
        raise InputError(f"the GridMap has no layer {layer!r}: choose with {option} from {', '.join(message.layers)}")
    turn = message.info.pose.orientation
    turn_rad = 2 * math.atan2(math.hypot(turn.x, turn.y, turn.z), abs(turn.w))
    if not turn_rad <= _MOST_TURN_RAD:
        raise InputError(
            f"the GridMap is rotated by {math.degrees(turn_rad):.3g} degrees; it must lie along its frame's axes"
        )
    heights = _layer(message, layer)
    if layer == "elevation" or layer in message.basic_layers:
        for name in sorted(set(message.basic_layers) & set(message.layers) - {layer}):
            basic = _layer(message, name)
            if basic.extent != heights.extent:
                raise InputError(f"the GridMap's layers {layer!r} and {name!r} differ in size")
            heights.values[~np.isfinite(basic.values)] = np.nan
    return heights


def _layer(message: Any, layer: str) -> Grid:
    """A GridMap is a ring buffer whose rows run along -x and columns along -y, from a corner set by its centre."""
    info, array = message.info, message.data[list(message.layers).index(layer)]
    sizes = {dimension.label: dimension.size for dimension in array.layout.dim}
    if sorted(sizes) != ["column_index", "row_index"] or math.prod(sizes.values()) != len(array.data):
        raise InputError(
            f"layer {layer!r} has {len(array.data)} values and the layout {sizes}, which is not a GridMap's"
        )
    rows, columns, centre = sizes["column_index"], sizes["row_index"], info.pose.position
    corner_m = centre.x - columns * info.resolution / 2, centre.y - rows * info.resolution / 2
    extent = Extent(corner_m, info.resolution, rows, columns)
    check_size(extent)
    stored = np.asarray(array.data, np.float32).reshape(*sizes.values())
    by_y_then_x = stored if array.layout.dim[0].label == "column_index" else stored.T
    unwound = np.roll(by_y_then_x, (-int(message.inner_start_index), -int(message.outer_start_index)), (0, 1))
    return Grid(extent, np.ascontiguousarray(unwound[::-1, ::-1]))
