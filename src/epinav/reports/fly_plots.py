"""The figures of a flight with no map, and of its model."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epinav.core.geometry import Array
from epinav.core.reactive import LATENTS, SOURCES, Mode
from epinav.core.track import Gate
from epinav.reactive.agreement import MOST_DOUBT
from epinav.reactive.dataset import Views
from epinav.reactive.gate_pose import POSE_AXES
from epinav.reactive.reading import GateReader
from epinav.reports.plots import ACCENT, DPI, INK, draw_gates_and_collisions
from epinav.reports.sheet import sheet
from epinav.runs.fly_pilot import Decision
from epinav.runs.fly_summary import SteeringLog
from epinav.runs.scorer import History

_COMMAND_LABELS = ("forward [m/s]", "left [m/s]", "up [m/s]", "yaw rate [rad/s]")
_SOURCE_COLOURS = (ACCENT, "#e08a00", "#8a94a0")
_MODE_COLOURS = {Mode.COASTING: "#e4e8ee", Mode.SEARCHING: "#ffd9a0"}
_TRAVERSED = np.linspace(-1.5, 1.5, 11)
_TRAVERSAL_DPI = 85
"""About a dot for each decoded pixel. More would add only time and memory."""
_NARROWEST_SD = 0.03
"""A deterministic policy predicts points, which are drawn this wide."""


def flight_path(gates: Sequence[Gate], history: History) -> Figure:
    """From above, coloured by speed."""
    states, figure = np.array(history.true_states), sheet(10, 6, DPI, left_in=0.9, right_in=1.0, top_in=0.15)
    axes = figure.add_subplot(xlabel="x [m]", ylabel="y [m]")
    axes.set_aspect("equal", "datalim")
    dots = axes.scatter(states[:, 0], states[:, 1], 5, np.linalg.norm(states[:, 3:6], axis=1), vmin=0, linewidths=0)
    axes.plot(*states[0, :2], "o", color=INK, label="start")
    draw_gates_and_collisions(axes, gates, history.collisions_m)
    axes.margins(0.08)
    axes.legend(frameon=False, loc="upper right")
    figure.colorbar(dots, cax=axes.inset_axes((1.02, 0.1, 0.025, 0.8)), label="speed [m/s]")
    return figure


def timeline(log: SteeringLog) -> Figure:
    figure, stamps_s = sheet(10, 6, DPI, top_in=0.45, hspace=0.08), np.array(log.stamps_s)
    speed, spread, doubt = rows = figure.subplots(3, sharex=True)
    speed.plot(stamps_s, [np.linalg.norm(each.command[:3]) for each in log.steerings], color=INK, linewidth=0.8)
    for source, colour, variances in zip(SOURCES, _SOURCE_COLOURS, log.velocity_variances().T, strict=True):
        spread.plot(stamps_s, np.sqrt(variances), color=colour, linewidth=0.8, label=source)
    doubt.plot(stamps_s, [each.doubt for each in log.steerings], color=INK, linewidth=0.8)
    doubt.axhline(MOST_DOUBT, color=INK, linestyle=":", linewidth=0.8)
    for mode, colour in _MODE_COLOURS.items():
        during = [each.mode is mode for each in log.steerings]
        if any(during):
            shade = {"color": colour, "linewidth": 0, "step": "mid", "label": mode.value}
            speed.fill_between(stamps_s, 0, 1, where=during, transform=speed.get_xaxis_transform(), **shade)
    speed.plot(
        log.passes_s, np.zeros(len(log.passes_s)), "^", color="#c4122f", clip_on=not log.passes_s, label="gate passed"
    )
    for axes, label in zip(rows, ("command [m/s]", "velocity sd [m/s]", "doubt"), strict=True):
        axes.set(ylabel=label, ylim=(0, None), xmargin=0)
    doubt.set_xlabel("time [s]")
    figure.legend(loc="outside upper center", ncols=6, frameon=False)
    return figure


def command_densities(moments: Sequence[tuple[str, Decision, Array, Array]]) -> Figure:
    """A row for each caption, decision, and its policies' means and sds."""
    figure = sheet(10, 0.4 + 2.1 * len(moments), DPI, left_in=0.1, top_in=0.65, wspace=0.1, hspace=0.62)
    rows = figure.subplots(len(moments), 5, squeeze=False)
    for (picture, *plots), (caption, decision, means, sds) in zip(rows, moments, strict=True):
        steering = decision.steering
        _show(picture, decision.frame.pixels)
        picture.set_xlabel(f"{decision.frame.stamp_s:.1f} s, doubt {steering.doubt:.2f}")
        plots[0].set_title(f"{caption}: {steering.mode.value}", loc="left", fontsize=10)
        for axis, (axes, label) in enumerate(zip(plots, _COMMAND_LABELS, strict=True)):
            _draw_density(axes, means[..., axis], np.maximum(sds[..., axis], _NARROWEST_SD), steering.command[axis])
            axes.set(xlabel=label, yticks=[], ylim=(0, None))
    handles, labels = rows[0, 1].get_legend_handles_labels()
    figure.legend(handles[-3:], labels[-3:], loc="outside upper center", ncols=3, frameon=False)
    return figure


def _draw_density(axes: Axes, means: Array, sds: Array, command: float) -> None:
    low, high = np.percentile(means - 3 * sds, 5), np.percentile(means + 3 * sds, 95)
    grid = np.linspace(min(low, command - 0.2), max(high, command + 0.2), 300)
    gaussians = np.exp(-0.5 * ((grid - means[..., None]) / sds[..., None]) ** 2) / sds[..., None] / np.sqrt(2 * np.pi)
    axes.plot(grid, gaussians.mean(1).T, color=ACCENT, linewidth=0.6, label="each policy")
    axes.fill_between(grid, gaussians.mean((0, 1)), color=ACCENT, alpha=0.25, linewidth=0, label="all policies")
    axes.axvline(command, color=INK, label="the rule's command")


def traversals(reader: GateReader, pixels: Array) -> Figure:
    """What the decoder draws as one latent at a time is swept, with the others as they are for one frame."""
    latents = np.tile(np.median(reader.latents(pixels), 0), (LATENTS, len(_TRAVERSED), 1))
    latents[np.arange(LATENTS), :, np.arange(LATENTS)] = _TRAVERSED
    figure = sheet(10, 8.8, _TRAVERSAL_DPI, left_in=0.9, top_in=0.1)
    axes, side = figure.add_subplot(xlabel="the latent's value"), len(pixels) + 2
    rows = [np.pad(reader.decode(row), ((0, 0), (1, 1), (1, 1), (0, 0)), constant_values=255) for row in latents]
    axes.imshow(np.vstack([np.hstack(list(row)) for row in rows]), interpolation="nearest")
    names = [f"z{index + 1}" + (f": {POSE_AXES[index]}" if index < 4 else "") for index in range(LATENTS)]
    axes.set_yticks((np.arange(LATENTS) + 0.5) * side, names)
    axes.set_xticks((np.arange(len(_TRAVERSED)) + 0.5) * side, [f"{value:.1f}" for value in _TRAVERSED])
    axes.set_frame_on(False)
    return figure


def readings(reader: GateReader, views: Views) -> Figure:
    """Frames above what the decoder makes of them."""
    figure = sheet(10, 3.1, DPI, left_in=0.1, right_in=0.1, bottom_in=0.35, wspace=0.06, hspace=0.06)
    columns = figure.subplots(2, len(views), squeeze=False).T
    for (above, below), pixels, pose in zip(columns, views.frames, views.poses, strict=True):
        reading = reader.read(pixels)
        _show(above, pixels)
        _show(below, reader.decode(np.median(reader.latents(pixels), 0)[None])[0])
        above.set_title("no gate" if np.isnan(pose[0]) else f"{pose[0]:.1f} m", fontsize=10)
        below.set_xlabel(f"read as {reading.pose[0]:.1f} m" if reading.is_gate else "none found")
    return figure


def _show(axes: Axes, pixels: Array) -> None:
    axes.imshow(pixels, interpolation="nearest")
    axes.set(xticks=[], yticks=[])
