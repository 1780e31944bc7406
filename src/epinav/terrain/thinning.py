"""At which cells the foothold model runs. Its scan is coarser than most maps, so neighbours can share an answer."""

import math

import numpy as np

from epinav.core.geometry import Array
from epinav.core.grid import Extent

REACH_CELLS = 2
"""Whose answer a cell takes depends on no cell farther away."""
_COARSEST_THINNED_M = 0.06
"""In larger cells, the cost's blur would span too few of the model's answers."""


def corner_cell(extent: Extent) -> Array:
    """Its row and column in the world. Windows have their corners on whole or half cells, so it rounds in between."""
    return np.array([math.floor(place_m / extent.resolution_m + 0.25) for place_m in extent.origin_m[::-1]])


def stand_ins(corner: Array, barred: Array, resolution_m: float, every_cell: bool) -> Array:
    """For each cell, the one whose answer it takes, numbered row by row. `barred` has the headings first."""
    fits = np.packbits(~barred, axis=0)[0]  # a bit a heading
    own = np.arange(fits.size).reshape(fits.shape)
    if every_cell or resolution_m > _COARSEST_THINNED_M:
        return own
    neighbours = _on_lattice(corner, fits.shape)
    return np.where(_needs_own_answer(fits, neighbours), own, neighbours)


def distinct(stand_ins: Array, wanted: Array | None = None) -> tuple[Array, Array]:
    """The cells that stand in, and for each cell the place of its own among them. One not `wanted` gets any place."""
    is_used = np.zeros(stand_ins.size, bool)
    is_used[0] = is_used[stand_ins if wanted is None else stand_ins[wanted]] = True
    return np.flatnonzero(is_used), (is_used.cumsum() - 1)[stand_ins]


def _on_lattice(corner: Array, shape: tuple[int, ...]) -> Array:
    """For each cell, itself or a neighbour, such that one in five is chosen.

    They lie a knight's move apart, fixed in the world. A square lattice would keep step with the scan's own points,
    and could miss a narrow gap along all its length.
    """
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    first_row, first_column = corner % 5
    phases = (2 * (rows + first_row) + columns + first_column) % 5
    up, right = (np.take(steps, phases) for steps in ([0, 0, -1, 1, 0], [0, -1, 0, 0, 1]))
    return np.asarray(np.ravel_multi_index((rows + up, columns + right), shape, mode="clip"))


def _needs_own_answer(fits: Array, neighbours: Array) -> Array:
    """At some heading, the neighbour meets an obstacle, or the way is too narrow for the blur to even errors out."""
    roomy = fits
    for combine in (np.bitwise_and, np.bitwise_or):  # an opening by three cells
        padded = np.pad(roomy, 1)
        across = combine(combine(padded[:, :-2], padded[:, 1:-1]), padded[:, 2:])
        roomy = combine(combine(across[:-2], across[1:-1]), across[2:])
    return np.asarray(fits & ~(fits.take(neighbours) & roomy) > 0)
