"""An elevation map and its cost layers, kept up to date as patches arrive."""

from collections.abc import Callable

import numpy as np

from epinav.core.elevation import check_elevation, window_of
from epinav.core.geometry import Array
from epinav.core.grid import Grid
from epinav.core.legged import HEADINGS_RAD, CostSettings, Layers, LeggedRobot
from epinav.terrain import costs, shape_layers, sweep, thinning
from epinav.terrain.model import FootholdModel

Window = tuple[slice, slice]
_CELLS_PER_BAND = 250_000
"""A large map is done in bands of rows, which bounds the memory beyond the layers themselves."""


class Costmap:
    """Belongs to one thread. `layers` is changed in place by `patch`.

    Args:
        on_progress: Called with the share done as a large map goes on. It may raise, to give up.

    Example:
        >>> layers = Costmap(elevation, CostSettings(commands=((0.5, 0, 0),))).layers
    """

    def __init__(
        self,
        elevation: Grid,
        settings: CostSettings | None = None,
        model: FootholdModel | None = None,
        on_progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        check_elevation(elevation)
        self.settings, self.model = settings or CostSettings(), model or FootholdModel()
        extent, shape = elevation.extent, elevation.values.shape
        self.elevation, self._filled_m = Grid(extent, with_nan(elevation.values)), np.zeros(shape, np.float32)
        # A cell's layers depend on heights within `_reach`, and its cost on layers within `_spread`.
        self._spread = costs.reach_cells(extent.resolution_m) + thinning.REACH_CELLS
        self._reach = reach_cells(self.model, extent.resolution_m, self.settings.robot)
        volumes = (np.zeros((len(self.settings.commands), len(HEADINGS_RAD), *shape), np.float32) for _ in range(3))
        planes = (np.zeros(shape, kind) for kind in [np.float32] * 4 + [bool] * 3)
        self.layers = Layers(extent, *volumes, *planes)
        everything = slice(0, extent.rows), slice(0, extent.columns)
        self._refill(everything)
        self._compute(everything, on_progress)

    @property
    def kept_bytes(self) -> int:
        return sum(values.nbytes for values in (*self.layers.arrays.values(), self.elevation.values, self._filled_m))

    def patch(self, patch: Grid) -> int:
        """Replace the heights under a patch whose cells line up with the map's. Returns how many cells were redone."""
        window, heights_m = window_of(self.elevation.extent, patch), with_nan(patch.values)
        old_m = self.elevation.values[window]
        changed = _bounds(~((old_m == heights_m) | (np.isnan(old_m) & np.isnan(heights_m))), window)
        if changed is None:
            return 0
        old_m[:] = heights_m
        redone = self._grown(self._refill(changed), self._reach + self._spread)
        self._compute(redone, lambda _: None)
        return int(self._filled_m[redone].size)

    def _refill(self, changed: Window) -> Window:
        """Returns the bounds of `changed` and of the unknown cells whose filling changed with it."""
        affected, context = (self._grown(changed, times * self._reach) for times in (1, 2))
        filled_m = shape_layers.filled_within(self.elevation.values[context], self._reach)[_inside(affected, context)]
        differs = filled_m != self._filled_m[affected]
        differs[_inside(changed, affected)] = True
        self._filled_m[affected] = filled_m
        return _bounds(differs, affected) or changed

    def _compute(self, window: Window, on_progress: Callable[[float], None]) -> None:
        rows, columns = window
        band = max(_CELLS_PER_BAND // (columns.stop - columns.start), 4 * self._reach)
        for start in range(rows.start, rows.stop, band):
            on_progress((start - rows.start) / (rows.stop - rows.start))
            part = slice(start, min(start + band, rows.stop)), columns
            wider = self._grown(part, self._spread)
            computed = self._layers_of(wider)
            for name, values in self.layers.arrays.items():
                if name in computed:
                    values[(..., *part)] = computed[name][(..., *_inside(part, wider))]

    def _layers_of(self, window: Window) -> dict[str, Array]:
        resolution_m, settings = self.elevation.extent.resolution_m, self.settings
        context = self._grown(window, self._reach)
        inner, observed = _inside(window, context), ~np.isnan(self.elevation.values[context])
        shapes = shape_layers.shape_layers(self._filled_m[context], observed, resolution_m, settings.robot)
        layers = {name: values[inner] for name, values in shapes.items()} | {"observed": observed[inner]}
        layers["barred"] = shape_layers.barred(shapes, resolution_m, settings.robot)[:, *inner]
        if settings.cost == "epistemic":
            in_view = shape_layers.obstacle_in_view(shapes, resolution_m)[:, *inner]
            layers |= self._model_layers(window, layers["barred"], in_view)
        return layers | {"cost": costs.combined(layers, settings, resolution_m)}

    def _model_layers(self, window: Window, barred: Array, obstacle_in_view: Array) -> dict[str, Array]:
        extent, settings, manifest, reach = self.elevation.extent, self.settings, self.model.manifest, self._reach
        corner = thinning.corner_cell(extent) + [side.start for side in window]
        cells, places = thinning.distinct(thinning.stand_ins(corner, barred, extent.resolution_m, not settings.quick))
        context = self._grown(window, reach)
        margins = [(reach - a.start + b.start, reach + a.stop - b.stop) for a, b in zip(window, context, strict=True)]
        heights_m, commands = np.pad(self._filled_m[context], margins, mode="edge"), np.array(settings.commands)
        said_m, scatter_m = sweep.sweep(
            self.model.ensemble.members, heights_m, reach, cells, extent.resolution_m, commands
        )
        uncertainty, in_view = said_m / np.float32(manifest.threshold_m), obstacle_in_view.reshape(len(barred), -1)
        learned = costs.learned(uncertainty, scatter_m, in_view[:, cells], manifest.calm_scatter_m)
        at_cells = {"uncertainty": uncertainty, "scatter_m": scatter_m, "learned": learned}
        return {name: values.take(places, axis=-1) for name, values in at_cells.items()}

    def _grown(self, window: Window, cells: int) -> Window:
        extent, (rows, columns) = self.elevation.extent, window
        return (
            slice(max(rows.start - cells, 0), min(rows.stop + cells, extent.rows)),
            slice(max(columns.start - cells, 0), min(columns.stop + cells, extent.columns)),
        )


def reach_cells(model: FootholdModel, resolution_m: float, robot: LeggedRobot) -> int:
    """How far from a cell its scans and layers take heights."""
    return max(sweep.reach_cells(model.ensemble.members, resolution_m), shape_layers.reach_cells(resolution_m, robot))


def with_nan(heights_m: Array) -> Array:
    """A copy. Infinity is how ray casters say that they missed."""
    return np.where(np.isfinite(heights_m), heights_m, np.nan).astype(np.float32)


def _inside(window: Window, outer: Window) -> Window:
    rows, columns = (slice(a.start - b.start, a.stop - b.start) for a, b in zip(window, outer, strict=True))
    return rows, columns


def _bounds(mask: Array, window: Window) -> Window | None:
    """Of the true cells of a mask that covers the window."""
    if not mask.any():
        return None
    found = (np.flatnonzero(mask.any(axis)) + part.start for axis, part in zip((1, 0), window, strict=True))
    rows, columns = (slice(int(indices[0]), int(indices[-1]) + 1) for indices in found)
    return rows, columns
