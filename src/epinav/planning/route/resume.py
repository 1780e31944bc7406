"""What remains of the plan being flown, as a chain. Starting from it keeps a robot to the way that it has chosen."""

import numpy as np

from epinav.core.geometry import heading_of
from epinav.planning.curve import KNOT_SIZE
from epinav.planning.curve_solver import ROWS_PER_PIECE
from epinav.planning.problem import Problem
from epinav.planning.route.guess import Chain, faces_its_yaw

_SAME = 1e-6
_SHORTEST_FIRST_S = 0.1


def resumed(problem: Problem) -> Chain | None:
    """None unless the previous plan is a route, as it was returned, from about here through the same goals."""
    previous, goals = problem.request.previous, problem.request.goals
    if previous is None or not problem.continues or (len(previous.stamps_s) - 1) % ROWS_PER_PIECE:
        return None
    headings_rad = np.unwrap(heading_of(previous.states[:, 6:]))
    headings_rad += problem.anchors[9] - np.interp(problem.start_s, previous.stamps_s, headings_rad)
    rows = np.column_stack([previous.states[:, :6], previous.accelerations_mps2, headings_rad, previous.stamps_s])
    ahead = rows[::ROWS_PER_PIECE][previous.stamps_s[::ROWS_PER_PIECE] > problem.start_s + _SHORTEST_FIRST_S]
    ahead[:, :3] -= problem.origin_m
    knots = np.vstack([np.append(problem.anchors, problem.start_s), ahead])
    knots[:, KNOT_SIZE] = np.log(np.append(1, np.diff(knots[:, KNOT_SIZE])))
    arrivals = [0]
    for goal in goals:
        is_there = np.abs(knots[:, :3] + problem.origin_m - goal.position_m).max(1) < _SAME
        is_there &= (np.abs(knots[:, 3:9]).max(1) < _SAME) == goal.stop
        is_there &= (np.cos(knots[:, 9] - goal.yaw_rad) > np.cos(0.02)) | (not faces_its_yaw(goal))
        is_there[: arrivals[-1] + 1] = False
        if not is_there.any():
            return None
        arrivals.append(int(is_there.argmax()))
        if faces_its_yaw(goal):
            knots[arrivals[-1], 9] -= np.sin(knots[arrivals[-1], 9] - goal.yaw_rad)  # what interpolation left
    knots = knots[: arrivals[-1] + 1] if goals[-1].stop else knots
    if np.abs(knots[-1, 3:9]).max() > _SAME:
        return None
    return Chain(knots, np.searchsorted(arrivals[1:], np.arange(len(knots) - 1), side="right"))
