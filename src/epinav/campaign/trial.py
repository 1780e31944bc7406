"""One run of a campaign: carrying it out on a worker, and reading what it left."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from epinav.core.errors import InputError
from epinav.core.sim_address import BUILTIN
from epinav.core.stop import Stop
from epinav.formats.output_folder import LOG_FILE, REPORT_FILE, SUMMARY_FILE
from epinav.reports.running import AnySetup, AnySummary, RefusedWalkError, ready
from epinav.runs.fly import fly
from epinav.runs.fly_setup import FlySetup, local_fly_parts
from epinav.runs.fly_summary import FlySummary
from epinav.runs.race import race
from epinav.runs.summary import Summary
from epinav.runs.walk import Walk
from epinav.runs.walk_scorer import WalkSummary
from epinav.runs.walk_setup import WalkSetup, local_walk_parts

REFUSAL_FILE = "refusal.txt"
_SUMMARIES: dict[str, type[Summary | FlySummary | WalkSummary]] = {
    "race": Summary,
    "fly": FlySummary,
    "walk": WalkSummary,
}


def as_the_command(setup: AnySetup, folder: Path) -> AnySummary:
    with ready(setup) as run_into:
        return run_into(folder, Stop(), lambda *_: None)


def bare_if_clean(setup: AnySetup, folder: Path) -> AnySummary:
    """Only its summary, since a log and a report take longer than most runs. A failure is run again to leave them."""
    with suppress(InputError):  # which the command's own way then words
        if (summary := _unrecorded(setup)).is_clean:
            (folder / SUMMARY_FILE).write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
            return summary
    return as_the_command(setup, folder)


def _unrecorded(setup: AnySetup) -> AnySummary:
    if isinstance(setup, WalkSetup):
        return Walk(setup, local_walk_parts(setup)).run().summary
    if isinstance(setup, FlySetup):
        return fly(setup, local_fly_parts(setup)).summary
    from epinav.runs.local import local_parts  # only a race needs the planner

    return race(setup, local_parts(setup)).summary


@dataclass(frozen=True, eq=False)
class Trial:
    """Methods are compared on the same `course` and seed. Both names are only labels.

    Attributes:
        run: Writes the run's folder. Your own function, or a `partial` of one, can swap in parts or add files.
    """

    method: str
    course: str
    setup: AnySetup
    run: Callable[[Any, Path], AnySummary] = as_the_command

    def __post_init__(self) -> None:
        setup = self.setup
        if (setup.sim if isinstance(setup, WalkSetup) else setup.scenario.sim) != BUILTIN:
            raise InputError("a campaign's runs go side by side, each in a simulator of its own: use --sim builtin")
        if not isinstance(setup, WalkSetup) and setup.scenario.realtime:
            raise InputError("a campaign's runs must repeat exactly, so they do not go with --realtime")

    @property
    def seed(self) -> int:
        return self.setup.scenario.seed


@dataclass(frozen=True, eq=False)
class Outcome:
    """`link` is from the campaign's folder. With no summary, it was a walk that found no way to begin."""

    trial: Trial
    folder: Path
    summary: AnySummary | None
    verdict: str
    link: str

    @property
    def is_clean(self) -> bool:
        return self.summary is not None and self.summary.is_clean


def perform(trial: Trial, brief: bool = False) -> dict[str, bytes]:
    """The files of its run folder. If `brief`, a clean run leaves out its log, which is nearly all of its size."""
    with tempfile.TemporaryDirectory(prefix="epinav-run-") as folder, redirect_stdout(sys.stderr):
        try:
            summary = trial.run(trial.setup, Path(folder))
        except RefusedWalkError as error:
            return {REFUSAL_FILE: f"{error}\n".encode(errors="replace")}
        left_out = LOG_FILE if brief and summary.is_clean else None
        return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name != left_out}


def read_outcome(trial: Trial, run: Path, campaign: Path) -> Outcome | None:
    """None if the run is not there, or is damaged."""
    link = run.relative_to(campaign).as_posix()
    if (run / REFUSAL_FILE).is_file():
        cause = (run / REFUSAL_FILE).read_text(encoding="utf-8", errors="replace").strip()
        return Outcome(trial, run, None, f"Could not begin: {cause}", f"{link}/{REFUSAL_FILE}")
    try:
        summary = _SUMMARIES[trial.setup.kind].model_validate_json((run / SUMMARY_FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    shown = REPORT_FILE if (run / REPORT_FILE).is_file() else SUMMARY_FILE
    return Outcome(trial, run, summary, summary.verdict, f"{link}/{shown}")
