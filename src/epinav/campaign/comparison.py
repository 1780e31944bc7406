"""`summary.json` of a campaign: each method's figures, and how they differ from the first method's."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from epinav.campaign import intervals
from epinav.campaign.intervals import Estimate
from epinav.campaign.trial import Outcome, Trial

CLEAN, ALL_COURSES = "clean", "all together"


@dataclass(frozen=True)
class Figure:
    """`field` is of a run's summary. A time or a length says nothing of a run that was cut short."""

    field: str
    title: str
    form: str
    only_clean: bool = False

    def of(self, outcome: Outcome) -> float | None:
        if self.field == CLEAN:
            return float(outcome.is_clean)
        counts = outcome.is_clean or not self.only_clean
        return getattr(outcome.summary, self.field) if outcome.summary and counts else None

    def text(self, estimate: Estimate | None, signed: bool = False) -> str:
        if estimate is None:
            return ""
        form = "+" * signed + "z" + self.form
        if estimate.low is None:
            return f"{estimate.value:{form}}"
        return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


_CLEAN = Figure(CLEAN, "Clean runs", ".0%")
_GATES = (Figure("gates_passed", "Gates", ".1f"), Figure("collisions", "Collisions", ".2f"))
FIGURES = {
    "race": (
        _CLEAN,
        *_GATES,
        Figure("race_time_s", "Time if clean [s]", ".2f", only_clean=True),
        Figure("mean_error_m", "Mean error [m]", ".3f"),
        Figure("nees", "NEES", ".2f"),
    ),
    "fly": (_CLEAN, *_GATES, Figure("mean_speed_mps", "Mean speed [m/s]", ".2f")),
    "walk": (
        Figure(CLEAN, "Arrived", ".0%"),
        Figure("feasibility_error_m", "Feasibility error [m]", ".4f"),
        Figure("path_length_m", "Path if arrived [m]", ".2f", only_clean=True),
        Figure("walk_time_s", "Time if arrived [s]", ".1f", only_clean=True),
    ),
}


class Row(BaseModel):
    """`differences` are this method's figure less the first's, over the seeds on which both have it."""

    course: str
    method: str
    runs: int
    figures: dict[str, Estimate]
    differences: dict[str, Estimate]


class Failure(BaseModel):
    """`link` is from the campaign's folder."""

    course: str
    method: str
    seed: int
    verdict: str
    link: str


class Comparison(BaseModel):
    """`failures` are finished runs that were not clean. `crashes` gave no result, and are in no figure."""

    kind: Literal["campaign"] = "campaign"
    format_version: Literal[1] = 1
    of: str
    runs_planned: int
    runs_finished: int
    runs_resumed: int
    rows: list[Row]
    failures: list[Failure]
    crashes: list[Failure]

    @property
    def is_complete(self) -> bool:
        return self.runs_finished == self.runs_planned

    @property
    def verdict(self) -> str:
        clean = f"{self.runs_finished - len(self.failures)} of {self.runs_finished} runs clean"
        return clean if self.is_complete else f"{clean}; {self.runs_planned - self.runs_finished} more did not finish"

    def by_course(self) -> dict[str, list[Row]]:
        courses: dict[str, list[Row]] = {}
        for row in self.rows:
            courses.setdefault(row.course, []).append(row)
        return courses


def failure_of(trial: Trial, verdict: str, link: str) -> Failure:
    return Failure(course=trial.course, method=trial.method, seed=trial.seed, verdict=verdict, link=link)


def rows_of(trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> list[Row]:
    """A row for each course and method, in the order of `trials`. Several courses are also taken together."""
    figures, methods = FIGURES[trials[0].setup.kind], list(dict.fromkeys(trial.method for trial in trials))
    courses = {trial.course: [trial.course] for trial in trials}
    rows = []
    for name, included in ({ALL_COURSES: list(courses)} | courses if len(courses) > 1 else courses).items():
        here = [outcome for outcome in outcomes if outcome.trial.course in included]
        groups = [[outcome for outcome in here if outcome.trial.method == method] for method in methods]
        rows += [
            _row(name, len(included), method, figures, group, [] if group is groups[0] else groups[0])
            for method, group in zip(methods, groups, strict=True)
        ]
    return rows


def _row(
    course: str, courses: int, method: str, figures: Sequence[Figure], group: list[Outcome], first: list[Outcome]
) -> Row:
    row = Row(course=course, method=method, runs=len(group), figures={}, differences={})
    for figure in figures:
        values, references, is_share = _values(figure, group), _values(figure, first), figure.field == CLEAN
        differences = {key: value - references[key] for key, value in values.items() if key in references}
        # A method that finished only the short course must not look quick.
        if whole := _by_seed(values, courses):
            row.figures[figure.field] = intervals.share(whole) if is_share else intervals.mean(whole, least=0)
        if differences:
            interval = intervals.share_difference if is_share else intervals.mean
            row.differences[figure.field] = interval(_by_seed(differences))
    return row


def _by_seed(values: Mapping[tuple[str, int], float], least_courses: int = 1) -> list[float]:
    """A seed has one scenery and one noise on every course, so its runs are one sample and not several."""
    seeds = defaultdict(list)
    for (_, seed), value in values.items():
        seeds[seed].append(value)
    return [statistics.fmean(each) for each in seeds.values() if len(each) >= least_courses]


def _values(figure: Figure, group: list[Outcome]) -> dict[tuple[str, int], float]:
    return {(each.trial.course, each.trial.seed): value for each in group if (value := figure.of(each)) is not None}
