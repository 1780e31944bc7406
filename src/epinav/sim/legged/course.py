"""A course to cross: three bands of mixed ground between the start and the goal, each with one safe lane."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid
from epinav.sim.legged.terrains import KINDS, RESOLUTION_M, patch

_EXTENT = Extent((-1.0, -3.5), RESOLUTION_M, 140, 240)
_BAND_COLUMNS, _BAND_STARTS, _LANES = 36, (44, 102, 160), 4
_OBSTACLES = tuple(name for name in KINDS if name != "flat")


@dataclass(frozen=True, eq=False)
class Course:
    """`safe` marks the level ground and the safe lanes. It is for checking a benchmark, and no planner sees it."""

    ground: Grid
    safe: Array


def course(seed: int, kinds: Sequence[str] = _OBSTACLES) -> Course:
    """A lane is of any kind. One in each band is nearly the most that the trot crosses, and the others are risky."""
    rng, shape = np.random.default_rng(seed), (_EXTENT.rows, _EXTENT.columns)
    heights_m, safe = np.zeros(shape, np.float32), np.ones(shape, bool)
    for start in _BAND_STARTS:
        edges = np.linspace(0, _EXTENT.rows, _LANES + 1).astype(int)
        edges[1:-1] += rng.integers(-3, 4, _LANES - 1)
        safe_lane = rng.integers(_LANES)
        for lane in range(_LANES):
            name = kinds[int(rng.integers(len(kinds)))]
            kind, cells = KINDS[name], (slice(*edges[lane : lane + 2]), slice(start, start + _BAND_COLUMNS))
            size = kind.safe * rng.uniform(0.7, 1) if lane == safe_lane else rng.uniform(kind.risky, kind.hardest)
            heights_m[cells] = patch(name, size, edges[lane + 1] - edges[lane], _BAND_COLUMNS, rng)
            safe[cells] = lane == safe_lane
    return Course(Grid(_EXTENT, heights_m), safe)
