"""Frames with fresh sensor noise. A user's network may have been trained on the very images that it is judged on,
and have learned their grain by heart. New grain takes that away, and costs a network that has not very little.
"""

import numpy as np

from epinav.core.dataset import Frames
from epinav.core.geometry import Array

_SAMPLED, _FLATTEST, _MOST_SD = 64, 0.2, 6.0


class Regrained:
    def __init__(self, frames: Frames, rows: Array, rng: np.random.Generator) -> None:
        """The noise is as strong as that of the flattest frames of `rows`, where texture adds least to it."""
        self._frames, self._rng = frames, rng
        curvature = np.diff(np.diff(frames[rows[:_SAMPLED]].astype(np.float32), 2, axis=1), 2, axis=2)
        sds = np.median(np.abs(curvature), axis=(1, 2, 3)) / (6 * 0.6745) if curvature.size else np.zeros(1)
        self.sd = min(float(np.quantile(sds, _FLATTEST)), _MOST_SD)

    def __getitem__(self, rows: slice | Array) -> Array:
        frames = self._frames[rows]
        noisy = frames + np.float32(self.sd) * self._rng.standard_normal(frames.shape, np.float32)
        return np.asarray(noisy.round().clip(0, 255).astype(np.uint8))
