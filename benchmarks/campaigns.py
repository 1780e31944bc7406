"""A benchmark's runs as a campaign, which resumes and keeps each run's folder."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial

from epinav.campaign.conduct import conduct, outcomes_in
from epinav.campaign.trial import Outcome, Trial
from epinav.campaign.workers import LocalWorkers
from epinav.cli.common import progress
from epinav.core.errors import EpinavError
from epinav.formats.output_folder import REPORT_FILE


def by_method(name: str, trials: Sequence[Trial], options: argparse.Namespace) -> dict[str, list[Outcome]]:
    """Each method's outcomes, in the order of `trials`. The campaign's folder is `name` in --out."""
    out, tell = options.out / name, partial(print, file=sys.stderr)
    with progress() as show:
        comparison = conduct(trials, out, LocalWorkers(options.workers), on_progress=show, on_note=tell, brief=True)
    for crash in comparison.crashes:
        raise EpinavError(f"{crash.method}, seed {crash.seed}: {crash.verdict}. See {out / crash.link}")
    tell(f"{comparison.verdict}: {out / REPORT_FILE}")
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes_in(out, trials):
        groups.setdefault(outcome.trial.method, []).append(outcome)
    return groups
