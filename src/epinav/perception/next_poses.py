"""Where more images would help a model most."""

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.jit import jit
from epinav.models.folder import DATA_FILE, Model
from epinav.perception.novelty import Novelty, PoseMetric

MOST_POSES = 20_000
_CANDIDATES, _CANDIDATES_A_POSE = 20_000, 4
_BLIND_QUANTILE = 0.9


def where_uncertain(model: Model, count: int, seed: int = 0) -> Array:
    """Poses in `model.space` and within its wanted range, the most useful first.

    They go where the error is large for want of data, and spread out. A place that has data and is still
    read badly, such as open sea, gets few: more images of it would not help.
    """
    if not 1 <= count <= MOST_POSES:
        raise InputError(f"count must be from 1 to {MOST_POSES}, got {count}")
    rng, (lower, upper) = np.random.default_rng(seed), model.wanted_range
    poses = rng.uniform(lower, upper, (max(_CANDIDATES, _CANDIDATES_A_POSE * count), len(lower)))
    poses = poses[model.domain.shows_landmark(poses)]
    if DATA_FILE in model.manifest.sha256:
        data = Novelty.load(model.read(DATA_FILE))
        metric, (gaps, nearest) = data.metric, data.metric.nearest(data.poses, poses)
        error = _error(model, metric, poses)
        avoidable = np.sqrt(np.maximum(error**2 - _error(model, metric, data.poses[nearest]) ** 2, 0)) + 0.05 * error
    else:
        metric = PoseMetric(model.field.half_width, model.space.is_angle)
        avoidable, gaps = _error(model, metric, poses), np.full(len(poses), 2.0 * model.space.size)
    # Everywhere in a blind region needs data, not only its worst corner.
    weights = np.minimum(avoidable / np.quantile(avoidable, _BLIND_QUANTILE), 1) ** (1 / model.space.size)
    return np.asarray(poses[_spread_out(metric.points(poses), weights, gaps.copy(), min(count, len(poses)))])


def _error(model: Model, metric: PoseMetric, poses: Array) -> Array:
    return np.asarray(np.linalg.norm(model.field.factor(poses) / metric.scale[:, None], axis=(1, 2)))


@jit
def _spread_out(points: Array, weights: Array, gaps: Array, count: int) -> Array:
    """Each pick is the one with the largest weighted gap to the data and to earlier picks."""
    picks = np.empty(count, np.int64)
    for number in range(count):
        pick = picks[number] = np.argmax(weights * gaps)
        for row in range(len(points)):
            square = 0.0
            for axis in range(points.shape[1]):
                square += (points[row, axis] - points[pick, axis]) ** 2
            gaps[row] = min(gaps[row], np.sqrt(square))
    return picks
