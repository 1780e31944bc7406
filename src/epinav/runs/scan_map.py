"""An elevation map built from height scans as they arrive."""

import numpy as np
from scipy.ndimage import binary_dilation, gaussian_filter

from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid
from epinav.core.scan import to_body, to_world

RESOLUTION_M = 0.05
_BESIDE_A_HIT, _SURE = 0.05, 0.01
"""Gaussian weights: of a cell between rays 0.1 m apart, and the least that a wider fill is trusted with."""


class Rays:
    """Where a scanner's rays fall. Isaac reports a miss with no place, so each ray's is kept from when it last hit."""

    def __init__(self) -> None:
        self._offsets_m = np.zeros((0, 2))

    def sort(self, pose: Array, hits_m: Array) -> tuple[Array, Array]:
        """The hits, shape (count, 3), and the x and y of the misses."""
        if len(hits_m) != len(self._offsets_m):
            self._offsets_m = np.full((len(hits_m), 2), np.nan)
        hit = np.isfinite(hits_m).all(1)
        self._offsets_m[hit] = to_body(pose, hits_m[hit, :2])
        missed_m = self._offsets_m[~hit]
        return hits_m[hit], to_world(pose, missed_m[np.isfinite(missed_m[:, 0])])


class ScanMap:
    """A cell's height is the mean of its hits. One where rays have only missed is a hole."""

    def __init__(self, around_m: Array, margin_m: float) -> None:
        low_m, high_m = around_m.min(0) - margin_m, around_m.max(0) + margin_m
        columns, rows = np.ceil((high_m - low_m) / RESOLUTION_M).astype(int).tolist()
        self.extent = Extent((float(low_m[0]), float(low_m[1])), RESOLUTION_M, rows, columns)
        self.extent.check()
        self._sums_m, self._hits, self._misses = np.zeros((3, rows, columns))

    @property
    def cells_seen(self) -> int:
        return int(np.count_nonzero(self._hits + self._misses))

    def add(self, hits_m: Array, misses_m: Array) -> None:
        cells, inside = self._cells(hits_m)
        np.add.at(self._sums_m.ravel(), cells, hits_m[inside, 2].astype(float))
        np.add.at(self._hits.ravel(), cells, 1.0)
        np.add.at(self._misses.ravel(), self._cells(misses_m)[0], 1.0)

    def elevation(self) -> Grid:
        """NaN in holes and where nothing was scanned. The gaps between rays are filled."""
        heights_m = np.where(self._hits > 0, self._sums_m / np.maximum(self._hits, 1), np.nan)
        heights_m = _spread(heights_m, 1.0, _BESIDE_A_HIT)
        return Grid(self.extent, np.where(self.holes(), np.nan, heights_m).astype(np.float32))

    def holes(self) -> Array:
        """A lone miss among hits is the scanner's, and no hole."""
        missed, hit = (self._misses > 0) & (self._hits == 0), self._hits > 0
        near_miss, near_hit = (gaussian_filter(cells.astype(np.float32), 1.0) for cells in (missed, hit))
        return np.asarray(binary_dilation(missed, np.ones((3, 3), bool)) & ~hit & (near_miss > near_hit))

    def _cells(self, points_m: Array) -> tuple[Array, Array]:
        extent = self.extent
        column, row = ((points_m[:, :2] - extent.origin_m) / RESOLUTION_M).T
        inside = (column >= 0) & (column < extent.columns) & (row >= 0) & (row < extent.rows)
        return row[inside].astype(int) * extent.columns + column[inside].astype(int), inside


def continued(heights_m: Array) -> Array:
    """With every unknown cell filled smoothly from the known ones, so that the edge of the known is no cliff."""
    for cells in (2.0, 6.0):
        heights_m = _spread(heights_m, cells, _SURE)
    return np.asarray(np.where(np.isnan(heights_m), np.nanmean(heights_m), heights_m), np.float32)


def _spread(heights_m: Array, sd_cells: float, least_weight: float) -> Array:
    known = np.isfinite(heights_m)
    weight, total_m = (gaussian_filter(each, sd_cells) for each in (1.0 * known, np.where(known, heights_m, 0.0)))
    return np.where(known | (weight < least_weight), heights_m, total_m / np.maximum(weight, least_weight))
