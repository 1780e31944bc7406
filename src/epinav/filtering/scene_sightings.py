"""Fuse the sightings of one scene, which unlike a gate may be lost from view for good."""

import math

import numpy as np

from epinav.core.belief import Verdict
from epinav.core.geometry import Array
from epinav.core.sensors import Sighting
from epinav.filtering import trail
from epinav.filtering.fusion import Trial, fuse
from epinav.filtering.sightings import SightingFuser
from epinav.filtering.state import FilterState

_MUTED_SDS, _BLIND_SDS = 2.0, 5.0
"""A scene's frame counts for little, then for nothing, at this many times the field's sd at the pose that it read."""


class SceneFuser(SightingFuser):
    """The field is asked at the belief, so a lost or vague belief mutes the frames that would mend it."""

    def _in_range(self, state: FilterState, expected: Array) -> Array:
        """The scene counts if it is within three sd of the belief. Else one that drifted out could never come back."""
        if len(in_range := super()._in_range(state, expected)):
            return in_range
        pose, H = self._expected(state.mean, state.extras, 0)
        reach = 3 * np.sqrt((H @ state.covariance @ H.T).diagonal())
        nearest = pose - self._space.residual(pose, self._field.centre).clip(-reach, reach)
        return super()._in_range(state, nearest[None])

    def _fused(self, state: FilterState, sighting: Sighting, best: Trial) -> tuple[FilterState, Verdict, bool]:
        read_covariance = self._field.covariance(sighting.pose[None])[0]
        read_sd, used_sd = np.sqrt(read_covariance.diagonal()), np.sqrt(best.whole_noise.diagonal())
        muting = math.exp(np.log(used_sd / read_sd).mean())
        rows = None
        if muting > _MUTED_SDS:
            rows = trail.extended(state.trail, sighting.stamp_s, sighting.pose, best.residual)
            if (error_mps := trail.velocity_error_mps(rows, self._space, best, read_sd)) is not None:
                return *self._followed(state._replace(trail=None), sighting, read_covariance, error_mps), False
        is_blind = muting > _BLIND_SDS or bool((used_sd > self._field.half_width).all())
        fused = fuse(best, self._propagator)
        return fused._replace(trail=rows, fused_s=state.fused_s if is_blind else fused.fused_s), Verdict.FUSED, is_blind

    def _out_of_range(self, state: FilterState, sighting: Sighting) -> tuple[FilterState, Verdict]:
        """Nothing is fused while the belief is outside the model's range, but the frames may still show it lost."""
        trial, read_covariance = self._trial(state, sighting, 0), self._field.covariance(sighting.pose[None])[0]
        rows = trail.extended(state.trail, sighting.stamp_s, sighting.pose, trial.residual)
        error_mps = trail.velocity_error_mps(rows, self._space, trial, np.sqrt(read_covariance.diagonal()))
        if error_mps is None:
            return state._replace(trail=rows), Verdict.NO_LANDMARK
        return self._followed(state._replace(trail=None), sighting, read_covariance, error_mps)

    def _followed(
        self, state: FilterState, sighting: Sighting, read_covariance: Array, error_mps: Array
    ) -> tuple[FilterState, Verdict]:
        """Fuse the sighting with the noise of the place that it read."""
        noise = self._noise(sighting, sighting.pose, read_covariance)
        trial = self._trial(state, sighting, 0, noise)
        verdict = Verdict.FUSED if trial.passes_gate else Verdict.RECOVERED
        trial = self._trial(trail.widened(state, trial, error_mps), sighting, 0, noise)
        return fuse(trial, self._propagator), verdict
