import csv
import json
import re
import signal
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from epinav.campaign.conduct import conduct, outcomes_in
from epinav.campaign.trial import Trial, bare_if_clean
from epinav.campaign.workers import Crash, attempt
from epinav.core.grid import Extent, Grid
from epinav.core.reactive import Rule
from epinav.core.scenario import Fault
from epinav.core.walk import WalkScenario
from epinav.reactive.model import ReactiveModel
from epinav.runs.fly_setup import FlySetup
from epinav.runs.walk_setup import WalkSetup
from epinav.sim.circle_track import circle_track
from support import campaigns
from support.command_line import run
from support.programs import eventually

FLIGHTS = "fly --gates 1 --seeds 3 --workers 1 --brief"


class InThisProcess:
    def __init__(self, crashing=()):
        self.crashing, self.done = crashing, 0

    def carry_out(self, tasks, stop):
        for index, task in enumerate(tasks):
            self.done += 1
            yield index, Crash("<b>broke", "the traceback") if index in self.crashing else attempt(task)


def test_a_killed_campaign_resumes_and_its_runs_are_the_commands_own(tmp_path, capsys):
    process = campaigns.start(tmp_path, FLIGHTS)
    (first,) = eventually(lambda: list(tmp_path.glob("runs/*/runs/*")), 200)
    process.kill()
    process.communicate(timeout=30)  # its worker holds the same pipes, so this also waits for that to end
    summary, out = (first / "summary.json").read_bytes(), first.parents[1]

    process = campaigns.start(tmp_path, FLIGHTS)
    eventually(lambda: len(campaigns.trajectories(out)) == 2, 200)
    process.send_signal(signal.SIGTERM)
    stopped = json.loads(process.communicate(timeout=100)[0])
    assert (process.returncode, stopped["runs_resumed"], stopped["runs_finished"]) == (130, 1, 2)

    finished = campaigns.finish(tmp_path, FLIGHTS)
    assert (finished["runs_resumed"], finished["runs_finished"]) == (2, 3)
    assert (first / "summary.json").read_bytes() == summary
    assert not (first / "run.mcap").exists()
    run(capsys, "fly", "--gates", 1, "--seed", 1002, "--out", tmp_path / "alone")
    assert max(campaigns.trajectories(out).items())[1] == (tmp_path / "alone/trajectory.csv").read_bytes()


@pytest.fixture
def walks():
    """On one seed the second method's goal lies beyond a wall."""
    heights_m = np.zeros((50, 90), np.float32)
    heights_m[:, 55:60] = 1.0
    ground = Grid(Extent((-1.0, -1.25), 0.05, 50, 90), heights_m)
    goals_m = {("near", 0): 0.6, ("=<i>$far", 0): 0.9, ("near", 1): 0.6, ("=<i>$far", 1): 2.8}
    return [
        Trial(method, "", WalkSetup(WalkScenario(ground, seed), cost="obstacle", start=(0, 0, 0), goal_m=(goal_m, 0)))
        for (method, seed), goal_m in goals_m.items()
    ]


def test_failures_are_counted_and_linked_and_crashes_are_done_again(tmp_path, walks):
    crashed = conduct(walks, tmp_path, InThisProcess(crashing=[0]))
    assert (crashed.is_complete, [row.runs for row in crashed.rows]) == (False, [1, 2])
    assert "the traceback" in (tmp_path / crashed.crashes[0].link).read_text()
    assert "<b>broke" not in (tmp_path / "report.html").read_text()

    comparison = conduct(walks, tmp_path, workers := InThisProcess())
    assert (comparison.is_complete, workers.done, (tmp_path / "crashes.txt").exists()) == (True, 1, False)
    ((failure,), far) = comparison.failures, comparison.rows[1]
    assert (failure.seed, "route" in failure.verdict) == (1, True)
    assert (far.figures["clean"].value, far.differences["clean"].value) == (0.5, -0.5)
    with (tmp_path / "runs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["method"] for row in rows[:2]] == ["near", "'=<i>$far"]
    longer_m = float(rows[1]["path_length_m"]) - float(rows[0]["path_length_m"])
    assert (far.differences["path_length_m"].value, far.differences["path_length_m"].count) == (longer_m, 1)
    page = (tmp_path / "report.html").read_text()
    links = re.findall(r'href="([^"]*)"', page)
    assert failure.link in links
    assert all((tmp_path / link).is_file() for link in links)
    assert "<i>" not in page

    (tmp_path / rows[0]["link"]).with_name("summary.json").write_text("{")
    assert conduct(walks, tmp_path, workers := InThisProcess()).rows == comparison.rows
    assert workers.done == 1


def test_a_bare_campaign_has_the_same_figures_and_whole_folders_only_of_failures(tmp_path):
    model, dark = ReactiveModel(), (Fault.parse("black@0+60"),)
    setups = [FlySetup(circle_track(1, 0), model, Rule.MEAN, gates=2, faults=faults) for faults in ((), dark)]
    trials = [Trial(method, "", setup) for method, setup in zip(("seeing", "blind"), setups, strict=True)]
    whole, bare = conduct(trials, tmp_path, InThisProcess()), [replace(each, run=bare_if_clean) for each in trials]
    assert conduct(bare, tmp_path, InThisProcess()).rows == whole.rows
    clean, failed = outcomes_in(tmp_path, bare)
    assert list(clean.folder.iterdir()) == [tmp_path / clean.link]
    assert failed.link.endswith("report.html") and (failed.folder / "run.mcap").is_file()


def noting(text, setup, folder):
    (folder / "note.txt").write_text(text)
    return bare_if_clean(setup, folder)


def test_a_trials_own_function_adds_files_and_its_arguments_name_the_run(tmp_path, walks):
    for text, runs in (("one", 1), ("one", 0), ("other", 1)):
        trials = [replace(walks[0], run=partial(noting, text))]
        conduct(trials, tmp_path, workers := InThisProcess())
        assert (workers.done, (outcomes_in(tmp_path, trials)[0].folder / "note.txt").read_text()) == (runs, text)
