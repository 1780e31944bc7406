"""Nav2's costs for a window that moves with the robot, many times a second.

Obstacles and voids are worked out afresh for every cell of every map. The foothold model is most of the work, so it
runs only where the robot could stand, and only where the ground in its view has changed.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from epinav.core.elevation import check_elevation
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid
from epinav.core.legged import HEADINGS_RAD, CostSettings
from epinav.core.occupancy import Occupancy
from epinav.terrain import costs, shape_layers, sweep, thinning
from epinav.terrain.costmap import reach_cells, with_nan
from epinav.terrain.model import FootholdModel


class _Kept(NamedTuple):
    """The last map. `places` says where in `answers` each cell of `padded_m` is, or -1."""

    extent: Extent
    padded_m: Array
    places: Array
    answers: Array


class MovingCostmap:
    """Belongs to one thread. Each answer depends on that map alone: earlier maps only save work.

    Args:
        every_cell: Without it, a moving map is always `CostSettings.quick`.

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
        barred, resolution_m, manifest = layers["barred"], extent.resolution_m, self._model.manifest
        stand_ins = thinning.stand_ins(thinning.corner_cell(extent), barred, resolution_m, self._every_cell)
        cells, places = thinning.distinct(stand_ins, wanted=np.asarray(~barred.all(0)))
        uncertainty_m, scatter_m = self._answers(extent, filled_m, cells)[:, None]
        in_view = shape_layers.obstacle_in_view(layers, resolution_m).reshape(len(HEADINGS_RAD), -1)[:, cells]
        uncertainty = uncertainty_m / np.float32(manifest.threshold_m)
        return costs.learned(uncertainty, scatter_m, in_view, manifest.calm_scatter_m).take(places, axis=-1)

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
        new_cells, commands = cells[is_new], np.array(self._settings.commands)
        answers[..., is_new] = sweep.sweep(members, padded_m, reach, new_cells, extent.resolution_m, commands)[:, 0]
        places = np.full(padded_m.shape, -1, np.int32)
        places[rows, columns] = np.arange(len(cells))
        self._kept, self.cells_computed = _Kept(extent, padded_m, places, answers), len(new_cells)
        return answers

    def _earlier_places(self, extent: Extent, padded_m: Array, reach: int) -> Array:
        """For each cell, where the kept answers hold one that is still right, or -1."""
        if self._kept is None or self._kept.extent.resolution_m != extent.resolution_m:
            return np.full(padded_m.shape, -1)
        old_extent, old_m, places, _ = self._kept
        shift = thinning.corner_cell(extent) - thinning.corner_cell(old_extent)
        changed = _moved(old_m, shift, padded_m.shape, np.nan) != padded_m
        return np.where(ndimage.maximum_filter(changed, 2 * reach + 1), -1, _moved(places, shift, padded_m.shape, -1))


def _moved(values: Array, shift: Array, shape: tuple[int, ...], missing: float) -> Array:
    """What a window of `shape` holds, if it begins `shift` rows and columns into `values`."""
    result = np.full(shape, missing, values.dtype)
    (top, left), (row, column) = np.maximum(-shift, 0), np.maximum(shift, 0)
    target, source = result[top:, left:], values[row:, column:]
    rows, columns = np.minimum(target.shape, source.shape)
    target[:rows, :columns] = source[:rows, :columns]
    return result
