"""How far poses are from the ones that a model was trained on."""

from __future__ import annotations

import numpy as np
import safetensors.numpy
from scipy.spatial import KDTree

from epinav.core.geometry import Array

_MOST_POSES = 20_000
_SLACK = 0.2
"""A neighbour this much farther than the nearest will do, which is far quicker in six dimensions."""


class PoseMetric:
    """Distance between poses, in units of `scale` on each axis. Angles go round."""

    def __init__(self, scale: Array, is_angle: Array) -> None:
        self.scale, self.is_angle = scale, is_angle

    @property
    def alike(self) -> Array:
        """Which pairs of axes are measured the same way: in a scene, all lengths, and all angles."""
        return np.asarray((self.scale[:, None] == self.scale) & (self.is_angle[:, None] == self.is_angle))

    def points(self, poses: Array) -> Array:
        angles, scale = poses[:, self.is_angle], self.scale[self.is_angle]
        return np.hstack([(poses / self.scale)[:, ~self.is_angle], np.cos(angles) / scale, np.sin(angles) / scale])

    def nearest(self, among: Array, poses: Array, rank: int = 1) -> tuple[Array, Array]:
        """The distance from each of `poses` to its `rank`th nearest of `among`, and that one's row."""
        distances, rows = KDTree(self.points(among)).query(self.points(poses), [rank], eps=_SLACK)
        return distances[:, 0], rows[:, 0]

    def neighbours(self, among: Array, poses: Array, count: int) -> Array:
        """The rows of the `count` nearest of `among`, for each of `poses`."""
        return np.asarray(KDTree(self.points(among)).query(self.points(poses), range(1, count + 1), eps=_SLACK)[1])


class Novelty:
    """How much farther a pose is from the training poses than `usual`, which held-out ones stay within."""

    def __init__(self, metric: PoseMetric, poses: Array, usual: float) -> None:
        self.metric, self.poses, self.usual = metric, poses, usual

    @classmethod
    def of(cls, metric: PoseMetric, training_poses: Array, held_out_poses: Array) -> Novelty:
        poses = training_poses[:: -(-len(training_poses) // _MOST_POSES)]
        return cls(metric, poses, float(np.quantile(metric.nearest(poses, held_out_poses)[0], 0.9)))

    def __call__(self, poses: Array) -> Array:
        return np.asarray(np.maximum(self.metric.nearest(self.poses, poses)[0] - self.usual, 0))

    def stored(self) -> bytes:
        return safetensors.numpy.save(
            {"poses": self.poses.copy(), "usual": np.array([self.usual]), **vars(self.metric)}
        )

    @classmethod
    def load(cls, content: bytes) -> Novelty:
        arrays = safetensors.numpy.load(content)
        return cls(PoseMetric(arrays["scale"], arrays["is_angle"]), arrays["poses"], float(arrays["usual"][0]))
