"""The figures of a pose model's report."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from epinav.core.geometry import Array
from epinav.models.folder import DATA_FILE, Model
from epinav.perception.novelty import Novelty, PoseMetric
from epinav.perception.verdict import Assessment
from epinav.reports.plots import DPI, INK
from epinav.reports.sheet import sheet

_CELLS, _MOST_DOTS, _BINS, _LEAST_IN_BIN = 140, 3000, 10, 15
_MARGIN = 0.2


def unit_of(model: Model, index: int) -> str:
    return "rad" if model.space.is_angle[index] else "" if model.space.is_sight else "m"


def calibration(assessment: Assessment) -> Figure:
    """Coverage at every level, and real against claimed error from the surest images to the least sure."""
    figure = sheet(10, 4.2, DPI, wspace=0.24)
    coverage, reliability = figure.subplots(1, 2)
    levels = np.linspace(0.02, 0.99, 40)
    held = np.array([assessment.coverage(level) for level in levels])
    bins = int(np.clip(len(assessment.errors) // _LEAST_IN_BIN, 1, _BINS))
    for index, axis in enumerate(assessment.space.axes):
        coverage.plot(100 * levels, 100 * held[:, index], label=axis)
        groups = np.array_split(np.argsort(assessment.sds[:, index]), bins)
        claimed, real = (
            [np.sqrt(np.mean(values[rows, index] ** 2)) + 1e-12 for rows in groups]
            for values in (assessment.sds, assessment.errors)
        )
        reliability.loglog(claimed, real, "o-", markersize=4)
    ends = np.array(
        [min(reliability.get_xlim() + reliability.get_ylim()), max(reliability.get_xlim() + reliability.get_ylim())]
    )
    reliability.fill_between(ends, ends / 2, 2 * ends, color=INK, alpha=0.07, linewidth=0)
    reliability.plot(ends, ends, "--", color=INK, linewidth=0.8)
    reliability.set(xlim=ends, ylim=ends, xlabel="claimed sd [m or rad]", ylabel="RMS error", title="Reliability")
    _plain_log_ticks(reliability.xaxis, reliability.yaxis)
    coverage.plot([0, 100], [0, 100], "--", color=INK, linewidth=0.8)
    coverage.set(xlabel="interval [%]", ylabel="errors inside it [%]", title="Coverage", xlim=(0, 100), ylim=(0, 100))
    coverage.legend(frameon=False)
    return figure


def scene_blind_spots(model: Model, assessment: Assessment) -> Figure:
    """The field over two axes, beside the measured errors. Other axes are as at the nearest training pose."""
    space, (lower, upper) = model.space, model.wanted_range
    shown = sorted(np.lexsort((lower - upper, space.is_angle))[:2].tolist())
    measured = np.flatnonzero(space.is_angle == space.is_angle.all())
    centre = (lower + upper) / 2
    data = Novelty.load(model.read(DATA_FILE)).poses if DATA_FILE in model.manifest.sha256 else centre[None]
    data, tested = (centre + space.residual(poses, centre) for poses in (data, _few(assessment.poses)))
    margin = _MARGIN * (upper - lower) / 2 * ~space.is_angle
    ends = np.array([np.minimum(lower - margin, tested.min(0)), np.maximum(upper + margin, tested.max(0))])[:, shown]
    cells = np.stack(np.meshgrid(*np.linspace(ends[0], ends[1], _CELLS).T), -1).reshape(-1, len(shown))
    metric = PoseMetric((upper - lower)[shown], space.is_angle[shown])
    poses = data[metric.nearest(data[:, shown], cells)[1]]
    poses[:, shown] = cells
    expected = np.linalg.norm(model.field.factor(poses)[:, measured], axis=(1, 2))
    errors = np.linalg.norm(_few(assessment.errors)[:, measured], axis=1)
    labels = [f"{space.axes[index]} [{unit_of(model, index)}]" for index in shown]
    quantity = "angle error [rad]" if space.is_angle.all() else "position error [m]"
    figure = Figure((10, 5), dpi=DPI, layout="compressed")
    if len(shown) == 1:
        axes = figure.add_subplot(xlabel=labels[0], ylabel=quantity, yscale="log")
        axes.plot(tested[:, 0], errors, ".", markersize=3, label="measured")
        axes.plot(cells[:, 0], expected, color=INK, label="expected")
        axes.legend(frameon=False)
        return figure
    field_axes, error_axes = figure.subplots(1, 2, sharex=True, sharey=True)
    colours = {"cmap": "YlOrBr", "norm": LogNorm(np.quantile(expected, 0.01) / 1.5, expected.max())}
    image = field_axes.imshow(expected.reshape(_CELLS, -1), origin="lower", extent=tuple(ends.T.ravel()), **colours)
    _dots(error_axes, _few(data)[:, shown], s=2, c="#b8c0cc", label="training poses")
    _dots(error_axes, tested[:, shown], s=12, c=errors.clip(1e-12), edgecolors=INK, **colours)
    aspect = "equal" if not space.is_angle[shown].any() and np.ptp(np.log(np.ptp(ends, axis=0))) < 1.5 else "auto"
    field_axes.set(title="Expected", xlabel=labels[0], ylabel=labels[1], aspect=aspect)
    field_axes.ticklabel_format(style="plain", useOffset=False)
    field_axes.locator_params("x", nbins=4)
    error_axes.set(title="Measured, over the training poses in grey", xlabel=labels[0], aspect=aspect)
    _plain_log_ticks(figure.colorbar(image, ax=figure.axes, label=quantity, shrink=0.8).ax.yaxis)
    return figure


def _few(rows: Array) -> Array:
    return rows[:: 1 + len(rows) // _MOST_DOTS]


def _dots(axes: Axes, points: Array, **style: Any) -> None:
    axes.scatter(points[:, 0], points[:, 1], linewidths=0.15 * ("edgecolors" in style), **style)


def _plain_log_ticks(*scales: Axis) -> None:
    for scale in scales:
        scale.set_major_locator(LogLocator(subs=(1, 3)))
        scale.set_major_formatter(FormatStrFormatter("%g"))
        scale.set_minor_locator(NullLocator())
