"""Carry out whatever a campaign's folder still lacks, and compare all that it then holds."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from epinav.campaign.comparison import Comparison, failure_of, rows_of
from epinav.campaign.folder import CampaignFolder, opened
from epinav.campaign.identity import run_names
from epinav.campaign.trial import Outcome, Trial, perform, read_outcome
from epinav.campaign.workers import Crash, Workers
from epinav.core.errors import InputError
from epinav.core.stop import Stop

CRASHES_FILE = "crashes.txt"


def conduct(
    trials: Sequence[Trial],
    out: Path,
    workers: Workers,
    stop: Stop | None = None,
    on_progress: Callable[[str, float], None] = lambda *_: None,
    on_note: Callable[[str], None] = lambda _: None,
    brief: bool = False,
) -> Comparison:
    """Trials are begun in order, and are all of one kind. The first method is the one that others are set against.

    Example:
        >>> trials = [Trial(cost, "", WalkSetup(WalkScenario(seed=s), cost=cost)) for s in range(9) for cost in COSTS]
        >>> conduct(trials, Path("runs/costs"), LocalWorkers(2)).verdict
    """
    if len({trial.setup.kind for trial in trials}) != 1:
        raise InputError("a campaign needs trials, and all of one kind")
    if len({(trial.method, trial.course, trial.seed) for trial in trials}) != len(trials):
        raise InputError("two trials have the same method, course and seed")
    names, crashes = run_names(trials), dict[str, Crash]()
    with opened(out) as folder:
        kept = _outcomes(folder, names)
        done = {names[outcome.trial] for outcome in kept}
        lacking = list({name: trial for trial, name in names.items() if name not in done}.items())
        if others := folder.names() - set(names.values()):
            on_note(f"{len(others)} runs in {out} are of other seeds, options, files or code: kept, but left out.")
        if kept:
            on_note(f"{len(kept)} of {len(trials)} runs are already in {out}.")
        if lacking:
            tasks, total = [partial(perform, trial, brief) for _, trial in lacking], len(done) + len(lacking)
            on_progress(f"{len(done)} of {total} runs; the first compiles for up to a minute", len(done) / total)
            with closing(workers.carry_out(tasks, stop or Stop())) as ended:
                for count, (index, result) in enumerate(ended, len(done) + 1):
                    if isinstance(result, Crash):
                        crashes[lacking[index][0]] = result
                    else:
                        folder.keep(lacking[index][0], result)
                    on_progress(f"{count} of {total} runs", count / total)
        return _compare(folder, names, crashes, len(kept))


def outcomes_in(out: Path, trials: Sequence[Trial]) -> list[Outcome]:
    """Of those that have finished, in order."""
    return _outcomes(CampaignFolder(out), run_names(trials))


def _outcomes(folder: CampaignFolder, names: Mapping[Trial, str]) -> list[Outcome]:
    return [each for trial, name in names.items() if (each := read_outcome(trial, folder.run(name), folder.path))]


def _compare(
    folder: CampaignFolder, names: Mapping[Trial, str], crashes: Mapping[str, Crash], resumed: int
) -> Comparison:
    from epinav.campaign.report import write_report  # matplotlib is slow to load, so run first

    trials, outcomes = list(names), _outcomes(folder, names)
    crashed = {trial: crashes[name] for trial, name in names.items() if name in crashes}
    comparison = Comparison(
        of=trials[0].setup.kind,
        runs_planned=len(trials),
        runs_finished=len(outcomes),
        runs_resumed=resumed,
        rows=rows_of(trials, outcomes),
        failures=[failure_of(each.trial, each.verdict, each.link) for each in outcomes if not each.is_clean],
        crashes=[failure_of(trial, crash.cause, CRASHES_FILE) for trial, crash in crashed.items()],
    )
    (folder.path / CRASHES_FILE).unlink(missing_ok=True)
    with folder.replacing() as staging:
        write_report(staging, comparison, outcomes)
        if crashed:
            entries = (f"{t.course} {t.method}, seed {t.seed}: {c.cause}\n{c.details}" for t, c in crashed.items())
            (staging / CRASHES_FILE).write_text("\n".join(entries), encoding="utf-8", errors="replace")
    return comparison
