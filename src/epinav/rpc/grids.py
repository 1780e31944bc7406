"""Slices of the uncertainty field."""

import numpy as np

from epinav.core.grid import Extent, Grid
from epinav.v1 import costmap_pb2

_CELL = "<f4"


def write_extent(extent: Extent) -> costmap_pb2.Extent:
    (x, y), side_m = extent.origin_m, extent.resolution_m
    return costmap_pb2.Extent(origin_x_m=x, origin_y_m=y, resolution_m=side_m, rows=extent.rows, columns=extent.columns)


def read_extent(message: costmap_pb2.Extent) -> Extent:
    return Extent((message.origin_x_m, message.origin_y_m), message.resolution_m, message.rows, message.columns)


def write_slice(grid: Grid) -> costmap_pb2.GetSliceResponse:
    cells = grid.values.astype(_CELL, copy=False).tobytes()
    return costmap_pb2.GetSliceResponse(extent=write_extent(grid.extent), position_sds_m=cells)


def read_slice(message: costmap_pb2.GetSliceResponse) -> Grid:
    extent = read_extent(message.extent)
    return Grid(extent, np.frombuffer(message.position_sds_m, _CELL).reshape(extent.rows, extent.columns).copy())
