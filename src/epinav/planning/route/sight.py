"""Where the model sees well, and which way to face there, coarsely enough to search."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter

from epinav.core.geometry import Array, wrap_angle
from epinav.core.plan import PlanRequest
from epinav.models.folder import Model
from epinav.planning.flight_cost import RATE_SHARE
from epinav.planning.route.guess import Chain
from epinav.planning.scene import looked_at
from epinav.planning.step_model import STEP_SIZE, StepKernels

_HEADINGS = 8
_BLIND_RATIO = 10.0
"""An error this many times the best around is as bad as seeing nothing."""
_DETOUR_SHARE = 0.6
"""A map reaches this share of its leg's length beyond the ends."""
_TURN_S_PER_RAD = 0.05


@dataclass(frozen=True, eq=False)
class SightMap:
    """`blindness` is from 0 to 1, by x, y and z. Off the map it is that of the nearest cell."""

    lower_m: Array
    spacing_m: Array
    blindness: Array
    cells_m: Array

    def places(self, points_m: Array) -> Array:
        """Fractional indices of cells."""
        return np.asarray(np.clip((points_m - self.lower_m) / self.spacing_m, 0, np.array(self.blindness.shape) - 1))

    def worst_along(self, path_m: Array) -> float:
        shares = np.linspace(0, 1, 2 * max(self.blindness.shape))[:, None, None]
        places = self.places(path_m[:-1] + shares * np.diff(path_m, axis=0)).round().astype(int)
        return float(self.blindness[tuple(places.T)].max())


class Sight:
    """For one request, in level flight. Positions are relative to `origin_m`."""

    def __init__(
        self, model: Model, kernels: Callable[[int], StepKernels], request: PlanRequest, origin_m: Array
    ) -> None:
        self._model, self._kernels, self._request, self._origin_m = model, kernels, request, origin_m
        space = model.space
        self.turns = space.is_sight or "yaw" in space.axes
        self._climbs = space.is_sight or "z" in space.axes

    def map_around(self, ends_m: Array) -> SightMap:
        reach_m = _DETOUR_SHARE * float(np.linalg.norm(ends_m[1] - ends_m[0])) + 0.5
        reaches_m = reach_m * np.array([1, 1, 0.5])
        lower_m, upper_m = ends_m.min(0) - reaches_m, ends_m.max(0) + reaches_m
        if (bounds := self._request.bounds) is not None:
            centre_m, half_m = bounds.centre_m - self._origin_m, np.abs(bounds.R_world_box) @ bounds.half_size_m
            lower_m, upper_m = np.maximum(lower_m, centre_m - half_m), np.minimum(upper_m, centre_m + half_m)
        if self._request.floor_m is not None:
            lower_m[2] = max(lower_m[2], self._request.floor_m - self._origin_m[2])
        if "z" in self._model.space.axes:  # spend the few layers where the model may see
            domain, axis = self._model.domain, self._model.space.axes.index("z")
            grounds_m = np.array([landmark.position_m[2] for landmark in self._request.landmarks]) - self._origin_m[2]
            lower_m[2] = min(max(lower_m[2], grounds_m.min() + domain.lower[axis]), *ends_m[:, 2])
            upper_m[2] = max(min(upper_m[2], grounds_m.max() + domain.upper[axis]), *ends_m[:, 2])
        across = (28, 20, 12)[self.turns + self._climbs]
        shape = (across, across, 5 if self._climbs else 1)
        spacing_m = np.maximum(upper_m - lower_m, 1e-3) / shape
        lower_m = lower_m + spacing_m / 2
        # One layer is put level with the ends, so that flying on it takes no needless climb.
        level_m = ends_m[:, 2].mean()
        lower_m[2] = level_m - spacing_m[2] * np.clip(np.round((level_m - lower_m[2]) / spacing_m[2]), 0, shape[2] - 1)
        cells_m = lower_m + spacing_m * np.ascontiguousarray(np.indices(shape).reshape(3, -1).T)
        blindness = self._blindness(cells_m, _HEADINGS if self.turns else 1).min(1).reshape(shape)
        blurred = uniform_filter(blindness, (3, 3, 1), mode="nearest")  # a belief is no point, so keep off the edges
        return SightMap(lower_m, spacing_m, np.maximum(blindness, blurred), cells_m)

    def headings(self, chain: Chain, seeing_s: Array, is_free: Array) -> Array:
        """For each knot, the heading that sees best without much turning, by dynamic programming.

        Each is the chain's own plus a whole number of equal turns, which is none where it is not free.
        `seeing_s` is what it costs to be blind for each piece.
        """
        plain_rad = chain.knots[:, 9]
        if not self.turns:
            return plain_rad
        count = 2 * _HEADINGS
        offsets_rad = wrap_angle(2 * np.pi * np.arange(count) / count)
        costs_s = self._blindness(chain.knots[:, :3], count, plain_rad) * np.append(0, seeing_s)[:, None]
        costs_s[~is_free, 1:] = np.inf
        totals_s, best_before = costs_s[0], []
        for knot, duration_s in enumerate(chain.durations_s):
            turns_rad = np.abs(wrap_angle(offsets_rad[:, None] - offsets_rad + plain_rad[knot + 1] - plain_rad[knot]))
            late_s = np.maximum(turns_rad / (RATE_SHARE * self._request.vehicle.max_body_rate_radps[2]) - duration_s, 0)
            arrivals_s = totals_s + _TURN_S_PER_RAD * turns_rad + late_s / 2
            best_before.append(arrivals_s.argmin(1))
            totals_s = arrivals_s.min(1) + costs_s[knot + 1]
        choices = [int(totals_s.argmin())]
        for before in reversed(best_before):
            choices.append(int(before[choices[-1]]))
        return np.unwrap(plain_rad + offsets_rad[choices[::-1]])

    def _blindness(self, positions_m: Array, headings: int, first_rad: Array | None = None) -> Array:
        """Shape (positions, headings), for headings evenly round the circle."""
        model, steps = self._model, np.zeros((len(positions_m), headings, STEP_SIZE))
        steps[..., :3], steps[..., 9] = positions_m[:, None], 2 * np.pi * np.arange(headings) / headings
        steps[..., 9] += self._request.goals[0].yaw_rad if first_rad is None else first_rad[:, None]
        rows = steps.reshape(-1, STEP_SIZE)
        poses = looked_at(model, self._kernels(len(rows)), self._request, self._origin_m, rows)[1]
        blindness, seen = np.ones(len(rows)), np.flatnonzero(model.field.outside(poses) < 1)
        if len(seen):
            factors = model.field.factor(poses[seen])
            covariances = factors @ factors.swapaxes(1, 2)
            errors = model.space.position_sd_m(poses[seen], covariances)
            errors = np.linalg.norm(factors, axis=(1, 2)) if model.space.is_angle.all() else errors
            blindness[seen] = np.clip(np.log(errors / np.percentile(errors, 5)) / np.log(_BLIND_RATIO), 0, 1)
        return blindness.reshape(-1, headings)
