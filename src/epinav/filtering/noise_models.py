"""How wrong the filter takes a sighting to be. The rest of the filter is the same for all of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epinav.core.geometry import Array
from epinav.core.sensors import Frame, Sighting
from epinav.models.folder import Model


@dataclass(frozen=True, eq=False, slots=True)
class Noise:
    """error = drifting @ bias + white noise, where the bias states have unit variance.

    Attributes:
        white: Covariance of the part that is new in every frame.
        drifting: Shape (axes, axes), or None if all of the error is white.
        white_for_gate: Replaces `white` in the outlier test, if `white` depends on the innovation.
    """

    white: Array
    drifting: Array | None = None
    white_for_gate: Array | None = None


class NoiseModel(ABC):
    """Subclass this, and `--filter package.module:Class` flies and benchmarks it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        share = np.array(model.manifest.drift.share)
        self._drifting_scale, self._white_share = np.sqrt(share), 1 - share

    def drifting(self, factor: Array) -> Noise:
        """The covariance `factor @ factor.T`, split as the model's errors are into a drifting and a white part."""
        return Noise((factor * self._white_share) @ factor.T, factor * self._drifting_scale)

    def read(self, frame: Frame, sighting: Sighting) -> Sighting:
        """Called once a frame, after perception. Override it to run networks of your own on the pixels."""
        return sighting

    @abstractmethod
    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        """The noise of `sighting`, given the belief about its pose before it was made."""


class CalibratedNoise(NoiseModel):
    """The uncertainty field, averaged over the belief."""

    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        spread_sd = np.sqrt(expected_covariance.diagonal())
        return self.drifting(self.model.field.factor(expected[None], spread_sd[None])[0])


class LearnedNoise(NoiseModel):
    """The published baseline: the variances that the network's own head reports."""

    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        return Noise(np.diag(sighting.learned_sd**2))


class PaperNoise(NoiseModel):
    """Equations 11 to 13 of Nagami and Schwager (2024): sample the belief and run the cycle on each sample."""

    def __init__(self, model: Model, cycle: Callable[[Array], Array], samples: int = 50) -> None:
        """`cycle` runs poses through the generator and perception."""
        super().__init__(model)
        self._space, self._cycle, self._samples = model.space, cycle, samples

    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        # Seeded by the frame, so that replaying it after a late measurement draws the same samples.
        rng = np.random.default_rng(sighting.sequence)
        poses = rng.multivariate_normal(expected, expected_covariance, self._samples, method="eigh")
        spread = self._space.residual(self._cycle(poses), expected)
        scatter = spread.T @ spread / self._samples
        innovation = self._space.residual(sighting.pose, expected)
        # With the innovation inside R, its normalised square stays under 2 and no gate could ever fire.
        return Noise((scatter + np.outer(innovation, innovation)) / 2, white_for_gate=scatter)
