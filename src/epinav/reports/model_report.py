"""`report.html` of a pose model, after training or an evaluation."""

from pathlib import Path

import numpy as np

from epinav.core.dataset import Shots
from epinav.formats.output_folder import REPORT_FILE
from epinav.models.folder import Model
from epinav.perception.perceiver import Perceiver
from epinav.perception.verdict import Assessment
from epinav.reports import model_plots, plots
from epinav.reports.page import write_page
from epinav.reports.views import views_of


def write_model_report(
    folder: Path,
    model: Model,
    name: str,
    assessment: Assessment,
    examples: Shots,
    dataset: str | None = None,
    failures: tuple[str, ...] | None = None,
) -> None:
    """`dataset` and `failures` are an evaluation's. Without them the figures are of training's held-out images."""
    is_gate = model.space.is_sight
    values = {
        "name": name,
        "dataset": dataset,
        "manifest": model.manifest,
        "failures": model.failures if failures is None else failures,
        "accuracy": assessment.accuracy(),
        "rows": _axis_rows(model, assessment),
        "least_coverage": assessment.least_coverage,
        "rank": assessment.rank_correlation,
        "calibration": model_plots.calibration(assessment),
        "is_gate": is_gate,
        "blind_spots": plots.blind_spots(model) if is_gate else model_plots.scene_blind_spots(model, assessment),
        "views": views_of(Perceiver(model), examples),
    }
    write_page(folder / REPORT_FILE, "model.html.j2", **values)


def _axis_rows(model: Model, assessment: Assessment) -> list[tuple[str, ...]]:
    """An axis with its median error, RMS error, RMS sd and coverage."""
    figures = np.column_stack([np.median(np.abs(assessment.errors), axis=0), assessment.rms_error, assessment.rms_sd])
    return [
        (axis, *(f"{value:.3g} {model_plots.unit_of(model, index)}" for value in figures[index]), f"{share:.1%}")
        for index, (axis, share) in enumerate(zip(model.space.axes, assessment.coverage(), strict=True))
    ]
