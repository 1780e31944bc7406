"""Strides, from a stream of foot contacts."""

from collections import deque

import numpy as np

from epinav.core.footholds import Stride
from epinav.core.geometry import Array

_TOUCH_N, _FOOT_RADIUS_M = 5.0, 0.023
_SHORTEST_SWING_S, _LONGEST_STRIDE_S, LONGEST_GAP_S = 0.05, 1.0, 0.05


class StrideFinder:
    """As in the built-in simulator, a stride begins half way through the front left foot's swing."""

    def __init__(self) -> None:
        self._past: deque[tuple[float, Array, Array]] = deque(maxlen=200)
        self._down_s = np.full(4, np.inf)
        self._landings: deque[tuple[float, int, Array]] = deque(maxlen=32)
        self._open: list[tuple[float, Array, Array]] = []

    def add(self, stamp_s: float, pose: Array, command: Array, feet_m: Array, forces_n: Array) -> list[Stride]:
        """Returns those that this step completed."""
        if self._past and not 0 < stamp_s - self._past[-1][0] < LONGEST_GAP_S:  # a touchdown may have been missed
            self._down_s[:], self._open = np.inf, []
            self._landings.clear()
        self._past.append((stamp_s, pose, command))
        for leg in np.flatnonzero(forces_n > _TOUCH_N).tolist():
            lifted_s, self._down_s[leg] = self._down_s[leg], stamp_s
            if stamp_s - lifted_s > _SHORTEST_SWING_S:
                self._landings.append((stamp_s, leg, feet_m[leg] - (0, 0, _FOOT_RADIUS_M)))
                if leg == 0:
                    self._open.append(min(self._past, key=lambda past: abs(2 * past[0] - lifted_s - stamp_s)))
        return self._finish(stamp_s, pose)

    def _finish(self, stamp_s: float, pose: Array) -> list[Stride]:
        finished, still_open = [], []
        for began in (each for each in self._open if stamp_s < each[0] + _LONGEST_STRIDE_S):
            feet_m = {leg: place_m for then_s, leg, place_m in reversed(self._landings) if then_s > began[0]}
            if len(feet_m) == 4:
                finished.append(Stride(*began[1:], np.array([feet_m[leg] for leg in range(4)]), pose[:2]))
            else:
                still_open.append(began)
        self._open = still_open
        return finished
