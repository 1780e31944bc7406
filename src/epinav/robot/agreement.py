"""Whether the frames bear an estimate out. A filter that rejects them can still report a small covariance."""

from collections import deque

from epinav.core.belief import Verdict

_RECENT_S, _AGREEING_AGAIN = 2.0, 5
_BURST_S = 1.0
"""A drone that passes through a gate sees only outliers for up to half a second, and its estimate is sound."""


class Agreement:
    """Frames that say nothing either way, such as those with no landmark in view, change nothing.

    Attributes:
        is_disputed: From when most of the recent frames were outliers, until several in a row have been fused.
    """

    def __init__(self) -> None:
        self.is_disputed, self._fused_in_a_row = False, 0
        self._recent: deque[tuple[float, Verdict]] = deque()

    def add(self, stamp_s: float, verdict: Verdict) -> None:
        if verdict is not Verdict.OUTLIER and not verdict.was_fused:
            return
        self._recent.append((stamp_s, verdict))
        while self._recent[0][0] <= stamp_s - _RECENT_S:
            self._recent.popleft()
        self._fused_in_a_row = self._fused_in_a_row + 1 if verdict.was_fused else 0
        if verdict is Verdict.OUTLIER:
            outliers_s = [each_s for each_s, each in self._recent if each is Verdict.OUTLIER]
            self.is_disputed |= 2 * len(outliers_s) > len(self._recent) and stamp_s - outliers_s[0] >= _BURST_S
        elif self.is_disputed and self._fused_in_a_row >= _AGREEING_AGAIN:
            self.is_disputed = False
            self._recent.clear()
