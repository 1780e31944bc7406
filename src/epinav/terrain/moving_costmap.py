"""Nav2's costs for a window that moves with the robot, many times a second.

Obstacles and voids are worked out afresh for every cell of every map. The foothold model is most of the work, so it
runs only where the robot could stand, only where the ground in its view has changed, and at one cell in five.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from epinav.core.elevation import check_elevation
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid
from epinav.core.legged import HEADINGS_RAD, CostSettings
from epinav.core.occupancy import Occupancy
from epinav.terrain import costs, shape_layers, sweep
from epinav.terrain.costmap import reach_cells, with_nan
from epinav.terrain.model import FootholdModel

_COARSEST_THINNED_M = 0.06
"""In larger cells, the cost's blur would span too few of the model's answers."""


class _Kept(NamedTuple):
    """The last map. `places` says where in `answers` each cell of `padded_m` is, or -1."""

    extent: Extent
    padded_m: Array
    places: Array
    answers: Array


class MovingCostmap:
    """Belongs to one thread. Each answer depends on that map alone: earlier maps only save work.

    Args:
        every_cell: Run the model at every cell, as `Costmap` does.

    Attributes:
        cells_computed: At how many cells the last update ran the model.
    """

    def __init__(self, settings: CostSettings, model: FootholdModel, every_cell: bool = False) -> None:
        if len(settings.commands) != 1:
            raise InputError(f"an occupancy grid is for one command, got {len(settings.commands)}")
        self.cells_computed = 0
        self._settings, self._model, self._every_cell = settings, model, every_cell
        self._kept: _Kept | None = None

    @property
    def kept_bytes(self) -> int:
        return sum(values.nbytes for values in self._kept[1:]) if self._kept else 0

    def update(self, elevation: Grid) -> Occupancy:
        """At each cell's best heading. Dropouts too small to be a void are graded, not unknown, and never 0."""
        check_elevation(elevation)
        extent, heights_m, robot = elevation.extent, with_nan(elevation.values), self._settings.robot
        resolution_m, observed = extent.resolution_m, ~np.isnan(heights_m)
        filled_m = shape_layers.filled_within(heights_m, reach_cells(self._model, resolution_m, robot))
        layers = shape_layers.shape_layers(filled_m, observed, resolution_m, robot)
        layers["barred"] = shape_layers.barred(layers, resolution_m, robot)
        if self._settings.cost == "epistemic":
            layers["learned"] = self._learned(extent, filled_m, layers)
        best = costs.combined(layers, self._settings, resolution_m).reshape(-1, *observed.shape).min(0)
        occupancy = Occupancy.of_costs(extent, best, ~layers["void"], layers["obstacle"])
        occupancy.values[~observed & (occupancy.values == 0)] = 1
        return occupancy

    def _learned(self, extent: Extent, filled_m: Array, layers: dict[str, Array]) -> Array:
        fits, stand_ins = np.packbits(~layers["barred"], axis=0)[0], np.arange(filled_m.size)  # a bit a heading
        if not self._every_cell and extent.resolution_m <= _COARSEST_THINNED_M:
            neighbours = _stand_ins(extent)
            stand_ins = np.where(_needs_own_answer(fits, neighbours), stand_ins, neighbours)
        is_wanted = np.zeros(filled_m.size, bool)
        is_wanted[stand_ins[fits.ravel() > 0]] = True
        wanted, manifest = np.flatnonzero(is_wanted), self._model.manifest
        uncertainty_m, scatter_m = self._answers(extent, filled_m, wanted)[:, None]
        in_view = shape_layers.obstacle_in_view(layers, extent.resolution_m).reshape(len(HEADINGS_RAD), -1)[:, wanted]
        # A cell that is barred at every heading gets some other's column, or the spare first one. It is never used.
        table = np.zeros((len(HEADINGS_RAD), len(wanted) + 1), np.float32)
        uncertainty = uncertainty_m / np.float32(manifest.threshold_m)
        table[:, 1:] = costs.learned(uncertainty, scatter_m, in_view, manifest.calm_scatter_m)[0]
        return table.take(is_wanted.cumsum()[stand_ins], axis=1).reshape(layers["barred"].shape)

    def _answers(self, extent: Extent, filled_m: Array, cells: Array) -> Array:
        """Uncertainty and scatter, shape (2, headings, cells). The last map's are kept where its scans are the same."""
        members = self._model.ensemble.members
        reach = sweep.reach_cells(members, extent.resolution_m)
        padded_m = np.pad(filled_m, reach, mode="edge")
        answers = np.empty((2, len(HEADINGS_RAD), len(cells)), np.float32)
        rows, columns = np.array(np.divmod(cells, extent.columns)) + reach
        earlier = self._earlier_places(extent, padded_m, reach)[rows, columns]
        is_new = earlier < 0
        if self._kept is not None:
            answers[..., ~is_new] = self._kept.answers.take(earlier[~is_new], axis=-1)
        new_cells, command = (rows * padded_m.shape[1] + columns)[is_new], np.array(self._settings.commands[0])
        answers[..., is_new] = sweep.sweep_some(members, padded_m, new_cells, extent.resolution_m, command)
        places = np.full(padded_m.shape, -1, np.int32)
        places[rows, columns] = np.arange(len(cells))
        self._kept, self.cells_computed = _Kept(extent, padded_m, places, answers), len(new_cells)
        return answers

    def _earlier_places(self, extent: Extent, padded_m: Array, reach: int) -> Array:
        """For each cell, where the kept answers hold one that is still right, or -1."""
        if self._kept is None or self._kept.extent.resolution_m != extent.resolution_m:
            return np.full(padded_m.shape, -1)
        old_extent, old_m, places, _ = self._kept
        shift = _corner_cell(extent) - _corner_cell(old_extent)
        changed = _moved(old_m, shift, padded_m.shape, np.nan) != padded_m
        return np.where(ndimage.maximum_filter(changed, 2 * reach + 1), -1, _moved(places, shift, padded_m.shape, -1))


def _corner_cell(extent: Extent) -> Array:
    """Its row and column in the world. Windows have their corners on whole or half cells, so it rounds in between."""
    return np.array([math.floor(place_m / extent.resolution_m + 0.25) for place_m in extent.origin_m[::-1]])


def _stand_ins(extent: Extent) -> Array:
    """For each cell, the one whose answer it takes: itself or a neighbour.

    They lie a knight's move apart, fixed in the world. A square lattice would keep step with the scan's own points,
    and could miss a narrow gap along all its length.
    """
    rows, columns = np.ogrid[: extent.rows, : extent.columns]
    first_row, first_column = _corner_cell(extent) % 5
    phases = (2 * (rows + first_row) + columns + first_column) % 5
    up, right = (np.take(steps, phases) for steps in ([0, 0, -1, 1, 0], [0, -1, 0, 0, 1]))
    return np.ravel(np.ravel_multi_index((rows + up, columns + right), phases.shape, mode="clip"))


def _needs_own_answer(fits: Array, neighbours: Array) -> Array:
    """At some heading, the neighbour meets an obstacle, or the way is too narrow for the blur to even errors out."""
    roomy = fits
    for combine in (np.bitwise_and, np.bitwise_or):  # an opening by three cells
        padded = np.pad(roomy, 1)
        across = combine(combine(padded[:, :-2], padded[:, 1:-1]), padded[:, 2:])
        roomy = combine(combine(across[:-2], across[1:-1]), across[2:])
    return np.asarray(fits.ravel() & ~(fits.take(neighbours) & roomy.ravel()) > 0)


def _moved(values: Array, shift: Array, shape: tuple[int, ...], missing: float) -> Array:
    """What a window of `shape` holds, if it begins `shift` rows and columns into `values`."""
    result = np.full(shape, missing, values.dtype)
    (top, left), (row, column) = np.maximum(-shift, 0), np.maximum(shift, 0)
    target, source = result[top:, left:], values[row:, column:]
    rows, columns = np.minimum(target.shape, source.shape)
    target[:rows, :columns] = source[:rows, :columns]
    return result
