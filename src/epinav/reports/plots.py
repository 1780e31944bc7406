"""The figures of the reports. None uses pyplot, so none needs a display."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter

from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid
from epinav.core.track import GATE_BAR_M, Gate, Landmark
from epinav.models.field_slice import position_sd_slice, range_corners_m
from epinav.models.folder import Model
from epinav.reports.sheet import sheet
from epinav.runs.parts import FieldSlicer
from epinav.runs.scorer import History

DPI = 130
INK, ACCENT, _GATE, _BAND = "#16202b", "#00a0e0", "#c4122f", "#eceff3"
_SD_RANGE_M = (0.02, 5.0)
_ELLIPSE_EVERY, _ELLIPSE_ZOOM = 10, 4
_MOST_LABELS = 60


def track_map(slice_field: FieldSlicer, gates: Sequence[Gate], history: History, mapped: Sequence[Gate]) -> Figure:
    """The flight from above, over the uncertainty field. `mapped` are the gates of a wrong map."""
    true_m, estimates_m = np.array(history.true_states)[:, :3], np.array(history.estimates_m)
    extent = Extent.around(np.vstack([true_m, [gate.position_m for gate in gates]]), 5.0, 90_000)
    axes = _field_axes(slice_field(gates, extent))
    axes.plot(*true_m[:, :2].T, color=INK, linewidth=1.6, label="true path")
    axes.plot(*estimates_m[:, :2].T, color=ACCENT, linewidth=0.7, label="estimate")
    first_lap = np.flatnonzero(np.array(history.next_gates) < len(gates))[::_ELLIPSE_EVERY]
    _draw_ellipses(axes, estimates_m[first_lap, :2], np.array(history.covariances)[first_lap, :2, :2])
    draw_gates_and_collisions(axes, gates, history.collisions_m)
    if mapped:
        axes.plot(*np.array([gate.position_m[:2] for gate in mapped]).T, "+", color="purple", label="gates as mapped")
    ring = Line2D([], [], marker="o", linestyle="", markerfacecolor="none", color=ACCENT, markersize=9)
    ring.set_label(f"3-sigma ellipse, lap 1, drawn {_ELLIPSE_ZOOM}x larger")
    figure = _figure_of(axes)
    figure.legend(
        handles=[*axes.get_legend_handles_labels()[0], ring],
        loc="outside upper center",
        ncols=4,
        frameon=False,
    )
    return figure


def blind_spots(model: Model) -> Figure:
    """The field around one landmark, which is flown through from the left of the picture."""
    extent = Extent.around(np.vstack([range_corners_m(model), np.zeros(3)]), 2.5, 60_000)
    axes = _field_axes(position_sd_slice(model, [Landmark(np.zeros(3), 0.0)], extent))
    if model.manifest.landmark_size_m is not None:
        _draw_gate(axes, Gate(np.zeros(3), 0.0, *model.manifest.landmark_size_m), "")
    return _figure_of(axes)


def error_bands(history: History) -> Figure:
    figure = sheet(10, 5.2, DPI, left_in=0.8, top_in=0.42, hspace=0.08)
    stamps_s, errors_m = np.array(history.stamps_s), history.errors_m()
    bands_m = 3 * np.sqrt(np.diagonal(np.array(history.covariances), axis1=1, axis2=2))
    edges_s = stamps_s[
        np.minimum(np.flatnonzero(np.diff(history.in_band, prepend=False, append=False)), len(stamps_s) - 1)
    ]
    rows = figure.subplots(3, sharex=True, sharey=True)
    for axes, name, error_m, band_m in zip(rows, "xyz", errors_m.T, bands_m.T, strict=True):
        spans = [(start, end - start) for start, end in edges_s.reshape(-1, 2)]
        axes.broken_barh(
            spans, (0, 1), transform=axes.get_xaxis_transform(), color=_BAND, label="2 to 7 m before a gate"
        )
        axes.fill_between(stamps_s, -band_m, band_m, color=ACCENT, alpha=0.3, linewidth=0, label="3 sigma")
        axes.plot(stamps_s, error_m, color=INK, linewidth=0.8, label="estimate minus truth")
        axes.set_ylabel(f"{name} [m]")
        axes.margins(x=0)
    rows[-1].set_xlabel("time [s]")
    figure.legend(*rows[0].get_legend_handles_labels(), loc="upper center", ncols=3, frameon=False)
    return figure


def _field_axes(field: Grid) -> Axes:
    extent, values = field.extent, field.values
    height = float(np.clip(1.0 + 8.3 * extent.rows / extent.columns, 4, 8))
    figure = Figure((10, height), dpi=DPI, layout="constrained")
    axes = figure.add_subplot(aspect="equal", xlabel="x [m]", ylabel="y [m]")
    image = axes.imshow(values, "YlOrBr", LogNorm(*_SD_RANGE_M), origin="lower", extent=extent.bounds_m, alpha=0.6)
    label = "position error expected of one frame [m]"
    figure.colorbar(image, label=label, shrink=0.8, ticks=[0.03, 0.1, 0.3, 1, 3], format=FormatStrFormatter("%g"))
    return axes


def _figure_of(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def draw_gates_and_collisions(axes: Axes, gates: Sequence[Gate], collisions_m: Sequence[Array]) -> None:
    for number, gate in enumerate(gates, 1):
        _draw_gate(axes, gate, str(number) if len(gates) <= _MOST_LABELS else "")
    if collisions_m:
        axes.plot(*np.array(collisions_m)[:, :2].T, "x", color="magenta", markersize=11, mew=2.5, label="collision")


def _draw_gate(axes: Axes, gate: Gate, label: str) -> None:
    centre_m, (forward, left) = gate.position_m[:2], gate.R_world_landmark[:2, :2].T
    ends_m = centre_m + np.outer([-1, 1], left * (gate.width_m / 2 + GATE_BAR_M))
    axes.plot(*ends_m.T, color=_GATE, linewidth=3, solid_capstyle="butt")
    x, y = ends_m[0] + 0.8 * (forward - left)
    axes.text(x, y, label, color=_GATE, weight="bold", ha="center", va="center")


def _draw_ellipses(axes: Axes, centres_m: Array, covariances: Array) -> None:
    variances, directions = np.linalg.eigh(covariances)
    minor_m, major_m = (2 * 3 * _ELLIPSE_ZOOM * np.sqrt(variances)).T
    angles_deg = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1]))
    ellipses = EllipseCollection(
        major_m, minor_m, angles_deg, units="xy", offsets=centres_m, offset_transform=axes.transData
    )
    ellipses.set(facecolor="none", edgecolor=ACCENT, linewidth=0.9)
    axes.add_collection(ellipses, autolim=False)
