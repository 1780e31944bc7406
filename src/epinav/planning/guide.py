"""The cost to go from anywhere on a costmap, at any heading. It is what leads MPPI out of dead ends."""

import heapq
import math
from typing import TypeVar

import numpy as np
from scipy.ndimage import distance_transform_edt

from epinav.core.checks import require_finite
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.legged import HEADINGS_RAD, Journey
from epinav.jit import jit

Cost = TypeVar("Cost", float, Array)
ARRIVED_M = 0.15
_SPACING_M, _ESCAPE_S_PER_M, _NEAR_FREE_M = 0.1, 20.0, 0.35
_MOVES = np.round([np.sin(HEADINGS_RAD), np.cos(HEADINGS_RAD)]).T.astype(np.int64)


def seconds_per_second(cost: Cost, speed_share: float) -> Cost:
    """What a second counts as, at a share of full speed. Half the risk comes by the metre, and half by the second."""
    return 1 + cost * (1 + abs(speed_share)) / 2


class Guide:
    """Dijkstra's search backwards from the goal, over nodes about 0.1 m apart with eight headings each.

    Attributes:
        to_go_s: Shape (headings, rows, columns), finite everywhere. A node that is barred or cut off has the
            value of the nearest one that is not, and a charge for getting there.
        origin_m, spacing_m: Of the nodes.

    Raises:
        InputError: The goal is off the map, or the robot cannot stand there.
    """

    def __init__(self, journey: Journey) -> None:
        extent, robot = journey.extent, journey.robot
        self._extent, self._goal_m = extent, journey.goal_m
        require_finite("the goal", journey.goal_m, (2,))
        self._require_on_map("goal", journey.goal_m)
        stride = max(int(_SPACING_M / extent.resolution_m + 1e-6), 1)
        self.spacing_m, self.origin_m = stride * extent.resolution_m, extent.centres_m(np.zeros(1, int))[0]
        slow, fast = (seconds_per_second(journey.cost[g, :, ::stride, ::stride], s) for g, s in enumerate((0.5, 1.0)))
        per_move_s = np.minimum(2 * slow, fast) * (self.spacing_m / robot.max_speed_mps)
        per_turn_s = slow * (0.5 * HEADINGS_RAD[1] / robot.max_yaw_rate_radps)  # half: it turns as it walks
        self._free = np.isfinite(per_move_s)
        at_goal = self._free & (self._distances_m(journey.goal_m) <= max(ARRIVED_M, self.spacing_m))
        if not at_goal.any():
            raise InputError(f"the goal {_point(journey.goal_m)} is {_BARRED}")
        exact_s = _search(per_move_s.astype(np.float32), per_turn_s.astype(np.float32), np.flatnonzero(at_goal))
        self._reachable = np.isfinite(exact_s)
        escapes = distance_transform_edt(
            ~self._reachable, (0.5 * self.spacing_m, *[self.spacing_m] * 2), return_indices=True
        )
        self.to_go_s = (exact_s[tuple(escapes[1])] + _ESCAPE_S_PER_M * escapes[0]).astype(np.float32)

    def require_route(self, pose: Array) -> None:
        """A robot that has strayed a little onto barred ground still has one."""
        require_finite("the pose", pose, (3,))
        self._require_on_map("robot", pose[:2])
        near = self._distances_m(pose[:2]) <= _NEAR_FREE_M
        if self._reachable[:, near].any():
            return
        if not self._free[:, near].any():
            raise InputError(f"the robot at {_point(pose)} is {_BARRED}")
        hemmed = "goal" if 2 * self._reachable.sum() < self._free.sum() else "robot"
        raise InputError(
            f"no route from {_point(pose)} to the goal {_point(self._goal_m)}: the {hemmed} is walled in "
            "by steps or slopes past the robot's limits, or by unknown ground"
        )

    def _distances_m(self, point_m: Array) -> Array:
        y_m, x_m = (np.arange(size) * self.spacing_m for size in self._free.shape[1:])
        return np.asarray(np.hypot(x_m + self.origin_m[0] - point_m[0], y_m[:, None] + self.origin_m[1] - point_m[1]))

    def _require_on_map(self, what: str, point_m: Array) -> None:
        x0, x1, y0, y1 = self._extent.bounds_m
        if not (x0 <= point_m[0] < x1 and y0 <= point_m[1] < y1):
            raise InputError(
                f"the {what} {_point(point_m)} is off the map, "
                f"which spans x {x0:.6g} to {x1:.6g} and y {y0:.6g} to {y1:.6g}"
            )


_BARRED = "on or too near an obstacle, unknown ground or the map's edge"


def _point(point_m: Array) -> str:
    return f"({point_m[0]:.2f}, {point_m[1]:.2f})"


@jit
def _search(per_move_s: Array, per_turn_s: Array, goals: Array) -> Array:
    headings, rows, columns = per_move_s.shape
    to_go_s = np.full((headings, rows, columns), np.inf)
    queue = [(0.0, node) for node in goals]
    to_go_s.ravel()[goals] = 0.0
    while queue:
        here_s, node = heapq.heappop(queue)
        heading, row, column = node // (rows * columns), node // columns % rows, node % columns
        if here_s > to_go_s[heading, row, column]:
            continue
        for turn in (-1, 0, 1):  # the ways to arrive here: by turning on the spot, or by a move ahead
            h, r, c = (heading + turn) % headings, row, column
            if turn == 0:
                r, c = row - _MOVES[heading, 0], column - _MOVES[heading, 1]
            if not (0 <= r < rows and 0 <= c < columns):
                continue
            prices_s = per_turn_s if turn else per_move_s
            length = math.sqrt(2) if turn == 0 and heading % 2 else 1.0
            there_s = here_s + length * (prices_s[heading, row, column] + prices_s[h, r, c]) / 2
            if there_s < to_go_s[h, r, c]:
                to_go_s[h, r, c] = there_s
                heapq.heappush(queue, (there_s, (h * rows + r) * columns + c))
    return to_go_s
