"""How quickly a dataset's images change with the pose. The generator and the field need to be that fine."""

import numpy as np

from epinav.core.dataset import Domain, Shots, StoredShots
from epinav.core.geometry import Array
from epinav.perception.novelty import PoseMetric

_PAIRS, _MOST_POSES = 128, 20_000
_DETAIL_RANGE = (2.0, 40.0)


def detail_of(domain: Domain, shots: Shots | StoredShots, rows: Array) -> float:
    """A frequency in radians a half-width, from the distance at which two images are half as alike as neighbours."""
    rows = rows[:_MOST_POSES]
    metric, some = PoseMetric((domain.upper - domain.lower) / 2, domain.space.is_angle), shots[rows[:_PAIRS]]
    distances, differences = [], []
    for rank in np.unique(np.geomspace(2, len(rows) / 2, 9).astype(int)).tolist():
        apart, others = metric.nearest(shots.poses[rows], some.poses, rank)
        distances.append(np.median(apart))
        differences.append(np.mean(np.abs(shots[rows[others]].frames.astype(np.int16) - some.frames)))
    rising = np.maximum.accumulate(differences)
    length = np.interp((rising[0] + rising[-1]) / 2, rising, distances)
    return float(np.clip(2.5 / (length + 1e-9), *_DETAIL_RANGE))
