"""The cheapest polyline between two points: A* over the corners of the obstacles and the cells of a sight map.

Corners find a doorway however large the world is around it, which no affordable grid does.
"""

import itertools
import math

import numpy as np

from epinav.core.geometry import Array
from epinav.jit import jit
from epinav.planning.route.obstacles import Obstacles, is_surely_clear, nearest_approach
from epinav.planning.route.sight import SightMap

_LAZY_SEARCHES, _MOST_CORNERS = 16, 3000
_STAND_OFF_M = 2e-3
"""Corners stand this much farther out than the gap, so that the edges between them keep it."""
_CELL_REACH = 2.3
"""A cell is joined to those within this many spacings."""
_BEND_SHARE = 0.02
"""What a bend costs, as a share of the distance between the ends."""
_SIGNS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])


class Roadmap:
    """`gaps_m` is the gap to keep from each obstacle. An edge from an end that is nearer may come as near.

    A box joins the search only once a path has run into it, and most never do.
    """

    def __init__(self, obstacles: Obstacles, gaps_m: Array, ends_m: Array) -> None:
        self._obstacles, self._ends_m, self._is_known = obstacles, ends_m, obstacles.is_wall.copy()
        first_m, last_m = np.minimum(gaps_m, obstacles.gaps_m(ends_m) - 1e-6)
        # For an edge that joins both ends, only the last, only the first, and neither.
        self._gaps_m = np.array([np.minimum(first_m, last_m), last_m, first_m, gaps_m])
        self._corners_m = np.empty((0, 3))

    def search(self, sight: SightMap | None = None, aversion: float = 0.0) -> Array | None:
        """Points from the first end to the second, if there is a way. A metre costs 1 + aversion * blindness."""
        for attempt in itertools.count(1):
            path_m = self._search(self._corners_m, None if sight is None else sight.cells_m, sight, aversion)
            if path_m is not None and sight is not None:
                path_m = self._search(path_m[1:-1], None, sight, aversion)  # shortcuts between the cells
            if path_m is None or not (is_hit := self._hit_by(path_m)).any():
                break
            self._is_known |= is_hit | (attempt >= _LAZY_SEARCHES)
            rows, gaps_m = self._known()
            corners_m = _corners_m(rows, self._obstacles.is_wall[self._is_known], gaps_m[-1], self._ends_m)
            self._corners_m = corners_m[_are_clear(corners_m, rows, gaps_m)][:_MOST_CORNERS]
        return path_m

    def _known(self) -> tuple[Array, Array]:
        return self._obstacles.rows[self._is_known], np.ascontiguousarray(self._gaps_m[:, self._is_known])

    def _hit_by(self, path_m: Array) -> Array:
        edges = np.arange(len(path_m) - 1)
        wanted_m = self._gaps_m[(edges > 0) + 2 * (edges < edges[-1])]
        return np.asarray((self._obstacles.gaps_m(path_m[:-1], path_m[1:]) < wanted_m).any(0) & ~self._is_known)

    def _search(self, corners_m: Array, cells_m: Array | None, sight: SightMap | None, aversion: float) -> Array | None:
        rows, gaps_m = self._known()
        nodes_m = np.concatenate([self._ends_m, corners_m])
        # Every bend takes pieces of curve. Cells need theirs, and lose the needless ones in the shortcuts.
        bend_m = _BEND_SHARE * float(np.linalg.norm(nodes_m[1] - nodes_m[0])) + 1e-3
        if cells_m is not None:
            nodes_m, bend_m = np.concatenate([nodes_m, cells_m[_are_clear(cells_m, rows, gaps_m)]]), 1e-3
        prices = np.ones((1, 1, 1)) if sight is None else 1 + aversion * sight.blindness
        places = np.zeros_like(nodes_m) if sight is None else sight.places(nodes_m)
        parents = _a_star(nodes_m, places, 2 + len(corners_m), prices, bend_m, rows, gaps_m)
        order = [1]
        while order[-1] > 0:
            order.append(int(parents[order[-1]]))
        return nodes_m[order[::-1]] if order[-1] == 0 else None


def _corners_m(rows: Array, is_wall: Array, gaps_m: Array, ends_m: Array) -> Array:
    """Points on the edges of the boxes grown by their gaps, wherever a short path or a narrow way may need one.

    Those nearest the straight way come first.
    """
    solid = np.flatnonzero(~is_wall)
    half_m = rows[:, 3:6] + (rows[:, 8] + gaps_m + _STAND_OFF_M)[:, None]
    (x, y), cos, sin = np.moveaxis(half_m[:, None, :2] * _SIGNS, 2, 0), rows[:, 6:7], rows[:, 7:8]
    outlines_m = rows[:, None, :2] + np.stack([cos * x - sin * y, sin * x + cos * y], axis=2)
    spans_m = rows[:, 2:3] + half_m[:, 2:] * (-1, 1)

    # Upright edges: level with each end, and with the top and bottom of every box that may touch this one.
    low_m, high_m = outlines_m.min(1), outlines_m.max(1)
    touches = ((low_m[solid, None] <= high_m) & (high_m[solid, None] >= low_m)).all(2)
    heights_m = np.append(spans_m, [*ends_m[:, 2], ends_m[:, 2].mean()])
    is_wanted = np.concatenate([touches.repeat(2, axis=1), np.ones((len(solid), 3), bool)], axis=1)
    box, height = np.nonzero(is_wanted & (heights_m >= spans_m[solid, :1]) & (heights_m <= spans_m[solid, 1:]))
    points_m = [np.column_stack([outlines_m[solid[box], corner], heights_m[height]]) for corner in range(4)]

    # Level edges: at their middles, and where they cross another box's outline or the straight way.
    starts_m, steps_m = outlines_m.reshape(-1, 2), (np.roll(outlines_m, -1, axis=1) - outlines_m).reshape(-1, 2)
    own = np.flatnonzero(~is_wall.repeat(4))
    lines = np.vstack([starts_m, ends_m[0, :2]]), np.vstack([steps_m, ends_m[1, :2] - ends_m[0, :2]])
    edges, shares = _crossings(starts_m[own], steps_m[own], *lines)
    edges, shares = np.append(own[edges], own), np.append(shares, np.full(len(own), 0.5))
    places_m = starts_m[edges] + shares[:, None] * steps_m[edges]
    points_m += [np.column_stack([places_m, spans_m[edges // 4, side]]) for side in (0, 1)]

    sorted_m = (every_m := np.concatenate(points_m).round(4))[np.lexsort(every_m.T[::-1])]
    unique_m = sorted_m[np.diff(sorted_m, axis=0, prepend=np.nan).any(1)]  # np.unique takes four times as long
    detours_m = np.linalg.norm(unique_m[:, None] - ends_m, axis=2).sum(1)
    return np.asarray(unique_m[np.argsort(detours_m, kind="stable")])


def _crossings(starts_m: Array, steps_m: Array, other_starts_m: Array, other_steps_m: Array) -> tuple[Array, Array]:
    """Which of the first segments cross one of the others, and at what share of their length."""

    def cross(a: Array, b: Array) -> Array:
        return np.asarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])

    between_m, area_m2 = other_starts_m - starts_m[:, None], cross(steps_m[:, None], other_steps_m)
    shares, other_shares = cross(between_m, other_steps_m) / area_m2, cross(between_m, steps_m[:, None]) / area_m2
    edges, others = np.nonzero((np.abs(shares - 0.5) < 0.4999) & (np.abs(other_shares - 0.5) <= 0.5))
    return edges, shares[edges, others]


@jit
def _a_star(
    nodes_m: Array, places: Array, first_cell: int, prices: Array, bend_m: float, rows: Array, gaps_m: Array
) -> Array:
    """Each node's parent on the way from node 0 to node 1, or -1. An edge is checked only if it would be used."""
    count = len(nodes_m)
    parents, costs, to_go = np.full(count, -1), np.full(count, np.inf), np.empty(count)
    for node in range(count):
        to_go[node] = _length(nodes_m, node, 1)
    ranks, costs[0], blocker = np.full(count, np.inf), 0.0, 0
    ranks[0] = 0.0
    while True:
        here = int(np.argmin(ranks))
        if here == 1 or ranks[here] == np.inf:
            return parents
        ranks[here] = np.inf
        for there in range(1, count):
            if costs[there] <= costs[here]:
                continue
            if min(here, there) >= first_cell and _length(places, here, there) > _CELL_REACH:
                continue
            length_m, worth = _length(nodes_m, here, there), min(costs[there], costs[1] - to_go[there]) - 1e-9
            if costs[here] + bend_m + length_m >= worth:
                continue
            cost = costs[here] + bend_m + length_m * _mean_price(prices, places, here, there)
            if cost < worth:
                found = _blocker(nodes_m[here], nodes_m[there], rows, gaps_m[(here != 0) + 2 * (there != 1)], blocker)
                if found < 0:
                    parents[there], costs[there], ranks[there] = here, cost, cost + to_go[there]
                else:
                    blocker = found


@jit
def _length(points: Array, i: int, j: int) -> float:
    x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
    return math.sqrt(x * x + y * y + z * z)


@jit
def _mean_price(prices: Array, places: Array, i: int, j: int) -> float:
    samples, total = int(1.5 * _length(places, i, j)) + 1, 0.0
    for sample in range(samples):
        share = (sample + 0.5) / samples
        x = int(places[i, 0] + share * (places[j, 0] - places[i, 0]) + 0.5)
        y = int(places[i, 1] + share * (places[j, 1] - places[i, 1]) + 0.5)
        z = int(places[i, 2] + share * (places[j, 2] - places[i, 2]) + 0.5)
        total += prices[x, y, z]
    return total / samples


@jit
def _are_clear(points_m: Array, rows: Array, gaps_m: Array) -> Array:
    are_clear = np.empty(len(points_m), np.bool_)
    for index in range(len(points_m)):
        are_clear[index] = _blocker(points_m[index], points_m[index], rows, gaps_m[-1], 0) < 0
    return are_clear


@jit
def _blocker(start_m: Array, end_m: Array, rows: Array, gaps_m: Array, likely: int) -> int:
    """An obstacle in the way of an edge, or -1. The one that blocked the edge before is the likeliest."""
    for offset in range(len(rows)):
        index = (likely + offset) % len(rows)
        row, gap_m = rows[index], gaps_m[index]
        if not is_surely_clear(start_m, end_m, row, gap_m) and nearest_approach(start_m, end_m, row)[0] < gap_m:
            return index
    return -1
