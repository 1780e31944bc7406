"""Decide which landmark a sighting is of, and fuse it."""

import math
from functools import cache
from typing import Any

import numpy as np

from epinav.core.belief import Outcome, Sensor, Verdict
from epinav.core.geometry import Array
from epinav.core.pose_space import SIGHT_AXES, PoseSpace
from epinav.core.sensors import FrameQuality, Sighting
from epinav.dynamics.inertial import ERROR_SIZE, Propagator
from epinav.dynamics.kernel import Kernel, function_of, symbols
from epinav.dynamics.observation import View
from epinav.filtering.fusion import Trial, fuse, reject
from epinav.filtering.landmark_map import LandmarkMap
from epinav.filtering.noise_models import Noise, NoiseModel
from epinav.filtering.state import FilterState
from epinav.jit import jit
from epinav.models.folder import Model

_CLEAR_WIN = math.log(50)
"""A landmark must be this much likelier than any other that also passes the gate."""
_TAIL_NOISE = 8.0
"""Perception's errors have heavy tails, so a sighting that just fails the gate is fused as a much noisier one.
Rejecting it would let a few bad frames lock out the good ones that follow."""
_ROUGH_SD, _ROUGH_MARGIN = 0.25, 9.0
"""Landmarks that fit far worse than the best, at this sd in half-widths, never reach the noise model."""
_REACH, _CLOSE_REACHES = 0.8, 3.5
"""How far around a gate the network looks, in openings; and within how many such reaches another gate is close."""

_HANDOVER_S = 1.5
_SKYLINE_SD_RAD, _SKYLINE_KEPT = 0.012, 0.99
"""A network judges a gate's elevation partly by the horizon, and may take treetops for it. That error is the same at
every gate of a place, so it has a bias state of its own, of which this much is kept from one gate to the next."""


def bias_size(space: PoseSpace) -> int:
    """A state for each axis's drift, then on sight axes one for the skyline."""
    return space.size + space.is_sight


class SightingFuser:
    def __init__(self, model: Model, landmarks: LandmarkMap, noise: NoiseModel, propagator: Propagator) -> None:
        self._space, self._field, self._noise, self._propagator = model.space, model.field, noise, propagator
        self._drift_lengths = np.append(model.manifest.drift.length, [np.inf] * model.space.is_sight)
        self._kept_at_another = np.where(np.isinf(self._drift_lengths), _SKYLINE_KEPT, 0.0)
        self._by_bias = np.zeros((model.space.size, bias_size(model.space)))
        if model.space.is_sight:
            self._by_bias[SIGHT_AXES.index("view_elevation"), -1] = _SKYLINE_SD_RAD
        self._landmarks, self._places_m = landmarks, landmarks.mapped[:, :3]
        self._reach_m = _REACH * max(model.manifest.landmark_size_m or (0,))
        distances_m = np.linalg.norm(self._places_m[:, None] - self._places_m, axis=2)
        np.fill_diagonal(distances_m, np.inf)
        self._neighbours = [np.flatnonzero(row < _CLOSE_REACHES * self._reach_m).tolist() for row in distances_m]
        pose_only, with_jacobian = _functions(View.of(model.domain))
        self._expect_all = Kernel(pose_only, len(landmarks)) if landmarks else None
        self._expect = Kernel(with_jacobian)
        centre = self._field.centre  # a first call compiles, which must not happen in flight
        self._field.factor(centre[None])
        self._field.outside(centre[None])
        _decayed(np.eye(ERROR_SIZE + len(centre)), centre, centre)

    def __call__(self, state: FilterState, sighting: Sighting) -> tuple[FilterState, Outcome]:
        frozen = sighting.digest == state.digest
        state, best = state._replace(digest=sighting.digest), None
        if sighting.quality is not FrameQuality.USABLE:
            verdict = Verdict.BAD_FRAME
        elif frozen:
            verdict = Verdict.FROZEN
        else:
            best, verdict = self._associate(state, sighting)
        nis, innovation = (None, None) if best is None else (best.nis, best.innovation)
        if best is not None and verdict is Verdict.OUTLIER and (tail := best.in_the_tail(_TAIL_NOISE)).passes_gate:
            best, verdict = tail, Verdict.FUSED
        if best is not None and verdict is Verdict.FUSED and _may_be_a_blend(state, best):
            state, verdict = best.prior, Verdict.AMBIGUOUS
        if best is not None and verdict is Verdict.OUTLIER:
            state, verdict = reject(state, best)
            if verdict is Verdict.RECOVERED:
                best, second_verdict = self._associate(state, sighting)
                verdict = verdict if second_verdict is Verdict.FUSED else second_verdict
        if verdict is Verdict.NO_LANDMARK:
            state, verdict = self._out_of_range(state, sighting)
        if best is None:
            return state, Outcome(Sensor.CAMERA, sighting.stamp_s, sighting.sequence, verdict)
        is_blind = False
        if verdict is Verdict.FUSED:
            state, verdict, is_blind = self._fused(state, sighting, best)
        elif verdict.was_fused:
            state = fuse(best, self._propagator)
        details = nis, best.prior.bias_landmark, innovation, is_blind
        return state, Outcome(Sensor.CAMERA, sighting.stamp_s, sighting.sequence, verdict, *details)

    def _fused(self, state: FilterState, sighting: Sighting, best: Trial) -> tuple[FilterState, Verdict, bool]:
        """The state, the verdict, and whether the frame told nothing."""
        return fuse(best, self._propagator), Verdict.FUSED, False

    def _out_of_range(self, state: FilterState, sighting: Sighting) -> tuple[FilterState, Verdict]:
        return state, Verdict.NO_LANDMARK

    def _in_range(self, state: FilterState, expected: Array) -> Array:
        return np.flatnonzero(self._field.outside(expected) < 1)

    def _associate(self, state: FilterState, sighting: Sighting) -> tuple[Trial | None, Verdict]:
        if self._expect_all is None:
            return None, Verdict.NO_LANDMARK
        (expected,) = self._expect_all(state.mean[:10], self._landmarks.rows(state.extras))
        expected = expected.reshape(-1, self._space.size)  # a kernel drops an axis of length one
        if not len(in_range := self._in_range(state, expected)):
            return None, Verdict.NO_LANDMARK
        likely = self._likely(state, sighting, expected, in_range)
        if any(self._is_crowded(landmark, state.mean[:3]) for landmark in likely):
            return None, Verdict.AMBIGUOUS
        trials = [self._trial(state, sighting, landmark) for landmark in likely]
        passing = sorted((trial for trial in trials if trial.passes_gate), key=lambda trial: -trial.log_likelihood)
        if not passing:
            return min(trials, key=lambda trial: trial.distance_squared), Verdict.OUTLIER
        if not (trials[0].passes_gate or passing[0].confirms):  # a far landmark, whose noise excuses any frame
            return trials[0], Verdict.OUTLIER
        if len(passing) > 1 and passing[0].log_likelihood - passing[1].log_likelihood < _CLEAR_WIN:
            return passing[0], Verdict.AMBIGUOUS
        return passing[0], Verdict.FUSED

    def _expected(self, mean: Array, extras: Array, landmark: int) -> tuple[Array, Array]:
        row = self._landmarks.rows(extras)[landmark]
        pose, jacobian = self._expect(mean[:10], row)
        return pose.reshape(-1), self._landmarks.jacobian(landmark, mean[:3] - row[:3], jacobian.reshape(-1, 9))

    def _is_crowded(self, landmark: int, camera_m: Array) -> bool:
        """Whether a close neighbour overlaps it in the picture. A network then reads a steady, wrong blend of both."""
        for neighbour in self._neighbours[landmark]:
            to_it, to_neighbour = self._places_m[[landmark, neighbour]] - camera_m
            ranges_m = np.linalg.norm([to_it, to_neighbour], axis=1)
            apart_rad = math.acos(min(max(to_it @ to_neighbour / (ranges_m.prod() + 1e-9), -1), 1))
            if apart_rad < np.arctan2(self._reach_m, ranges_m).sum():
                return True
        return False

    def _likely(self, state: FilterState, sighting: Sighting, expected: Array, in_range: Array) -> list[int]:
        if len(in_range) > 1:
            residuals = self._space.residual(sighting.pose, expected[in_range]) / self._field.half_width
            position_variance = state.covariance[:3, :3].trace()
            misfit = (residuals**2).sum(1) / (_ROUGH_SD**2 * (1 + position_variance))
            best_first = misfit.argsort()
            in_range = in_range[best_first[misfit[best_first] < misfit[best_first[0]] + _ROUGH_MARGIN]]
        return list(in_range.tolist())

    def _trial(self, state: FilterState, sighting: Sighting, landmark: int, given: Noise | None = None) -> Trial:
        axes, size = self._by_bias.shape

        def against(pose: Array, H: Array, extras: Array) -> tuple[Array, Array]:
            if noise.drifting is not None:
                by_bias = H[:, ERROR_SIZE : ERROR_SIZE + size]
                by_bias[:], by_bias[:, :axes] = self._by_bias, noise.drifting
                pose = pose + by_bias @ extras[:size]
            return self._space.residual(sighting.pose, pose), H

        def linearise(mean: Array, extras: Array) -> tuple[Array, Array]:
            return against(*self._expected(mean, extras, landmark), extras)

        expected, H = self._expected(state.mean, state.extras, landmark)
        noise = given or self._noise(sighting, expected, H @ state.covariance @ H.T)
        prior = self._with_bias_drifted(state, landmark, expected)
        gate_R = noise.white if noise.white_for_gate is None else noise.white_for_gate
        return Trial.of(prior, linearise, against(expected, H, prior.extras), noise.white, gate_R)

    def _with_bias_drifted(self, state: FilterState, landmark: int, pose: Array) -> FilterState:
        """The drift's states decay as the pose moves, and start afresh at another landmark."""
        moved = self._space.residual(pose, state.bias_pose) / self._field.half_width
        is_same = landmark == state.bias_landmark
        kept = np.exp(-math.sqrt(moved @ moved) / self._drift_lengths) if is_same else self._kept_at_another
        covariance, extras = _decayed(state.covariance, state.extras, kept)
        return state._replace(covariance=covariance, extras=extras, bias_landmark=landmark, bias_pose=pose)


def _may_be_a_blend(state: FilterState, best: Trial) -> bool:
    """As one gate leaves the picture, frames fit nothing; and the first that fits the next may still be of both.

    A wrong map leaves room for it, and once fused it would lock out the good frames that follow.
    """
    is_another = state.bias_landmark not in (-1, best.prior.bias_landmark)
    return is_another and state.dispute is not None and state.stamp_s < state.fused_s + _HANDOVER_S


@jit
def _decayed(covariance: Array, extras: Array, kept: Array) -> tuple[Array, Array]:
    covariance, extras = covariance.copy(), extras.copy()
    for axis in range(len(kept)):
        row = ERROR_SIZE + axis
        extras[axis] *= kept[axis]
        covariance[row] *= kept[axis]
        covariance[:, row] *= kept[axis]
        covariance[row, row] += 1 - kept[axis] ** 2
    return covariance, extras


@cache
def _functions(view: View) -> tuple[Any, Any]:
    inputs = symbols(10, 4)
    pose = view.expected_pose(*inputs)
    return function_of(inputs, [pose]), function_of(inputs, [pose, view.jacobian(*inputs)])
