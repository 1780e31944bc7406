"""What a foothold network is given of a scan. Each choice is a linear map that ignores the scan's overall height."""

from typing import Literal

import numpy as np

from epinav.core.geometry import Array
from epinav.core.scan import SCAN_POINTS_M, SCAN_SHAPE

ScanInput = Literal["pooled", "near"]
"""`pooled` is the published 12 block means. `near` is all 60 heights up to 0.5 m ahead: a mean hides a narrow gap."""

_NEAR_COLUMNS = 10
_POINTS_M = SCAN_POINTS_M.reshape(-1, 2)
_NEAREST_FIRST = np.argsort(np.linalg.norm(_POINTS_M[:, None] - _POINTS_M, axis=2), axis=1, kind="stable")
UNDER_BODY = np.flatnonzero(np.abs(_POINTS_M[:, 0]) < 0.25)
"""The scan points whose mean is the height that footholds are given from."""


def input_matrix(choice: ScanInput) -> Array:
    """From the 102 heights, row by row, to the inputs."""
    rows, columns = np.indices(SCAN_SHAPE).reshape(2, -1)
    if choice == "pooled":
        blocks = (rows // 3 * 6 + columns // 3) == np.arange(12)[:, None]
        matrix = blocks / blocks.sum(1, keepdims=True)
    else:
        matrix = np.eye(rows.size)[columns < _NEAR_COLUMNS]
    matrix[:, UNDER_BODY] -= 1 / len(UNDER_BODY)
    return np.asarray(matrix, np.float32)


def filled(scans_m: Array) -> Array:
    """Scans as rows of 102, each unknown height taken from the nearest known one."""
    scans_m = scans_m.reshape(-1, len(_POINTS_M))
    if (is_known := np.isfinite(scans_m)).all():
        return scans_m
    result, (samples, points) = scans_m.copy(), np.nonzero(~is_known)
    for rank in range(1, len(_POINTS_M)):
        if not len(samples):
            break
        result[samples, points] = found = scans_m[samples, _NEAREST_FIRST[points, rank]]
        samples, points = samples[~np.isfinite(found)], points[~np.isfinite(found)]
    return result
