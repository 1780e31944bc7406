"""Poses over time, and the poses between them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from epinav.core.geometry import Array

_GAP_IN_PERIODS, _SHORTEST_GAP_S, _LONGEST_STEP_S = 3.5, 0.1, 1.5


@dataclass(frozen=True, eq=False)
class PoseTrack:
    """Rising stamps, positions (count, 3), and unit quaternions (count, 4) unless only positions are known.

    Attributes:
        sds: Shape (count, 2), of each axis of position [m] and of attitude [rad]; NaN or zero where none is stated.
    """

    stamps_s: Array
    positions_m: Array
    quaternions_wxyz: Array | None = None
    sds: Array | None = None

    def __len__(self) -> int:
        return len(self.stamps_s)

    def __getitem__(self, index: slice | Array) -> PoseTrack:
        turns, sds = (None if each is None else each[index] for each in (self.quaternions_wxyz, self.sds))
        return PoseTrack(self.stamps_s[index], self.positions_m[index], turns, sds)

    def at(self, stamps_s: Array) -> tuple[Array, PoseTrack]:
        """Which of these stamps have a pose, and those poses. None is made up beyond the ends or across a gap."""
        own_s, last = self.stamps_s, len(self) - 1
        before = np.clip(np.searchsorted(own_s, stamps_s + 1e-6, "right") - 1, 0, last)
        after = np.minimum(before + 1, last)
        since_s, span_s = stamps_s - own_s[before], own_s[after] - own_s[before]
        period_s = float(np.median(np.diff(own_s))) if last else 0.0
        longest_s = np.clip(_GAP_IN_PERIODS * period_s, _SHORTEST_GAP_S, _LONGEST_STEP_S)
        known = (np.abs(since_s) <= 1e-6) | ((since_s > 0) & (since_s <= span_s) & (span_s <= longest_s))
        start, end = self[before[known]], self[after[known]]
        share = np.clip(since_s / np.maximum(span_s, 1e-9), 0, 1)[known, None]
        positions_m = start.positions_m + share * (end.positions_m - start.positions_m)
        if start.quaternions_wxyz is None or end.quaternions_wxyz is None:
            return known, PoseTrack(stamps_s[known], positions_m)
        return known, PoseTrack(
            stamps_s[known], positions_m, _slerp(start.quaternions_wxyz, end.quaternions_wxyz, share)
        )


def _slerp(start: Array, end: Array, share: Array) -> Array:
    cosine = (start * end).sum(-1, keepdims=True)
    half_turns = np.arccos(np.abs(cosine).clip(max=1)) / np.pi
    start_weight, end_weight = (part * np.sinc(part * half_turns) / np.sinc(half_turns) for part in (1 - share, share))
    return np.asarray(start_weight * start + np.where(cosine < 0, -end_weight, end_weight) * end)
