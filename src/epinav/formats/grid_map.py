"""`grid_map_msgs/GridMap`, in bags."""

from typing import Any

import numpy as np
from rosbags.typesys import get_types_from_msg

from epinav.core.grid import Grid

TYPE = "grid_map_msgs/msg/GridMap"
_ROS2_FIELDS = {
    "grid_map_msgs/msg/GridMapInfo": (
        "float64 resolution",
        "float64 length_x",
        "float64 length_y",
        "geometry_msgs/Pose pose",
    ),
    TYPE: (
        "std_msgs/Header header",
        "grid_map_msgs/GridMapInfo info",
        "string[] layers",
        "string[] basic_layers",
        "std_msgs/Float32MultiArray[] data",
        "uint16 outer_start_index",
        "uint16 inner_start_index",
    ),
}


def types() -> dict[str, Any]:
    """The ROS 2 definitions, for a rosbags type store."""
    parsed = (get_types_from_msg("\n".join(fields), name) for name, fields in _ROS2_FIELDS.items())
    return {name: definition for each in parsed for name, definition in each.items()}


def grid_map_fields(elevation: Grid, kinds: dict[str, Any]) -> tuple[Any, ...]:
    """Those after the header of a ROS 2 GridMap with one layer. `kinds` has the message classes by short name."""
    extent = elevation.extent
    x0, x1, y0, y1 = extent.bounds_m
    centre = kinds["Pose"](kinds["Point"]((x0 + x1) / 2, (y0 + y1) / 2, 0.0), kinds["Quaternion"](0.0, 0.0, 0.0, 1.0))
    dimensions = [
        kinds["MultiArrayDimension"]("column_index", extent.rows, extent.rows * extent.columns),
        kinds["MultiArrayDimension"]("row_index", extent.columns, extent.columns),
    ]
    cells = elevation.values[::-1, ::-1].astype(np.float32).ravel()
    layer = kinds["Float32MultiArray"](kinds["MultiArrayLayout"](dimensions, 0), cells)
    return (
        kinds["GridMapInfo"](extent.resolution_m, x1 - x0, y1 - y0, centre),
        ["elevation"],
        ["elevation"],
        [layer],
        0,
        0,
    )
