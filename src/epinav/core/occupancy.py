"""Costs on the scale of a ROS `OccupancyGrid`, and the speed mask that goes with them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from epinav.core.geometry import Array
from epinav.core.grid import Extent

UNKNOWN, LETHAL = -1, 100
_MOST_GRADED = 98
"""Recent Nav2 reads 99 as inside the robot's inscribed radius."""
_HALF_WAY_COST, _SLOWEST_PERCENT = 2.0, 50
_CRAWL_PERCENT = 1
"""The nearest that a mask comes to stopping a robot, since Nav2 takes 0 as no limit."""


@dataclass(frozen=True, eq=False)
class Occupancy:
    """Both arrays are int8, with shape (rows, columns).

    Attributes:
        values: `UNKNOWN`, `LETHAL`, or graded from 0. Only obstacles themselves are lethal, since Nav2 allows for
            the footprint itself.
        speed_percent: Of full speed.
    """

    extent: Extent
    values: Array
    speed_percent: Array

    @classmethod
    def of_costs(cls, extent: Extent, cost: Array, known: Array, obstacle: Array) -> Occupancy:
        severity = np.where(known, 1 - _HALF_WAY_COST / (cost + _HALF_WAY_COST), 1)
        graded = np.ceil(_MOST_GRADED * severity - 0.5).astype(np.int8)
        values = np.where(known, np.where(obstacle, np.int8(LETHAL), graded), np.int8(UNKNOWN))
        return cls(extent, values, np.round(100 - (100 - _SLOWEST_PERCENT) * severity).astype(np.int8))

    @classmethod
    def unknown(cls, extent: Extent) -> Occupancy:
        shape = extent.rows, extent.columns
        return cls(extent, np.full(shape, UNKNOWN, np.int8), np.full(shape, _CRAWL_PERCENT, np.int8))
