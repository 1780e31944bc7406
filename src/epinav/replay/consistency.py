"""Whether the filter's covariance can be believed, from its innovations alone.

If the filter's model is right, whitened innovations are independent unit Gaussians. The verdict
tests their size over the whole log and stretch by stretch, and whether each resembles the one before.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from epinav.core.belief import Outcome, Sensor, Verdict
from epinav.core.geometry import Array
from epinav.filtering.filter import DEGRADED_AFTER_S
from epinav.models.bundle import Record
from epinav.replay.recording import WORST_NIS

FEWEST = 20
HIGHEST_NIS, BAD_NIS, LOWEST_NIS = 2.0, 3.0, 0.3
_MOST_BAD_SHARE, _MOST_CORRELATION, _MOST_UNAIDED_SHARE = 0.1, 0.5, 0.5
_MOST_BLIND_SHARE, _STEADY_CORRELATION = 0.1, 0.8
_SHORTEST_STRETCH_S = 1.0
_BLIND = (
    "the filter ran on the IMU alone for {:.0%} of the log. "
    "Frames tell it nothing while its estimate is outside what the model knows, so it may be lost"
)
_PARTS = {
    "position": (Sensor.GPS, slice(3)),
    "attitude": (Sensor.GPS, slice(3, 6)),
    "camera": (Sensor.CAMERA, slice(None)),
}


class Check(Record):
    """
    Attributes:
        nis: The mean square of the whitened innovations, each counted as `WORST_NIS` at most. 1 is honest.
        correlation: Between each and the next. 0 is honest.
        bad_stretches_s: From the start of the log, where `nis` is over `BAD_NIS`.
    """

    count: int
    nis: float
    correlation: float
    bad_share: float
    bad_stretches_s: list[tuple[float, float]]


class Consistency(Record):
    """`checks` are by position, attitude and camera. `unaided_share` is of time long after anything told anything."""

    status: Literal["consistent", "inconsistent", "cautious", "unchecked"]
    verdict: str
    checks: dict[str, Check]
    unaided_share: float


@dataclass(frozen=True, eq=False)
class Series:
    """One kind of measurement's whitened innovations, shape (count, axes)."""

    stamps_s: Array
    whitened: Array

    @property
    def nis(self) -> Array:
        return np.asarray(np.nan_to_num((self.whitened**2).mean(1), nan=np.inf))

    def stretches(self) -> tuple[Array, Array]:
        """The first row of each run of at least `FEWEST` measurements and a second, and its mean NIS."""
        rate_hz = len(self.stamps_s) / max(np.ptp(self.stamps_s), 1e-9)
        count = max(len(self.stamps_s) // max(FEWEST, int(rate_hz * _SHORTEST_STRETCH_S)), 1)
        edges = np.linspace(0, len(self.stamps_s), count + 1).astype(int)
        return edges, np.add.reduceat(self.nis.clip(max=WORST_NIS), edges[:-1]) / np.diff(edges)


def series_of(outcomes: Sequence[Outcome]) -> dict[str, Series]:
    found: dict[str, Series] = {}
    for name, (sensor, axes) in _PARTS.items():
        pairs = [(each.stamp_s, each.innovation) for each in outcomes if each.sensor is sensor and not each.is_blind]
        stamps_s, rows = [stamp_s for stamp_s, each in pairs if each], [each.whitened for _, each in pairs if each]
        if rows and len(rows[0][axes]):
            found[name] = Series(np.array(stamps_s), np.array(rows)[:, axes])
    return found


def judge(outcomes: Sequence[Outcome], first_s: float, last_s: float) -> Consistency:
    checks = {name: _check(series, first_s) for name, series in series_of(outcomes).items()}
    fused = [each for each in outcomes if each.verdict.was_fused]
    unaided_share = _share_without([each for each in fused if not each.is_blind], first_s, last_s)
    blind_share = unaided_share - _share_without(fused, first_s, last_s)
    telling = {name: check for name, check in checks.items() if check.count >= FEWEST}
    faults = [fault for name, check in telling.items() for fault in _faults(name, check)] + _losses(fused, first_s)
    blindness = [_BLIND.format(unaided_share)] * (blind_share > _MOST_BLIND_SHARE)
    status: Literal["consistent", "inconsistent", "cautious", "unchecked"]
    if faults:
        status, why = "inconsistent", "; ".join(["do not trust the covariance", faults[0], *blindness])
    elif blindness:
        status, why = "unchecked", blindness[0]
    elif not telling:
        status, why = "unchecked", f"fewer than {FEWEST} measurements could be compared with the belief"
    elif unaided_share > _MOST_UNAIDED_SHARE:
        status, why = "unchecked", f"nothing was fused for {unaided_share:.0%} of the log"
    elif all(check.nis < LOWEST_NIS for check in telling.values()):
        status, why = (
            "cautious",
            "the measurements agree far better than the noise assumed for them, so the covariance is too wide",
        )
    else:
        status, why = "consistent", "the measurements agree with the IMU as closely as the filter expects"
    return Consistency(
        status=status, verdict=f"{status.capitalize()}: {why}", checks=checks, unaided_share=unaided_share
    )


def _share_without(aids: Sequence[Outcome], first_s: float, last_s: float) -> float:
    gaps_s = np.diff([first_s, *(each.stamp_s for each in aids), last_s])
    return float((gaps_s - DEGRADED_AFTER_S).clip(0).sum() / max(last_s - first_s, 1e-9))


def _losses(fused: Sequence[Outcome], first_s: float) -> list[str]:
    """The frames before a recovery may have been muted, and then their innovations show nothing of the loss."""
    return [
        f"the filter was lost until the frames brought it back at {each.stamp_s - first_s:.1f} s"
        for each in fused
        if each.sensor is Sensor.CAMERA and each.verdict is Verdict.RECOVERED
    ]


def _check(series: Series, first_s: float) -> Check:
    edges, means = series.stretches()
    is_bad, since_s = means > BAD_NIS, series.stamps_s - first_s
    runs = np.flatnonzero(np.diff(is_bad, prepend=False, append=False)).reshape(-1, 2)
    bounded = np.nan_to_num(series.whitened).clip(-(WORST_NIS**0.5), WORST_NIS**0.5)
    return Check(
        count=len(since_s),
        nis=float(series.nis.clip(max=WORST_NIS).mean()),
        correlation=float((bounded[1:] * bounded[:-1]).sum() / ((bounded**2).sum() + 1e-12)),
        bad_share=float(is_bad.mean()),
        bad_stretches_s=[(round(since_s[edges[a]], 2), round(since_s[edges[b] - 1], 2)) for a, b in runs],
    )


def _faults(name: str, check: Check) -> Iterator[str]:
    if check.bad_share > _MOST_BAD_SHARE:
        first_s, last_s = max(check.bad_stretches_s, key=lambda stretch: stretch[1] - stretch[0])
        yield (
            f"{check.bad_share:.0%} of the {name} measurements lie in stretches that disagree with the IMU, "
            f"the longest from {first_s:.1f} to {last_s:.1f} s"
        )
    if check.nis > HIGHEST_NIS:
        yield f"the {name} innovations have {check.nis:.1f} times the variance that the filter expects"
    least_nis = LOWEST_NIS if check.correlation > _STEADY_CORRELATION else 2 * LOWEST_NIS
    if check.correlation > _MOST_CORRELATION and check.nis > least_nis:
        yield f"each {name} innovation resembles the last (correlation {check.correlation:.2f}), so errors persist"
