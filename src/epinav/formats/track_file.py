"""Tracks as CSV: `x,y,z,yaw` and optionally `width,height`, one gate a row."""

from pathlib import Path

import numpy as np

from epinav.core.errors import InputError
from epinav.core.track import GATE_OPENING_M, MAX_LANDMARKS, Gate, Track
from epinav.formats.table import read_table

BUNDLED_TRACK = Path(__file__).parent / "tracks" / "meadow.csv"
MAX_LEG_M = 200.0


def read_track(path: str | Path = BUNDLED_TRACK) -> Track:
    """Raises `InputError`, naming the line and the cause, unless the file holds a track that can be flown."""
    path = Path(path)
    table = read_table(path, ("x", "y", "z", "yaw"), ("width", "height"))
    columns, count = table.columns, len(table.lines)
    if count > MAX_LANDMARKS:
        raise InputError(f"{path} has {count} gates, over the limit of {MAX_LANDMARKS}")
    if ("width" in columns) != ("height" in columns):
        raise InputError(f"{path}: give both a width and a height column, or neither")
    positions_m = np.column_stack([columns[axis] for axis in "xyz"])
    sizes_m = [columns.get(name, np.full(count, GATE_OPENING_M)).tolist() for name in ("width", "height")]
    gates = tuple(map(Gate, positions_m, columns["yaw"].tolist(), *sizes_m))
    for index, gate in enumerate(gates):
        distances_m = np.linalg.norm(positions_m[:index] - gate.position_m, axis=1)
        where = f"{path}, line {table.lines[index]}: gate {index + 1}"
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
    return Track(gates, path.stem)
