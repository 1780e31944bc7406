"""Tracks as CSV, one gate a row: `x,y,z,yaw` and optionally `width,height`, or an AirSim level's gate poses."""

import math
from pathlib import Path

import numpy as np

from epinav.core.checks import MAX_MAGNITUDE
from epinav.core.errors import InputError
from epinav.core.ned import gate_from_airsim
from epinav.core.track import GATE_OPENING_M, MAX_LANDMARKS, Gate, Track
from epinav.formats.table import read_table
from epinav.formats.text_file import read_bare_rows

BUNDLED_TRACK = Path(__file__).parent / "tracks" / "meadow.csv"
MAX_LEG_M = 200.0
FORMATS = ("epinav", "airsim")
_AIRSIM_COLUMNS = ["x", "y", "z", "qx", "qy", "qz", "qw"]


def read_track(path: str | Path = BUNDLED_TRACK, file_format: str = FORMATS[0]) -> Track:
    """Raises `InputError`, naming the line and the cause, unless the file holds a track that can be flown."""
    if file_format not in FORMATS:
        raise InputError(f"unknown track format {file_format!r}: choose from {', '.join(FORMATS)}")
    path = Path(path)
    track, lines = _airsim_track(path) if file_format == "airsim" else _own_track(path)
    _check(path, track.gates, lines)
    return track


def _own_track(path: Path) -> tuple[Track, list[int]]:
    try:
        table = read_table(path, ("x", "y", "z", "yaw"), ("width", "height"))
    except InputError as error:
        rows = read_bare_rows(path, _AIRSIM_COLUMNS) if "header" in str(error) else {}
        if rows and len(rows[min(rows)]) == len(_AIRSIM_COLUMNS):
            raise InputError(f"{error}. If it holds AirSim's gate poses, add --track-format airsim") from None
        raise
    columns, count = table.columns, len(table.lines)
    _require_few(path, count)
    if ("width" in columns) != ("height" in columns):
        raise InputError(f"{path}: give both a width and a height column, or neither")
    positions_m = np.column_stack([columns[axis] for axis in "xyz"])
    sizes_m = [columns.get(name, np.full(count, GATE_OPENING_M)).tolist() for name in ("width", "height")]
    return Track(tuple(map(Gate, positions_m, columns["yaw"].tolist(), *sizes_m)), path.stem), list(table.lines)


def _airsim_track(path: Path) -> tuple[Track, list[int]]:
    """No header; north-east-down; a gate's normal is its own +y. Its heights say nothing of the ground."""
    rows = read_bare_rows(path, _AIRSIM_COLUMNS)
    if not rows:
        raise InputError(f"{path} has no gates")
    _require_few(path, len(rows))
    gates = tuple(_airsim_gate(f"{path}, line {number}", cells) for number, cells in rows.items())
    return Track(gates, path.stem).above_ground(), list(rows)


def _airsim_gate(where: str, cells: list[str]) -> Gate:
    try:
        x, y, z, qx, qy, qz, qw = numbers = list(map(float, cells))
    except ValueError:
        expected = f"seven numbers with decimal points, {', '.join(_AIRSIM_COLUMNS)}"
        raise InputError(f"{where}: expected {expected}; got {' '.join(cells)[:60]!r}") from None
    if not all(abs(number) < MAX_MAGNITUDE for number in numbers):
        raise InputError(f"{where}: every number must be finite and under {MAX_MAGNITUDE:g}")
    if abs(math.hypot(qx, qy, qz, qw) - 1) > 0.01:
        raise InputError(f"{where}: qx, qy, qz, qw is not a unit quaternion")
    if math.hypot(qx, qy) > 0.02:
        raise InputError(f"{where}: the gate is not upright; the quaternion's order must be qx, qy, qz, qw")
    return Gate(*gate_from_airsim(np.array([x, y, z]), np.array([qw, qx, qy, qz])))


def _require_few(path: Path, count: int) -> None:
    if count > MAX_LANDMARKS:
        raise InputError(f"{path} has {count} gates, over the limit of {MAX_LANDMARKS}")


def _check(path: Path, gates: tuple[Gate, ...], lines: list[int]) -> None:
    positions_m = np.array([gate.position_m for gate in gates])
    for index, gate in enumerate(gates):
        distances_m = np.linalg.norm(positions_m[:index] - gate.position_m, axis=1)
        where = f"{path}, line {lines[index]}: gate {index + 1}"
        if min(gate.width_m, gate.height_m) <= 0:
            raise InputError(f"{where} needs a positive width and height")
        if gate.position_m[2] < gate.height_m / 2:
            raise InputError(f"{where} reaches below the ground: z is the height of its centre, and points up")
        if index and distances_m.min() < min(gate.width_m, gate.height_m):
            raise InputError(f"{where} is in the same place as gate {distances_m.argmin() + 1}")
        if index and distances_m[-1] > MAX_LEG_M:
            raise InputError(
                f"{where} is {distances_m[-1]:.0f} m from the one before, over the limit of {MAX_LEG_M:.0f} m"
            )
