"""Pictures of terrain, its costs and a walk over it."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LightSource, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid
from epinav.core.legged import CostSettings, Layers
from epinav.core.occupancy import LETHAL
from epinav.formats.nav2_map import occupancy
from epinav.reports.sheet import sheet

_DPI, _MOST_PIXELS = 110, 1000
_UNKNOWN, _OBSTACLE, _PATH = "#9fb3c8", "#16202b", "#0068d6"


def costmap_sheet(elevation: Grid, layers: Layers, settings: CostSettings, heading: int | None = None) -> Figure:
    """The main layers, for the first command. Uncertainty is at the heading, or the median over all eight."""
    extent, robot = layers.extent, settings.robot
    uncertainty = layers.typical_uncertainty(heading)
    panels = [
        ("slope [deg]", np.degrees(layers.slope_rad), Normalize(0, 1.5 * np.degrees(robot.max_slope_rad))),
        ("step [m]", layers.step_m, Normalize(0, 1.5 * robot.max_step_m)),
        ("roughness [m]", layers.roughness_m, Normalize(0, 0.06)),
        ("uncertainty; above 1 is unfamiliar", uncertainty, LogNorm(0.5, 50)),
    ][: 3 + (settings.cost == "epistemic")]
    panel_in = 4 * float(np.clip(extent.rows / extent.columns, 0.3, 1.1))
    figure = sheet(15, 2 * panel_in + 1.7, _DPI, right_in=0.75, bottom_in=0.65, wspace=0.3, hspace=0.7 / panel_in)
    first, second, *rest = figure.subplots(2, 3).flat
    draw_heights(first, elevation)
    draw_costs(second, layers, heading)
    for axes, (title, values, norm) in zip(rest, panels, strict=False):
        _draw(axes, extent, values, layers.observed, title, mpl.colormaps["YlOrBr"], norm)
    for axes in rest[len(panels) :]:
        axes.remove()
    return figure


def walk_map(elevation: Grid, layers: Layers, poses: Array, feet_m: Array, goal_m: Sequence[float]) -> Figure:
    """The path over the heights, with each touchdown, and over the costs."""
    panel_in = float(np.clip(8.4 * layers.extent.rows / layers.extent.columns, 1.7, 6.2))
    figure = sheet(10, 2 * panel_in + 1.6, _DPI, right_in=0.9, bottom_in=0.65, hspace=0.6 / panel_in)
    upper, lower = figure.subplots(2, 1)
    draw_heights(upper, elevation)
    draw_costs(lower, layers)
    upper.plot(*feet_m.reshape(-1, 3)[:, :2].T, ".", color="crimson", markersize=2)
    for axes in (upper, lower):
        axes.plot(*poses[:, :2].T, color=_PATH, linewidth=1.8)
        axes.plot(*poses[0, :2], "o", color=_PATH)
        axes.plot(*goal_m, "*", color="#1a8f4c", markersize=15, markeredgecolor="white")
    return figure


def walk_history(stamps_s: Array, speeds_mps: Array, stride_stamps_s: Array, by_stride: dict[str, Array]) -> Figure:
    figure = sheet(10, 1.7 * (1 + len(by_stride)), _DPI, hspace=0.3)
    first, *rest = figure.subplots(1 + len(by_stride), sharex=True)
    first.plot(stamps_s, speeds_mps, color=_PATH)
    first.set_title("commanded speed [m/s]", loc="left", fontsize=10)
    for axes, (title, values) in zip(rest, by_stride.items(), strict=True):
        axes.plot(stride_stamps_s, values, ".-", color=_OBSTACLE, linewidth=0.8)
        axes.set_title(title, loc="left", fontsize=10)
        axes.set_ylim(bottom=0)
    rest[-1].set_xlabel("time [s]")
    return figure


def uncertainty_against_error(uncertainty_m: Array, errors_m: Array, threshold_m: float) -> Figure:
    figure = sheet(6.5, 4.5, _DPI, left_in=1.0, top_in=0.15)
    axes = figure.subplots()
    shown = slice(None, None, max(len(errors_m) // 1500, 1))
    axes.loglog(uncertainty_m[shown], errors_m[shown], ".", markersize=2.5, alpha=0.5, label="held out")
    axes.axvline(threshold_m, color=_OBSTACLE, linestyle=":", label="threshold")
    axes.set(xlabel="epistemic sd [m]", ylabel="foothold error [m]")
    axes.legend(markerscale=4)
    return figure


def draw_heights(axes: Axes, elevation: Grid) -> None:
    extent, known = elevation.extent, np.isfinite(elevation.values)
    _draw(axes, extent, elevation.values, known, "height [m]", mpl.colormaps["viridis"], Normalize())
    shown_m, cell_m = _shown(extent, elevation.values, known), _stride(extent) * extent.resolution_m
    if min(shown_m.shape) > 1:
        filled_m = np.nan_to_num(shown_m, nan=np.median(elevation.values[known]))
        light = LightSource(300, 40).hillshade(filled_m, dx=cell_m, dy=cell_m)
        _show(axes, extent, np.where(np.isnan(shown_m), np.nan, light), cmap="gray", alpha=0.3)


def draw_costs(axes: Axes, layers: Layers, heading: int | None = None) -> None:
    values = occupancy(layers, heading)
    palette = mpl.colormaps["YlOrRd"].with_extremes(over=_OBSTACLE)
    _draw(axes, layers.extent, values, values >= 0, "cost, on Nav2's scale", palette, Normalize(0, LETHAL - 0.5))
    if not axes.figure.legends:
        key = [Patch(color=_OBSTACLE, label="obstacle"), Patch(color=_UNKNOWN, label="unknown")]
        axes.figure.legend(handles=key, loc="outside lower center", ncols=2, frameon=False)


def _draw(
    axes: Axes, extent: Extent, values: Array, known: Array, title: str, palette: Colormap, norm: Normalize
) -> None:
    image = _show(axes, extent, _shown(extent, values, known), cmap=palette.with_extremes(bad=_UNKNOWN), norm=norm)
    axes.set_title(title, loc="left")
    axes.figure.colorbar(image, cax=axes.inset_axes((1.02, 0, 0.025, 1)))


def _show(axes: Axes, extent: Extent, values: Array, **style: Any) -> AxesImage:
    sampling: dict[str, Any] = {"interpolation": "nearest", "interpolation_stage": "data"}  # colour only what is drawn
    return axes.imshow(values, origin="lower", extent=extent.bounds_m, **sampling, **style)


def _shown(extent: Extent, values: Array, known: Array) -> Array:
    cells = (slice(None, None, _stride(extent)),) * 2
    return np.where(known[cells], values[cells], np.nan)


def _stride(extent: Extent) -> int:
    return -(-max(extent.rows, extent.columns) // _MOST_PIXELS)
