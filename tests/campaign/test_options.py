import importlib.util

import pytest

from epinav.campaign.folder import opened
from epinav.campaign.identity import run_names
from epinav.cli import main
from epinav.cli.campaign_options import trials_of
from support.command_line import refusal
from support.programs import free_port, needs


def test_repeated_options_and_methods_are_crossed_seed_by_seed():
    words = "--track random:{seed} --track=random:7 --filter paper --filter learned --fault fog@1+1 --fault black@3+1"
    trials = trials_of("race", words.split(), ["", "--no-gps --laps 1"], range(5, 7))
    assert [trial.seed for trial in trials] == [5] * 8 + [6] * 8
    assert [trial.course for trial in trials[:8:4]] == ["track random:{seed}", "track random:7"]
    assert [trial.method for trial in trials[1:3]] == ["filter learned", "no-gps, laps 1, filter paper"]
    settings = trials[10].setup.describe()
    assert (settings["gps"], settings["laps"], settings["filter"], len(settings["faults"])) == (False, 1, "paper", 2)
    assert len({trial.setup.scenario.track.name for trial in trials}) == 3


def test_an_option_of_several_numbers_varies_as_one():
    trials = trials_of("walk", ["--goal", "2", "-1", "--goal", "3", "0"], [], range(1))
    assert [trial.setup.goal_m for trial in trials] == [(2, -1), (3, 0)]


def test_a_run_is_named_for_what_decides_it(tmp_path):
    def name(*words, seed=0):
        return next(
            iter(run_names(trials_of("race", ["--track", str(track), *words], [], range(seed, seed + 1))).values())
        )

    (track := tmp_path / "track.csv").write_text("x,y,z,yaw\n0,0,2,0\n")
    before = name()
    assert name("--filter", "calibrated") == before
    others = [name(seed=1), name("--no-gps"), name("--model", "full"), name("--fault", "fog@1+1")]
    track.write_text("x,y,z,yaw\n0,0,2.0000000001,0\n")
    assert len({before, name(), *others}) == 6


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("swim", "one of race, fly, walk"),
        ("race --rule mean", "epinav race --help"),
        ("race --laps", "takes 1 value"),
        ("race --laps many", "--laps"),
        ("race --seed 3", "--first-seed"),
        ("race --realtime", "repeat exactly"),
        ("race --remote", "does not go with"),
        ("race --sim airsim://127.0.0.1:1", "--sim builtin"),
        ("race --filter calibrated --filter kalman", "unknown filter"),
        ("race --filter absent:Class", "cannot be loaded"),
        ("race --track absent.csv", "absent.csv"),
        ("race --laps 1 --laps 2 --method=--laps=3", "several values"),
        ("race --method='", "quotation"),
        ("race --laps 1 --laps 2 --seeds 20000", "over the limit"),
        ("fly --ray local", "HOST:PORT"),
        ("fly --ray 127.0.0.1:1 --workers 2", "--workers"),
        ("walk --cost epistemic --cost cheap", "cheap"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(capsys, tmp_path, monkeypatch, line, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in refusal(capsys, "campaign", *line.split())
    assert not any(tmp_path.iterdir())


def test_a_folder_in_use_or_of_other_things_is_refused(capsys, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "other than a campaign" in refusal(capsys, "campaign", "fly", "--out", tmp_path)
    with opened(tmp_path / "busy"):
        assert "another campaign" in refusal(capsys, "campaign", "fly", "--out", tmp_path / "busy")


def test_an_absent_cluster_is_named(capsys, tmp_path):
    needs(importlib.util.find_spec("ray"), "the ray extra")
    assert main(["campaign", "fly", "--ray", f"127.0.0.1:{free_port()}", "--out", str(tmp_path)]) == 1
    assert "no Ray cluster answers" in capsys.readouterr().err


@pytest.mark.parametrize("folder", [".", "elsewhere"])
def test_a_run_is_named_for_modules_that_its_noise_model_imports_late(tmp_path, monkeypatch, folder):
    package = tmp_path / folder / f"late_{len(folder)}"
    package.mkdir(parents=True)
    (package / "noise.py").write_text(
        "from epinav.filtering.noise_models import CalibratedNoise\n"
        "class Noise(CalibratedNoise):\n    def read(self, frame, sighting):\n        from . import knob\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(package.parent)
    names = []
    for knob, unrelated in ((1, 1), (1, 2), (2, 2)):
        (package / "knob.py").write_text(f"K = {knob}\n")
        (package / "unrelated.py").write_text(f"K = {unrelated}\n")
        names += run_names(trials_of("race", ["--filter", f"{package.name}.noise:Noise"], [], range(1))).values()
    assert names[0] == names[1] != names[2]
