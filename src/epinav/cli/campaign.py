"""`epinav campaign`"""

from __future__ import annotations

import hashlib
import shlex
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from epinav.cli.campaign_options import MOST_RUNS, trials_of
from epinav.cli.common import JsonOption, progress, stop_on_signal
from epinav.formats.output_folder import REPORT_FILE

if TYPE_CHECKING:
    from epinav.campaign.comparison import Comparison

SETTINGS = {"ignore_unknown_options": True}
"""Register the command with these, so that a run's options reach it."""
_MOST_FAILURES_SHOWN = 10


def campaign(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="race|fly|walk [ITS OPTIONS]",
            help="Give an option several times to compare its values, as in --filter calibrated --filter paper. "
            "{seed} stands for each run's seed, as in --track random:{seed}.",
        ),
    ],
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPTIONS",
            help="Options to compare as one, such as '--no-gps --model full', or '' for none; may be repeated.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", min=1, max=MOST_RUNS, help="How many, for each method.")] = 10,
    first_seed: Annotated[int, typer.Option(metavar="S", min=0, help="They count up from it.")] = 1000,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=1024, help="Local processes. [default: one a core]")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Use the Ray cluster that this machine is a node of.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Runs that it holds are not done again. [default: runs/campaign-KIND-HASH]"),
    ] = None,
    brief: Annotated[bool, typer.Option("--brief", help="Keep run.mcap only of runs that were not clean.")] = False,
    bare: Annotated[
        bool, typer.Option("--bare", help="Keep only summary.json of clean runs, which is several times quicker.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Race, fly or walk on many seeds, tracks and methods, and compare them. Give it again to resume."""
    from epinav.campaign.cluster import RayWorkers
    from epinav.campaign.conduct import conduct
    from epinav.campaign.trial import bare_if_clean
    from epinav.campaign.workers import LocalWorkers, usable_cores
    from epinav.core.errors import InputError

    if ray is not None and workers is not None:
        raise InputError("--workers counts local processes; with --ray, every core of the cluster is used")
    pool = LocalWorkers(workers or usable_cores()) if ray is None else RayWorkers(ray)
    trials = trials_of(words[0], words[1:], method or [], range(first_seed, first_seed + seeds))
    trials = [replace(trial, run=bare_if_clean) for trial in trials] if bare else trials
    out = out or _usual_folder([*words, *(method or [])])
    with progress() as show, stop_on_signal() as stop, redirect_stdout(sys.stderr):  # Ray prints its news to stdout
        comparison = conduct(trials, out, pool, stop, show, lambda note: typer.echo(note, err=True), brief)
    print(comparison.model_dump_json(indent=2) if as_json else _in_words(comparison, out))
    typer.echo(f"Report: {(out / REPORT_FILE).resolve()}", err=as_json)
    if not comparison.is_complete:
        typer.echo("Give the same command again to do the rest.", err=True)
        raise typer.Exit(130 if stop.is_set() else 1)


def _usual_folder(words: Sequence[str]) -> Path:
    """The same for the same options, so that a campaign resumes without being told where it was."""
    digest = hashlib.sha256(shlex.join(words).encode(errors="replace")).hexdigest()
    return Path("runs", f"campaign-{words[0]}-{digest[:8]}")


def _in_words(comparison: Comparison, out: Path) -> str:
    from epinav.campaign.comparison import FIGURES

    lines = [f"{comparison.verdict}. Means, with 95% intervals:"]
    for row in (row for row in comparison.rows if row.runs):
        lines.append(f"{row.course}: {row.method}" if row.course else row.method)
        for figure in (figure for figure in FIGURES[comparison.of] if figure.field in row.figures):
            difference = figure.text(row.differences.get(figure.field), signed=True)
            line = f"  {figure.title:<24}{figure.text(row.figures[figure.field]):<30}"
            lines.append(f"{line}{difference} on the first" if difference else line.rstrip())
    troubles = [*comparison.crashes, *comparison.failures]
    for each in troubles[:_MOST_FAILURES_SHOWN]:
        which = ", ".join(filter(None, (each.course, each.method, f"seed {each.seed}")))
        lines.append(f"{which}: {each.verdict}\n  {out / each.link}")
    if len(troubles) > _MOST_FAILURES_SHOWN:
        lines.append(f"The report links {len(troubles) - _MOST_FAILURES_SHOWN} more.")
    return "\n".join(lines)
