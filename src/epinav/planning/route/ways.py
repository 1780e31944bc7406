"""The different ways through a request's goals that are worth a closer look."""

from collections.abc import Callable

import numpy as np

from epinav.core.geometry import Array, rotation_from_yaw
from epinav.planning.problem import Problem
from epinav.planning.route.cost import HARD_MARGIN_M
from epinav.planning.route.guess import Pace
from epinav.planning.route.obstacles import Obstacles
from epinav.planning.route.roadmap import Roadmap
from epinav.planning.route.sight import Sight

Way = list[Array]
"""A polyline for each goal, and one to brake along unless the last is a stop."""
_AVERSIONS = (1.0, 8.0)
_WORTH_A_DETOUR = 0.3
"""Of blindness, somewhere on the shortest way."""
_RUN_UP_M = 1.5


class Ways:
    """Each leg is searched between points a little past its start and before its goal, where momentum allows.

    Attributes:
        shortest: None if there is no way.
        blocked: The goal that there is no way to.
        is_squeezed: No way keeps the gaps that were asked for.
    """

    def __init__(self, problem: Problem, obstacles: Obstacles, pace: Pace, gaps_m: Array) -> None:
        """`gaps_m` are kept from each obstacle if any way does. Failing that, as little as the vehicle needs."""
        self._problem, self._obstacles, self._pace = problem, obstacles, pace
        self._least_m = obstacles.least_m + HARD_MARGIN_M
        self._legs: list[tuple[Array, Roadmap]] = []
        self.shortest: Way | None = None
        self.is_squeezed = False
        paths_m: list[Array] = []
        for points_m in self._leg_points_m():
            self.blocked = len(paths_m)
            for share in (1.0, 0.4, 0.0):
                roadmap = self._roadmap(self._least_m + share * (gaps_m - self._least_m), points_m[1:3])
                if (path_m := roadmap.search()) is not None:
                    break
                self.is_squeezed = True
            else:
                return
            self._legs.append((points_m, roadmap))
            paths_m.append(path_m)
        self._paths_m, self.shortest = paths_m, self._way(paths_m)

    def better_seen(self, sight: Sight, should_stop: Callable[[], bool]) -> list[Way]:
        """Ways that avoid blind spots a little, and at almost any price."""
        maps = [sight.map_around(points_m[1:3]) for points_m, _ in self._legs]
        found = [self._paths_m]
        for aversion in _AVERSIONS:
            paths_m = list(found[-1])
            for leg, ((_, roadmap), sight_map) in enumerate(zip(self._legs, maps, strict=True)):
                if sight_map.worst_along(paths_m[leg]) > _WORTH_A_DETOUR and not should_stop():
                    path_m = roadmap.search(sight_map, aversion)
                    paths_m[leg] = paths_m[leg] if path_m is None else path_m
            if not all(map(np.array_equal, paths_m, found[-1])):
                found.append(paths_m)
        return [self._way(paths_m) for paths_m in found[1:]]

    def _roadmap(self, gaps_m: Array, ends_m: Array) -> Roadmap:
        # No route is farther from a wall than its ends are, and asking for that could close the whole room.
        to_walls_m = np.maximum(self._obstacles.gaps_m(ends_m).min(0) - 5e-3, self._obstacles.least_m)
        return Roadmap(
            self._obstacles, np.where(self._obstacles.is_wall, np.minimum(gaps_m, to_walls_m), gaps_m), ends_m
        )

    def _leg_points_m(self) -> list[Array]:
        """For each leg: its start, the ends of its search, and its goal."""
        problem, legs = self._problem, []
        here_m, ahead_m = np.zeros(3), self._pace.braking_m(problem.anchors[3:6])
        for goal in problem.request.goals:
            goal_m = goal.position_m - problem.origin_m
            distance_m, ahead_size_m = np.linalg.norm(goal_m - here_m), np.linalg.norm(ahead_m)
            if ahead_m @ (goal_m - here_m) > 0.9 * distance_m * ahead_size_m:  # it need not brake to get there
                ahead_m = ahead_m * min(1.0, 0.4 * distance_m / ahead_size_m)
            through = rotation_from_yaw(goal.yaw_rad)[:, 0] * (goal.opening_m is not None and not goal.stop)
            behind_m = -through * min(_RUN_UP_M, max(0.4 * distance_m, 0.1))
            legs.append(np.array([here_m, self._towards(here_m, ahead_m), self._towards(goal_m, behind_m), goal_m]))
            here_m, ahead_m = goal_m, through * _RUN_UP_M
        return legs

    def _way(self, paths_m: list[Array]) -> Way:
        way = [np.vstack([ends[0], path, ends[3]]) for (ends, _), path in zip(self._legs, paths_m, strict=True)]
        if not self._problem.request.goals[-1].stop:
            steps_m = np.vstack([(1.0, 0.0, 0.0), np.diff(way[-1], axis=0)])
            last_m = steps_m[np.linalg.norm(steps_m, axis=1) > 1e-3][-1]
            along = last_m / np.linalg.norm(last_m)
            braking_m = self._pace.braking_m(0.6 * self._pace.speed_mps(along) * along)
            way.append(np.array([way[-1][-1], self._towards(way[-1][-1], braking_m)]))
        return way

    def _towards(self, from_m: Array, step_m: Array) -> Array:
        """As far along the step as is clear."""
        ends_m = from_m + np.append(0.85 ** np.arange(24), 0)[:, None] * step_m
        gaps_m = self._obstacles.gaps_m(np.tile(from_m, (len(ends_m), 1)), ends_m)
        return np.asarray(ends_m[(gaps_m >= np.minimum(self._least_m, gaps_m[-1])).all(1).argmax()])
