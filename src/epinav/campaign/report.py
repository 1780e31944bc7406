"""A campaign's `report.html`, and `runs.csv` with a row a run."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Picture
from matplotlib.ticker import MaxNLocator, PercentFormatter

from epinav.campaign.comparison import ALL_COURSES, CLEAN, FIGURES, Comparison, Figure, Row
from epinav.campaign.trial import Outcome
from epinav.formats.output_folder import REPORT_FILE, SUMMARY_FILE
from epinav.reports.page import write_page

RUNS_FILE = "runs.csv"
_INK, _CLEAN, _FAILED = "#16202b", "#00a0e0", "#c4122f"
_MOST_LABEL_LETTERS = 36


def write_report(folder: Path, comparison: Comparison, outcomes: Sequence[Outcome]) -> None:
    (folder / SUMMARY_FILE).write_text(comparison.model_dump_json(indent=2) + "\n", encoding="utf-8")
    _write_runs(folder / RUNS_FILE, outcomes)
    figures, courses = FIGURES[comparison.of], comparison.by_course()
    picture = _picture(figures, next(iter(courses.values())), outcomes) if outcomes else None
    values = {"comparison": comparison, "courses": courses, "figures": figures, "outcomes": outcomes}
    write_page(folder / REPORT_FILE, "campaign.html.j2", picture=picture, **values)


def _write_runs(path: Path, outcomes: Sequence[Outcome]) -> None:
    summaries = [
        each.summary.model_dump(exclude={"format_version", "kind"}) if each.summary else {} for each in outcomes
    ]
    fields = dict.fromkeys(
        name for each in summaries for name, value in each.items() if not isinstance(value, dict | list)
    )
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["course", "method", "seed", CLEAN, "verdict", "link", *fields])
        for outcome, summary in zip(outcomes, summaries, strict=True):
            trial = outcome.trial
            cells = [trial.course, trial.method, trial.seed, outcome.is_clean, outcome.verdict, outcome.link]
            rows.writerow(map(_cell, [*cells, *map(summary.get, fields)]))


def _cell(value: object) -> object:
    """A label must not become a formula in a spreadsheet."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return str(value).lower() if isinstance(value, bool) else value


def _picture(figures: Sequence[Figure], rows: list[Row], outcomes: Sequence[Outcome]) -> Picture:
    """A panel for each figure, and in it a line for each method: its runs, their mean, and the mean's interval."""
    lines, columns = (2, len(figures) // 2)
    picture = Picture((10, min(lines * (0.8 + 0.4 * len(rows)), 60)), dpi=110, layout="constrained")
    for figure, axes in zip(figures, picture.subplots(lines, columns, sharey=True).flat, strict=True):
        for height, row in enumerate(rows):
            if (estimate := row.figures.get(figure.field)) is None:
                continue
            if figure.field != CLEAN:
                mine = [each for each in outcomes if each.trial.method == row.method and figure.of(each) is not None]
                mine = [each for each in mine if row.course in (each.trial.course, ALL_COURSES)]
                colours = [_CLEAN if each.is_clean else _FAILED for each in mine]
                heights = height + np.linspace(0.15, 0.35, len(mine))
                axes.scatter([figure.of(each) for each in mine], heights, 12, colours, alpha=0.6, linewidths=0)
            axes.plot([estimate.low, estimate.high], [height, height], color=_INK, linewidth=1.5)
            axes.plot(estimate.value, height, "o", color=_INK, markersize=5)
        axes.set_title(figure.title, fontsize=10, loc="left")
        axes.set_yticks(range(len(rows)), [row.method[-_MOST_LABEL_LETTERS:] for row in rows], parse_math=False)
        axes.set_ylim(len(rows) - 0.4, -0.5)
        axes.spines[["top", "right"]].set_visible(False)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        if figure.field == CLEAN:
            axes.set_xlim(-0.04, 1.04)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    return picture
