"""Figures with fixed margins. An automatic layout draws everything twice, which nearly doubles a report's time."""

from matplotlib.figure import Figure


def sheet(
    width_in: float,
    height_in: float,
    dpi: int,
    *,
    left_in: float = 0.75,
    right_in: float = 0.15,
    bottom_in: float = 0.55,
    top_in: float = 0.35,
    wspace: float = 0.2,
    hspace: float = 0.2,
) -> Figure:
    """`wspace` and `hspace` are the gaps between panels, as shares of a panel."""
    edges = left_in / width_in, bottom_in / height_in, 1 - right_in / width_in, 1 - top_in / height_in
    figure = Figure((width_in, height_in), dpi=dpi)
    figure.subplots_adjust(*edges, wspace, hspace)
    return figure
