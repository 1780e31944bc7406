"""The gaps that a route's predicted covariance calls for, and whether it keeps them."""

from typing import NamedTuple

import numpy as np

from epinav.core.geometry import Array
from epinav.core.plan import PlanRequest
from epinav.planning.problem import CLEARANCE_SDS, TRACKING_MARGIN_M, Problem
from epinav.planning.route.guess import Chain
from epinav.planning.route.obstacles import GROUND, Obstacles

_USUAL_SD_M = 0.03
_ASKED_SHARE = 1.12
"""A penalty always gives way a little, so it asks for more than is needed."""
_MOST_ROOM_M, _MOST_ROOM_SHARE = 2.0, 0.05
"""A covariance that nothing checks grows without end. A plan seeks room for the start's, and this much more."""
_ON_THE_GROUND_M = 0.5


class Shortfall(NamedTuple):
    """`wanted_m` is the widest gap that is called for and not kept from each obstacle, or zero."""

    detail: str
    wanted_m: Array
    is_slight: bool


class Margins:
    def __init__(self, problem: Problem, obstacles: Obstacles, is_height_measured: bool) -> None:
        request = self._request = problem.request
        self._obstacles, self._origin_m, self._is_height_measured = obstacles, problem.origin_m, is_height_measured
        self._exact_m = request.vehicle.radius_m + TRACKING_MARGIN_M
        self.usual_m = np.full(len(obstacles), self._exact_m + CLEARANCE_SDS * _USUAL_SD_M)
        # Taking off and landing are not tight.
        stops_m = np.array([problem.origin_m, *(goal.position_m for goal in request.goals)]) - problem.origin_m
        self._to_stops_m = obstacles.gaps_m(stops_m)
        lowest_m = self._to_stops_m.min(0)
        self._is_ground = np.isin(obstacles.names, GROUND) & (lowest_m < self._exact_m + _ON_THE_GROUND_M)
        length_m = np.linalg.norm(np.diff(stops_m, axis=0), axis=1).sum()
        start_m = CLEARANCE_SDS * request.belief.covariance.diagonal()[:3].max() ** 0.5
        self._most_m = float(self._exact_m + start_m + _MOST_ROOM_M + _MOST_ROOM_SHARE * length_m)

    def sought_m(self, chain: Chain, covariances: Array) -> Array:
        """For each piece and obstacle, given the covariance at each belief step. Braking keeps the last."""
        by_piece = covariances.reshape(chain.arrivals(len(self._request.goals))[-1], -1, 3, 3)
        widest = by_piece[np.arange(len(by_piece)), by_piece[..., :2, :2].trace(axis1=2, axis2=3).argmax(1)]
        widest = widest[np.minimum(np.arange(len(chain.legs)), len(widest) - 1)]
        if not self._is_height_measured:  # no room would be enough
            widest[:, 2], widest[:, :, 2], widest[:, 2, 2] = 0, 0, self._request.belief.covariance[2, 2]
        normals = self._obstacles.gaps_and_normals(chain.knots[:-1, :3], chain.knots[1:, :3])[1]
        return np.asarray(_ASKED_SHARE * np.minimum(self._wanted_m(normals, widest), self._most_m))

    def shortfall(self, path_m: Array, covariances: Array) -> Shortfall | None:
        """`covariances` are at each point of the path, which is relative to the origin."""
        gaps_m, normals = self._obstacles.gaps_and_normals(path_m[:-1], path_m[1:])
        wanted_m = self._wanted_m(normals, covariances[1:]) * ~self._is_ground
        is_short = (gaps_m < wanted_m) & ~self._is_ground
        if not is_short.any():
            return None
        row, index = np.unravel_index(np.where(is_short, wanted_m - gaps_m, 0).argmax(), gaps_m.shape)
        x, y, z = path_m[row] + self._origin_m
        detail = (
            f"{self._obstacles.names[index]} is cleared by {gaps_m[row, index]:.2f} m at ({x:.1f}, {y:.1f}, {z:.1f}); "
            f"its uncertainty calls for {wanted_m[row, index]:.2f} m"
        )
        if not self._is_height_measured and abs(normals[row, index, 2]) > 0.5:
            detail += "; nothing measures height, so set sensing.height_hz if there is an altimeter"
        return Shortfall(detail, (wanted_m * is_short).max(0), gaps_m[row, index] > 0.7 * wanted_m[row, index])

    def wider_m(self, shortfall: Shortfall) -> Array | None:
        """The gaps for another search, unless no other way could keep them."""
        wanted_m = shortfall.wanted_m * ~self._obstacles.is_wall
        if not wanted_m.any() or wanted_m.max() > self._most_m or (self._to_stops_m[1:] < wanted_m).any():
            return None
        return np.asarray(np.maximum(self.usual_m, _ASKED_SHARE * wanted_m))

    def _wanted_m(self, normals: Array, covariances: Array) -> Array:
        variances = np.einsum("poi,poi->po", normals @ covariances, normals)
        return np.asarray(self._exact_m + CLEARANCE_SDS * np.sqrt(np.maximum(variances, 0)))


def measured_axes(request: PlanRequest, pose_axes: tuple[str, ...]) -> Array:
    """Projects onto the directions of position that the camera or fixes measure. No path helps the others."""
    is_seen = [axis in pose_axes for axis in "xyz"]
    if request.sensing.fix_hz or not request.landmarks or not any(is_seen):
        return np.eye(3)
    R = request.landmarks[0].R_world_landmark
    return np.asarray(R @ np.diag(np.array(is_seen, float)) @ R.T)
