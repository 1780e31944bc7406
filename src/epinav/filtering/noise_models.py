"""How wrong the filter takes a sighting to be. The rest of the filter is the same for all of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace
from epinav.core.sensors import Sighting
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


class NoiseModel(Protocol):
    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        """The noise of `sighting`, given the belief about its pose before it was made."""


class CalibratedNoise:
    """The uncertainty field averaged over the belief, split into a drifting part and a white part."""

    def __init__(self, model: Model) -> None:
        self._field = model.field
        share = np.array(model.manifest.drift.share)
        self._drifting_scale, self._white_share = np.sqrt(share), 1 - share

    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        factor = self._field.factor(expected[None], np.sqrt(expected_covariance.diagonal())[None])[0]
        return Noise((factor * self._white_share) @ factor.T, factor * self._drifting_scale)


class LearnedNoise:
    """The published baseline: the variances that the network's own head reports."""

    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        return Noise(np.diag(sighting.learned_sd**2))


class PaperNoise:
    """Equations 11 to 13 of Nagami and Schwager (2024): sample the belief and run the cycle on each sample."""

    def __init__(self, space: PoseSpace, cycle: Callable[[Array], Array], seed: int = 0, samples: int = 50) -> None:
        self._space, self._cycle, self._seed, self._samples = space, cycle, seed, samples

    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        # Seeded by the frame, so that replaying it after a late measurement draws the same samples.
        rng = np.random.default_rng((self._seed, sighting.sequence))
        poses = rng.multivariate_normal(expected, expected_covariance, self._samples, method="eigh")
        spread = self._space.residual(self._cycle(poses), expected)
        scatter = spread.T @ spread / self._samples
        innovation = self._space.residual(sighting.pose, expected)
        # With the innovation inside R, its normalised square stays under 2 and no gate could ever fire.
        return Noise((scatter + np.outer(innovation, innovation)) / 2, white_for_gate=scatter)


def named_noise(name: str, model: Model, cycle: Callable[[Array], Array]) -> NoiseModel:
    """`cycle` runs poses through the generator and perception. Only `paper` calls it."""
    makers: dict[str, Callable[[], NoiseModel]] = {
        "calibrated": lambda: CalibratedNoise(model),
        "paper": lambda: PaperNoise(model.space, cycle),
        "learned": LearnedNoise,
    }
    if name not in makers:
        raise InputError(f"unknown filter {name!r}: choose from {', '.join(makers)}")
    return makers[name]()
