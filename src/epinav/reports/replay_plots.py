"""The figures of a replay's report."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epinav.core.geometry import Array
from epinav.replay.consistency import BAD_NIS, series_of
from epinav.replay.run import Replay
from epinav.replay.scoring import Score
from epinav.reports.plots import ACCENT, DPI, INK
from epinav.reports.sheet import sheet

_MOST_POINTS = 5000
_BAD, _FAINT = "#c4122f", "#9aa4b0"
_NIS_RANGE = (0.01, 1000)


def innovations(result: Replay) -> Figure | None:
    every, first_s = series_of(result.outcomes), result.log.imu.stamps_s[0]
    if not every:
        return None
    figure, rows = _stacked(len(every), 1.9)
    for axes, (name, series) in zip(rows, every.items(), strict=True):
        since_s, (edges, means) = series.stamps_s - first_s, series.stretches()
        axes.plot(_few(since_s), _few(series.nis).clip(*_NIS_RANGE), ".", color=_FAINT, markersize=3, label="each")
        axes.stairs(means, since_s[edges.clip(max=len(since_s) - 1)], baseline=None, color=INK, zorder=3, label="mean")
        axes.axhline(1, color=ACCENT, linewidth=1, label="honest")
        axes.axhline(BAD_NIS, color=_BAD, linewidth=0.8, linestyle="--", label="limit of the mean")
        spans = [(first, last - first) for first, last in result.consistency.checks[name].bad_stretches_s]
        axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color=_BAD, alpha=0.1)
        axes.set(yscale="log", ylim=(_NIS_RANGE[0] / 1.3, _NIS_RANGE[1] * 1.3), ylabel=f"NIS of {name}")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    return _finished(figure, rows)


def from_above(result: Replay, scored: Score | None) -> Figure:
    """A filter that ran away is cut off at the edge of what was measured, and shown whole in a second panel."""
    figure = sheet(10, 6, DPI, left_in=0.85, top_in=0.66, wspace=0.22)
    path_m = _few(result.estimates.positions_m)[:, :2]
    measured = [track.positions_m[:, :2] for track in (result.log.poses, scored and scored.truth) if track]
    measured_m = np.concatenate(measured or [path_m])
    lower_m, upper_m = measured_m.min(0), measured_m.max(0)
    is_far = np.abs(path_m - (lower_m + upper_m) / 2).max(1) > (upper_m - lower_m).max() + 0.5
    panels = figure.subplots(1, 1 + is_far.any(), squeeze=False)[0]
    _draw_paths(panels[0], result, scored, np.where(is_far[:, None], np.nan, path_m))
    if is_far.any():
        _draw_paths(panels[1], result, scored, path_m)
        panels[0].set_title("Near what was measured")
        panels[1].set_title(f"The estimate ran away for {max(is_far.mean(), 0.01):.0%} of the log", color=_BAD)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="upper center", ncols=3, frameon=False)
    return figure


def _draw_paths(axes: Axes, result: Replay, scored: Score | None, path_m: Array) -> None:
    if result.log.poses is not None:
        axes.plot(*_few(result.log.poses.positions_m)[:, :2].T, ".", color=_FAINT, markersize=3, label="poses")
    if scored is not None:
        axes.plot(*_few(scored.truth.positions_m)[:, :2].T, color=INK, linewidth=1.6, label="truth")
    axes.plot(*path_m.T, color=ACCENT, linewidth=0.9, label="estimate")
    axes.set(xlabel="x [m]", ylabel="y [m]")
    axes.set_aspect("equal", "datalim")


def bounds(result: Replay, scored: Score | None) -> Figure:
    """Each observed axis's 3-sigma band, with the error inside it if there is a truth."""
    found, first_s, shown = result.estimates, result.log.imu.stamps_s[0], result.observed_axes or [0, 1, 2]
    figure, rows = _stacked(len(shown), 1.4)
    for axes, axis in zip(rows, shown, strict=True):
        band_m = 3 * np.sqrt(_few(found.covariances[:, axis, axis]))
        axes.fill_between(
            _few(found.stamps_s) - first_s, -band_m, band_m, color=ACCENT, alpha=0.3, lw=0, label="3 sigma"
        )
        reach_m = np.percentile(band_m, 98)
        if scored is not None:
            errors_m = np.full(len(found.stamps_s), np.nan)
            errors_m[scored.rows] = found.positions_m[scored.rows, axis] - scored.truth.positions_m[:, axis]
            axes.plot(_few(found.stamps_s) - first_s, _few(errors_m), color=INK, lw=0.8, label="estimate minus truth")
            reach_m = max(reach_m, np.percentile(np.abs(errors_m[scored.rows]), 98))
        axes.set(ylabel=f"{'xyz'[axis]} [m]", ylim=(-1.4 * reach_m, 1.4 * reach_m))
    return _finished(figure, rows)


def _few(values: Array) -> Array:
    return values[:: len(values) // _MOST_POINTS + 1]


def _stacked(count: int, each_inches: float) -> tuple[Figure, Array]:
    """Rows that share a time axis."""
    figure = sheet(10, 0.9 + each_inches * count, DPI, left_in=0.85, top_in=0.4, hspace=0.1)
    return figure, figure.subplots(count, sharex=True, squeeze=False)[:, 0]


def _finished(figure: Figure, rows: Array) -> Figure:
    first: Axes = rows[0]
    rows[-1].set_xlabel("time from the start of the log [s]")
    figure.legend(*first.get_legend_handles_labels(), loc="upper center", ncols=4, frameon=False)
    return figure
