"""Grids: slices of the uncertainty field, elevation maps and cost layers."""

import math
from collections.abc import Sequence

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid
from epinav.core.legged import HEADINGS_RAD, Layers
from epinav.core.occupancy import Occupancy
from epinav.rpc.transport import MAX_MESSAGE_BYTES
from epinav.rpc.values import required
from epinav.v1 import costmap_pb2

MAX_TERRAIN_CELLS = 500_000
"""The costs of so many, for two commands, fit in one message."""
_CELL = "<f4"
_BY_HEADING, _MASKS = ("cost", "uncertainty", "scatter_m"), ("observed", "obstacle", "void")
LAYER_NAMES = (*_BY_HEADING, "slope_rad", "step_m", "roughness_m", "unknown", *_MASKS)
_ROOM_BYTES = MAX_MESSAGE_BYTES - 4096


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


def write_elevation(elevation: Grid) -> costmap_pb2.Elevation:
    require_served_size(elevation.extent)
    if elevation.values.shape != (elevation.extent.rows, elevation.extent.columns):
        raise InputError(f"the heights have shape {elevation.values.shape}, which is not that of {elevation.extent}")
    return costmap_pb2.Elevation(
        extent=write_extent(elevation.extent), heights_m=write_layer("heights_m", elevation.values)
    )


def read_elevation(message: costmap_pb2.Elevation) -> Grid:
    extent = read_extent(required(message, "extent", "elevation"))
    require_served_size(extent)
    return Grid(extent, read_layer("heights_m", message.heights_m, extent))


def require_served_size(extent: Extent) -> None:
    extent.check()
    if extent.rows * extent.columns > MAX_TERRAIN_CELLS:
        raise InputError(
            f"the services take terrain of {MAX_TERRAIN_CELLS:,} cells, got {extent.rows} x {extent.columns}"
        )


def write_layer(name: str, values: Array) -> bytes:
    return values.astype(_type_of(name), copy=False).tobytes()


def read_layer(name: str, cells: bytes, extent: Extent, commands: int = 1) -> Array:
    if len(cells) != layer_bytes(name, extent, commands):
        raise InputError(
            f"{name} must hold {layer_bytes(name, extent, commands)} bytes for its extent, got {len(cells)}"
        )
    return np.frombuffer(cells, _type_of(name)).reshape(_shape_of(name, extent, commands)).copy()


def layer_bytes(name: str, extent: Extent, commands: int) -> int:
    return math.prod(_shape_of(name, extent, commands)) * _type_of(name).itemsize


def in_messages(names: Sequence[str], extent: Extent, commands: int) -> list[list[str]]:
    """The layers in order, with as many in each group as fit in one message."""
    groups: list[list[str]] = []
    for name in names:
        if not groups or sum(layer_bytes(each, extent, commands) for each in (*groups[-1], name)) > _ROOM_BYTES:
            groups.append([])
        groups[-1].append(name)
    return groups


def checked_layer_names(names: Sequence[str], extent: Extent, commands: int) -> list[str]:
    for name in names:
        if name not in LAYER_NAMES:
            raise InputError(f"unknown layer {name[:40]!r}: choose from {', '.join(LAYER_NAMES)}")
    if extent.rows * extent.columns * commands > 2 * MAX_TERRAIN_CELLS:
        raise InputError(f"cells times commands may be {2 * MAX_TERRAIN_CELLS:,} at most")
    names = sorted(set(names))
    if len(in_messages(names, extent, commands)) > 1:
        raise InputError(f"layers {', '.join(names)} do not fit in one message: ask for them separately")
    return names


def write_layers(layers: Layers, names: Sequence[str]) -> costmap_pb2.GetCostsResponse:
    cells = {name: write_layer(name, layers.arrays[name]) for name in names}
    return costmap_pb2.GetCostsResponse(extent=write_extent(layers.extent), layers=cells)


def write_occupancy(occupancy: Occupancy) -> costmap_pb2.GetOccupancyResponse:
    values, speeds = occupancy.values.tobytes(), occupancy.speed_percent.tobytes()
    return costmap_pb2.GetOccupancyResponse(occupancy=values, speed_percent=speeds)


def read_occupancy(message: costmap_pb2.GetOccupancyResponse, extent: Extent) -> Occupancy:
    grids = (np.frombuffer(cells, np.int8).copy() for cells in (message.occupancy, message.speed_percent))
    return Occupancy(extent, *(grid.reshape(extent.rows, extent.columns) for grid in grids))


def _type_of(name: str) -> np.dtype:
    return np.dtype(bool if name in _MASKS else _CELL)


def _shape_of(name: str, extent: Extent, commands: int) -> tuple[int, ...]:
    return (commands, len(HEADINGS_RAD)) * (name in _BY_HEADING) + (extent.rows, extent.columns)
