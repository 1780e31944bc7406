"""Measure how perception error persists from frame to frame."""

from collections.abc import Sequence

import numpy as np

from epinav.core.geometry import Array
from epinav.models.field import UncertaintyField
from epinav.models.manifest import Drift
from epinav.perception.field_fit import is_inlier, whitened

_LENGTHS = np.geomspace(0.03, 30, 60)


def fit_drift(field: UncertaintyField, clips: Sequence[tuple[Array, Array]]) -> Drift:
    """Fit correlation = share * exp(-distance / length) to clips of (poses, errors)."""
    distances, products, squares = [], [], []
    for poses, errors in clips:
        white = whitened(field, poses, errors)
        steps = np.linalg.norm(np.diff(poses, axis=0) / field.half_width, axis=1)
        kept = is_inlier(white)
        white, travelled = white[kept], np.append(0, np.cumsum(steps))[kept]
        earlier, later = np.triu_indices(len(white), 1)
        distances.append(travelled[later] - travelled[earlier])
        products.append(white[earlier] * white[later])
        squares.append(white**2)
    distance = np.concatenate(distances)
    correlation = np.concatenate(products) / np.concatenate(squares).mean(0)
    decay = np.exp(-distance / _LENGTHS[:, None])
    overlap, energy = decay @ correlation, np.sum(decay**2, axis=1, keepdims=True) + 1e-12
    shares = np.clip(overlap / energy, 0.02, 0.9)
    best = np.argmax(2 * shares * overlap - shares**2 * energy, axis=0)
    return Drift(share=shares[best, np.arange(len(best))].tolist(), length=_LENGTHS[best].tolist())
