"""How wrong a network is away from its data, going by distance alone.

Shown something that it has never seen, a network still answers some pose like those it was trained on. Its
error there is the way from that answer to the true pose, and it gets there by degrees as the data falls behind.
"""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from epinav.core.dataset import Shots
from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace
from epinav.perception.field_fit import Errors
from epinav.perception.novelty import Novelty, PoseMetric

Reader = Callable[[Array], Array]
"""From uint8 frames to poses."""

_ANSWERS, _NEIGHBOURS, _FEWEST_FAR = 48, 8, 20
_STEEPNESSES, _LENGTHS = (1.0, 2.0, 4.0), np.geomspace(0.02, 50, 24)
_TAIL_DEGREES = 6.0


class Guessing:
    """What a network answers to frames that look natural and show nothing it knows: real ones, upside down.

    An unseen place is often like those around it, so half the weight goes to the frames from nearest by.
    """

    def __init__(self, space: PoseSpace, metric: PoseMetric, read: Reader, batches: Iterable[Shots]) -> None:
        pairs = [(shots.poses, read(np.ascontiguousarray(shots.frames[:, ::-1]))) for shots in batches]
        poses, answers = (np.vstack(each) for each in zip(*pairs, strict=True))
        finite = np.isfinite(answers).all(1)
        self._space, self._metric, self._poses, self._answers = space, metric, poses[finite], answers[finite]

    def variance(self, poses: Array) -> Array:
        """The mean square error on each axis of such answers, at each pose."""
        near = self._metric.neighbours(self._poses, poses, min(_ANSWERS, len(self._poses)))
        rows = [*near.T, *range(near.shape[1])]
        return np.asarray(sum(self._space.residual(self._answers[row], poses) ** 2 for row in rows) / len(rows))


@dataclass(frozen=True, eq=False)
class Rise:
    """For each axis, the novelty at which half of guessing's variance is reached, and how sharply."""

    length: Array
    steepness: Array

    def share(self, novelty: Array) -> Array:
        power = (novelty[:, None] / self.length) ** self.steepness
        return np.asarray(power / (1 + power))


def fit_rise(seen: Errors, withheld: Errors, novelty: Novelty, guessing: Guessing) -> Rise:
    """From a network that was trained with blocks of poses withheld. If that shows nothing, the rise is quick."""
    size, distances = seen.errors.shape[1], novelty(withheld.poses)
    far = distances > 0
    if far.sum() < _FEWEST_FAR or len(seen.poses) < _NEIGHBOURS:
        return Rise(np.full(size, novelty.usual + 1e-9), np.full(size, 2.0))
    poses, squares, distances = withheld.poses[far], withheld.errors[far] ** 2, distances[far]
    nearby = np.mean(seen.errors[novelty.metric.neighbours(seen.poses, poses, _NEIGHBOURS)] ** 2, axis=1)
    guessed = guessing.variance(poses)
    shapes = np.array(list(itertools.product(_LENGTHS * np.median(distances), _STEEPNESSES)))

    def surprise(length: float, steepness: float) -> Array:
        share = Rise(np.array(length), np.array(steepness)).share(distances)
        scale = ((1 - share) * nearby + share * guessed + 1e-18) * (1 - 2 / _TAIL_DEGREES)
        return np.asarray(np.sum(np.log(scale) + (_TAIL_DEGREES + 1) * np.log1p(squares / scale / _TAIL_DEGREES), 0))

    surprises = np.array([surprise(*shape) for shape in shapes]) @ novelty.metric.alike
    return Rise(*shapes[np.argmin(surprises, axis=0)].T)
