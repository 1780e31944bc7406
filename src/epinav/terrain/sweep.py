"""The foothold model at every cell of a map."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from epinav.core.geometry import Array
from epinav.core.legged import HEADINGS_RAD
from epinav.core.scan import SCAN_POINTS_M, to_world
from epinav.terrain.ensemble import Stack, sweep_cells, sweep_rows

_ROWS_PER_TASK, _CELLS_PER_TASK, _MOST_THREADS = 8, 240, 8
_blas = cache(ThreadpoolController)


def reach_cells(members: Stack, resolution_m: float) -> int:
    """How far from a cell its scans take heights."""
    return int(np.abs(_offsets(members, resolution_m)).max()) + 2


def sweep(members: Stack, heights_m: Array, margin: int, resolution_m: float, commands: Array) -> Array:
    """Uncertainty and scatter [m] inside a margin of at least `reach_cells`: (2, commands, headings, rows, columns)."""
    rows, columns = (size - 2 * margin for size in heights_m.shape)
    results = np.empty((2, len(commands), len(HEADINGS_RAD), rows, columns), np.float32)
    biases = _biases(members, commands)
    given = members, np.ascontiguousarray(heights_m, np.float32), margin, _offsets(members, resolution_m), biases
    tasks = np.array_split(np.arange(rows), -(-rows // _ROWS_PER_TASK))
    _in_parallel(lambda some_rows: sweep_rows(*given, some_rows, results), tasks)
    return results


def sweep_some(members: Stack, heights_m: Array, cells: Array, resolution_m: float, command: Array) -> Array:
    """The same at cells numbered row by row, each `reach_cells` or more from the edge: (2, headings, cells)."""
    heights_m = np.ascontiguousarray(heights_m, np.float32)
    given = members, heights_m, _offsets(members, resolution_m), _biases(members, command)
    tasks = [cells[start : start + _CELLS_PER_TASK] for start in range(0, len(cells), _CELLS_PER_TASK)]
    none = np.empty((2, len(HEADINGS_RAD), 0), np.float32)
    return np.concatenate([none, *_in_parallel(lambda some: sweep_cells(*given, some), tasks)], axis=-1)


def _in_parallel(work: Callable[[Any], Any], tasks: Sequence[Any]) -> list[Any]:
    # The matrices are too small for BLAS's own threads to help.
    with _blas().limit(limits=1, user_api="blas"), ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, tasks))


def _biases(members: Stack, commands: Array) -> Array:
    return np.asarray(commands @ members.from_command.T + members.first_bias, np.float32)


def _offsets(members: Stack, resolution_m: float) -> Array:
    poses = HEADINGS_RAD[:, None] * [0, 0, 1]
    return np.asarray(to_world(poses, SCAN_POINTS_M.reshape(-1, 2)[members.points]) / resolution_m)
