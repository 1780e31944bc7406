"""Poses and stamps in a table: any of the six axes, with angles or a quaternion."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from epinav.core.errors import InputError
from epinav.core.frames import rpy_of
from epinav.core.geometry import Array
from epinav.core.pose_space import CARTESIAN_AXES
from epinav.formats.columns import ANGLE_UNITS, NO_UNITS, TIME_UNITS, Column
from epinav.formats.table import Table, read_table
from epinav.formats.text_file import MAX_LONG_BYTES

POSITION, ANGLES, QUATERNION = CARTESIAN_AXES[:3], CARTESIAN_AXES[3:], ("qw", "qx", "qy", "qz")
FARTHEST = 1e12
"""Map coordinates are under this, even in millimetres."""
_LATEST_STAMP_S, _UNIT_TOLERANCE = 1e11, 0.01

STAMP_COLUMN = Column(TIME_UNITS, ("time", "timestamp", "stamp", "time stamp"), limit=1e20)
POSE_COLUMNS = {
    **{a: Column(aliases=(f"p{a}", f"t{a}", f"p {a}", f"pos {a}", f"position {a}"), limit=FARTHEST) for a in POSITION},
    **{angle: Column(ANGLE_UNITS, superseded_by="qw") for angle in ANGLES},
    **{f"q{a}": Column(NO_UNITS, (f"q {a}", f"quat {a}", f"quaternion {a}", f"orientation {a}")) for a in "wxyz"},
}


def read_poses(path: Path, axes: Sequence[str]) -> Array:
    """Shape (rows, axes), in metres and radians. A quaternion may stand in for the angles."""
    positions = [axis for axis in axes if axis in POSITION]
    turns = [] if len(positions) == len(axes) else [*(axis for axis in axes if axis in ANGLES), *QUATERNION]
    columns = pose_columns(path, read_table(path, positions, turns, POSE_COLUMNS, MAX_LONG_BYTES))
    if missing := [axis for axis in axes if axis not in columns]:
        raise InputError(f"{path}: the header has no column {', '.join(missing)}; it needs {','.join(axes)}")
    return np.column_stack([columns[axis] for axis in axes])


def pose_columns(path: Path, table: Table) -> dict[str, Array]:
    """The axes that the table gives, in the order of `CARTESIAN_AXES`."""
    columns, quaternions = dict(table.columns), quaternions_in(path, table)
    if quaternions is not None:
        columns |= zip(ANGLES, rpy_of(quaternions).T, strict=True)
    return {axis: columns[axis] for axis in CARTESIAN_AXES if axis in columns}


def quaternions_in(path: Path, table: Table) -> Array | None:
    """Shape (rows, 4) as w, x, y, z, or None if the table has none."""
    missing = [name for name in QUATERNION if name not in table.columns]
    if len(missing) == len(QUATERNION):
        return None
    if missing:
        raise InputError(f"{path}: the header has part of a quaternion, but no {', '.join(missing)}")
    quaternions = np.column_stack([table.columns[name] for name in QUATERNION])
    lengths = np.linalg.norm(quaternions, axis=1)
    if (wrong := np.abs(lengths - 1) > _UNIT_TOLERANCE).any():
        row = wrong.argmax()
        raise InputError(f"{path}, line {table.lines[row]}: the quaternion has length {lengths[row]:.3g}, not 1")
    return np.asarray(quaternions / lengths[:, None])


def require_rising(path: Path, stamps_s: Array, lines: Array, advice: str = "") -> None:
    """Raise `InputError` at the first stamp that repeats, goes back, or cannot be in seconds."""
    if (late := np.abs(stamps_s) > _LATEST_STAMP_S).any():
        raise InputError(
            f"{path}, line {lines[late.argmax()]}: the time {stamps_s[late.argmax()]:.6g} cannot be in seconds; "
            "name the column t_ms, t_us or t_ns"
        )
    steps_s = np.diff(stamps_s)
    if (stuck := steps_s <= 0).any():
        row = stuck.argmax()
        fault = "repeats that of" if steps_s[row] == 0 else f"goes back by {-steps_s[row]:.3g} s from"
        raise InputError(f"{path}, line {lines[row + 1]}: the time {fault} line {lines[row]}{advice}")
