"""The foothold model at many cells of a map, at every heading."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from epinav.core.geometry import Array
from epinav.core.legged import HEADINGS_RAD
from epinav.core.scan import SCAN_POINTS_M, to_world
from epinav.terrain.ensemble import Stack, outputs_of, summarise

_CELLS_PER_TASK, _MOST_THREADS = 250, 8
"""With a power of two cells, a batch's rows would evict each other from the cache."""


def reach_cells(members: Stack, resolution_m: float) -> int:
    """How far from a cell its scans take heights."""
    return int(np.abs(_offsets(members, resolution_m)).max()) + 2


def sweep(members: Stack, heights_m: Array, margin: int, cells: Array, resolution_m: float, commands: Array) -> Array:
    """Uncertainty and scatter [m], shape (2, commands, headings, cells).

    Args:
        heights_m: The map, float32, with a margin of at least `reach_cells` on every side.
        cells: Numbered row by row within the margin.
    """
    width, flat_m = heights_m.shape[1], heights_m.ravel()
    rows, columns = np.divmod(cells, width - 2 * margin)
    centres = (rows + margin) * width + columns + margin
    taps, weights = _interpolation(_offsets(members, resolution_m), width)
    results = np.empty((2, len(commands), len(HEADINGS_RAD), len(cells)), np.float32)

    def run(start: int) -> None:
        some = slice(start, start + _CELLS_PER_TASK)
        around_m = flat_m.take(taps[:, None] + centres[some]) - flat_m[centres[some]]
        said = outputs_of(members, (weights @ around_m).reshape(len(members.points), -1), commands[..., None])
        results[..., some] = summarise(said).reshape(*results.shape[:-1], -1)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        list(pool.map(run, range(0, len(cells), _CELLS_PER_TASK)))
    return results


def _offsets(members: Stack, resolution_m: float) -> Array:
    """Of the scan's points from the body, in columns and rows, shape (points, headings, 2)."""
    points_m = to_world(HEADINGS_RAD[:, None] * [0, 0, 1], SCAN_POINTS_M.reshape(-1, 2)[members.points])
    return np.asarray(np.round(points_m / resolution_m, 6).swapaxes(0, 1))  # a point on a cell needs only that cell


def _interpolation(offsets: Array, width: int) -> tuple[Array, sparse.csr_array]:
    """The steps to the cells that the points lie between, in a map so wide, and the points' bilinear weights."""
    offsets = offsets.reshape(-1, 1, 2)
    corners = np.floor(offsets).astype(int) + np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
    shares = np.prod(1 - np.abs(corners - offsets), axis=-1, dtype=np.float32)
    taps, places = np.unique(corners[shares > 0] @ [1, width], return_inverse=True)
    return taps, sparse.csr_array((shares[shares > 0], (np.nonzero(shares > 0)[0], places)))
