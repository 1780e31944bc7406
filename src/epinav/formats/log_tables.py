"""The IMU samples, poses and images of a log kept as CSV or TUM files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array, quaternion_from_rpy
from epinav.core.imu_track import ImuTrack
from epinav.core.pose_track import PoseTrack
from epinav.formats.columns import FORCE_UNITS, RATE_UNITS, Column
from epinav.formats.pose_table import (
    ANGLES,
    POSE_COLUMNS,
    POSITION,
    QUATERNION,
    STAMP_COLUMN,
    quaternions_in,
    require_rising,
)
from epinav.formats.posed_images import FILE_COLUMN, image_files
from epinav.formats.sensor_log import ImageTrack, LogOptions
from epinav.formats.table import Table, read_table
from epinav.formats.text_file import MAX_LONG_BYTES
from epinav.formats.tum import TUM_HEADER, is_tum

FORCES, RATES = ("ax", "ay", "az"), ("gx", "gy", "gz")
_FORCE_NAMES = ("a", "acc", "accel", "accelerometer", "imu acc", "linear acceleration", "a rs s")
_RATE_NAMES = ("w", "gyr", "gyro", "gyroscope", "imu gyro", "angular velocity", "w rs s")
_KINDS = {"time": ("t",), "length": POSITION, "angle": ANGLES, "accel": FORCES, "gyro": RATES}


def _imu_column(units: Mapping[str, float], names: Sequence[str], axis: str) -> Column:
    return Column(units, tuple(f"{name}{gap}{axis}" for name in names for gap in (" ", "")))


_COLUMNS = {
    "t": STAMP_COLUMN,
    **{f"a{axis}": _imu_column(FORCE_UNITS, _FORCE_NAMES, axis) for axis in "xyz"},
    **{f"g{axis}": _imu_column(RATE_UNITS, _RATE_NAMES, axis) for axis in "xyz"},
    **POSE_COLUMNS,
    "file": FILE_COLUMN,
}
TRUTH_PREFIX = "true_"


def require_known_columns(options: LogOptions) -> None:
    for name in options.columns:
        if name.removeprefix(TRUTH_PREFIX) not in _COLUMNS:
            raise InputError(
                f"--column cannot name {name[:40]!r}: choose from {', '.join(_COLUMNS)}, or true_x and so on"
            )


def read_imu_table(path: Path, options: LogOptions) -> ImuTrack:
    table = _rows_with(path, _read(path, (*FORCES, *RATES), (), options), (*FORCES, *RATES), "IMU sample")
    return ImuTrack(table.columns["t"], _stacked(table, FORCES), _stacked(table, RATES))


def read_pose_table(path: Path, options: LogOptions) -> PoseTrack:
    """Rows with no pose are passed over, so the poses may share a file with a faster IMU."""
    table = _read(path, POSITION, () if options.position_only else (*ANGLES, *QUATERNION), options)
    table = _rows_with(path, table, [name for name in table.columns if name != "t"], "pose")
    quaternions = quaternions_in(path, table)
    if quaternions is None and any(angle in table.columns for angle in ANGLES):
        if missing := [angle for angle in ANGLES if angle not in table.columns]:
            raise InputError(f"{path}: the header has no {', '.join(missing)}; give all three, or use --position-only")
        quaternions = quaternion_from_rpy(_stacked(table, ANGLES))
    return PoseTrack(table.columns["t"], _stacked(table, POSITION), quaternions)


def read_image_table(path: Path, options: LogOptions) -> ImageTrack:
    table = _read(path, ("file",), (), options)
    rows = np.flatnonzero([bool(name) for name in table.texts["file"]])
    if not len(rows):
        raise InputError(f"{path} names no image")
    require_rising(path, table.columns["t"][rows], table.lines[rows])
    named = Table({}, table.lines[rows], {"file": list(filter(None, table.texts["file"]))})
    return ImageTrack(table.columns["t"][rows], image_files(path, named))


def _read(path: Path, required: Sequence[str], optional: Sequence[str], options: LogOptions) -> Table:
    header = TUM_HEADER if required == POSITION and is_tum(path) else None
    options = LogOptions() if header else options  # the format fixes its columns and units
    units = {name: unit for kind, unit in options.units.items() for name in _KINDS[kind]}
    kinds = {
        name: replace(column, heading=options.columns.get(name), unit=units.get(name), may_be_blank=name != "t")
        for name, column in _COLUMNS.items()
    }
    named = [name for name in optional if name in options.columns]
    if "t" in options.columns and path in (options.poses, options.images):  # a second file may have its own heading
        kinds["t"] = replace(kinds["t"], heading=None, aliases=(options.columns["t"], *STAMP_COLUMN.aliases))
    if set(named) & set(ANGLES):
        optional = ANGLES
    return read_table(path, ["t", *required, *named], optional, kinds, MAX_LONG_BYTES, header)


def _rows_with(path: Path, table: Table, names: Sequence[str], what: str) -> Table:
    """Those that fill these columns, in rising time. A row that was written twice counts once."""
    values = _stacked(table, ["t", *names])
    blank = np.isnan(values[:, 1:])
    if (partial := blank.any(1) & ~blank.all(1)).any():
        row = partial.argmax()
        raise InputError(f"{path}, line {table.lines[row]}: {names[blank[row].argmax()]} is missing")
    rows = np.flatnonzero(~blank.all(1))
    if not len(rows):
        raise InputError(f"{path} has no {what}: its columns are empty")
    rows = rows[np.diff(values[rows], axis=0, prepend=np.nan).any(1)]
    require_rising(path, values[rows, 0], table.lines[rows])
    return Table({name: column[rows] for name, column in table.columns.items()}, table.lines[rows], {})


def _stacked(table: Table, names: Sequence[str]) -> Array:
    return np.column_stack([table.columns[name] for name in names])
