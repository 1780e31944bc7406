"""Measure how perception error persists from frame to frame."""

from collections.abc import Sequence

import numpy as np

from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace
from epinav.models.field import UncertaintyField
from epinav.models.manifest import Drift
from epinav.perception.field_fit import Errors
from epinav.perception.novelty import PoseMetric
from epinav.perception.verdict import is_inlier, whitened

_LENGTHS = np.geomspace(0.002, 30, 80)
_RANKS = (2, 3, 5, 9, 17, 33, 65)
_LEAST_SHARE_WITHOUT_VIDEO = 0.7
"""Separate views share only the error that the pose causes. In a video the light and the background persist too."""


def fit_drift(space: PoseSpace, field: UncertaintyField, clips: Sequence[Errors], views: Errors) -> Drift:
    """From short videos, or if there are none, from held-out `views` that are near each other."""
    pairs = [_along(space, field, clip) for clip in clips]
    if sum(len(distances) for distances, _, _ in pairs) >= 100:
        apart, products, squares = map(np.concatenate, zip(*pairs, strict=True))
        return _fitted(apart, products, squares, 0.02)
    white = whitened(field, views.poses, views.errors)
    poses, white = views.poses[is_inlier(white)], white[is_inlier(white)]
    metric = PoseMetric(field.half_width, space.is_angle)
    distances, rows = zip(*(metric.nearest(poses, poses, rank) for rank in _RANKS if rank <= len(poses)), strict=True)
    products = np.concatenate([white * white[others] for others in rows])
    return _fitted(np.concatenate(distances), products, white**2, _LEAST_SHARE_WITHOUT_VIDEO)


def _along(space: PoseSpace, field: UncertaintyField, clip: Errors) -> tuple[Array, Array, Array]:
    """The distance and the product of errors of each pair of frames, and each frame's square."""
    white = whitened(field, clip.poses, clip.errors)
    steps = np.linalg.norm(space.residual(clip.poses[1:], clip.poses[:-1]) / field.half_width, axis=1)
    kept = is_inlier(white)
    white, travelled = white[kept], np.append(0, np.cumsum(steps))[kept]
    earlier, later = np.triu_indices(len(white), 1)
    return travelled[later] - travelled[earlier], white[earlier] * white[later], white**2


def _fitted(distances: Array, products: Array, squares: Array, least_share: float) -> Drift:
    """correlation = share * exp(-distance / length)"""
    lengths = _LENGTHS[min(np.quantile(distances, 0.02), _LENGTHS[-1]) <= _LENGTHS]
    decay = np.exp(-distances / lengths[:, None])
    overlap, energy = decay @ (products / squares.mean(0)), np.sum(decay**2, axis=1, keepdims=True) + 1e-12
    shares = np.clip(overlap / energy, least_share, 0.9)
    best = np.argmax(2 * shares * overlap - shares**2 * energy, axis=0)
    return Drift(share=shares[best, np.arange(len(best))].tolist(), length=lengths[best].tolist())
