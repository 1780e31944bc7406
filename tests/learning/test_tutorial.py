"""Run the tutorial as it is written, then put its model and data through the rest of the path."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from epinav.cli import main
from epinav.core.errors import InputError
from epinav.learning import Conventions, evaluate_model, train_model
from epinav.models.folder import ALLOW_FAILED, Model
from epinav.perception.networks import load_networks
from epinav.perception.perceiver import Perceiver
from support.command_line import refusal, run
from support.programs import ROOT

PAGE = (ROOT / "docs" / "tutorial.md").read_text()


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    """What each command of the tutorial printed, by its second word, and the folder that it ran in."""
    folder = tmp_path_factory.mktemp("tutorial")
    (folder / "examples").symlink_to(ROOT / "examples")
    programs, said = {"python": [sys.executable], "epinav": [sys.executable, "-m", "epinav"]}, {"folder": folder}
    for line in "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.S)).splitlines():
        program, *words = shlex.split(line)
        done = subprocess.run([*programs[program], *words], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        said[words[0]] = done.stdout
    return said


@pytest.fixture
def runs(printed, monkeypatch):
    monkeypatch.chdir(printed["folder"])
    return printed["folder"] / "runs"


def relabelled(runs, folder, change):
    """The test images, with `change` applied to the rows of their table."""
    shutil.copytree(runs / "floor-test", folder)
    header, *rows = csv.reader((folder / "poses.csv").read_text().splitlines())
    with (folder / "poses.csv").open("w") as file:
        csv.writer(file).writerows([header, *change(rows)])
    return folder


def test_the_model_is_honest_with_and_without_data(printed, runs):
    assert printed["train"].startswith("Calibration passed")
    summary = json.loads((runs / "floor-check" / "summary.json").read_text())
    assert summary["passed"]
    assert max(summary["median_error"].values()) < 0.4
    assert all(0.5 < summary["rms_sd"][axis] / summary["rms_error"][axis] < 2.5 for axis in "xy")
    assert min(summary["coverage_95"].values()) > 0.88
    assert sorted(path.suffix for path in (runs / "floor-model").iterdir()).count("") == 0  # no scratch is left


def test_the_poses_to_collect_are_in_the_blind_spot(printed):
    poses = np.loadtxt(printed["collect"].splitlines()[1:], delimiter=",")
    assert len(poses) == 10
    assert np.abs(poses - 4).max() < 1.5


def test_the_plan_goes_round_the_blind_spot(runs, capsys):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], {})
    sds, plan = capsys.readouterr().out.splitlines()
    edge, middle = map(float, sds.split()[-2:])
    assert middle > 3 * edge
    assert float(re.fullmatch(r"(?:ok|tight): it keeps (.*) m from the middle", plan)[1]) > 1.0


def test_wrong_labels_fail_an_evaluation_and_names_stay_text(runs, tmp_path, capsys):
    shifted = relabelled(runs, tmp_path / "<b>shifted", lambda rows: [(n, float(x) + 3, y) for n, x, y in rows])
    assert main(["evaluate", str(shifted), "--model", "runs/floor-model", "--out", str(tmp_path / "out")]) == 1
    assert "FAILED: the 95% intervals of x hold only" in capsys.readouterr().out
    page = (tmp_path / "out" / "report.html").read_text()
    assert "calibration failed" in page
    assert "&lt;b&gt;shifted" in page


def test_labels_from_another_origin_fail_an_evaluation(runs, tmp_path):
    far = relabelled(runs, tmp_path / "far", lambda rows: [(n, x, float(y) + 50) for n, x, y in rows])
    assert "100% of the poses are outside its range in y" in evaluate_model(Model("runs/floor-model"), far).failures[0]
    with pytest.raises(InputError, match="rows of finite x,y"):
        Model("runs/floor-model").cartesian_sd([[1, 2, 3]])


def test_a_dataset_too_small_is_refused(runs, tmp_path, capsys):
    small = relabelled(runs, tmp_path / "small", lambda rows: rows[:50])
    assert "it has 50 images, and needs 200" in refusal(capsys, "train", small, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_interrupted_run_resumes_and_a_model_that_fails_is_not_served(runs, tmp_path, capsys, monkeypatch):
    shuffled = relabelled(
        runs, tmp_path / "data", lambda rows: [(a[0], *b[1:]) for a, b in zip(rows, rows[::-1], strict=True)]
    )
    out, stages = tmp_path / "model", []

    def interrupt(stage, done):
        if stage == "auxiliary network":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_model(shuffled, out, steps=20, on_progress=interrupt)
    capsys.readouterr()
    assert "unfinished training" in refusal(capsys, "train", shuffled, "--out", out, "--steps", 20, "--seed", 1)
    assert "unfinished training" in refusal(capsys, "train", shuffled, "--out", out, "--steps", 3000)
    model = train_model(shuffled, out, steps=20, on_progress=lambda stage, _: stages.append(stage))
    assert stages.count("reading images") == 0
    assert stages.count("pose network") == 1 < stages.count("auxiliary network")

    assert "no better than a guess" in model.failures[-1]
    assert "generator's images" in model.manifest.calibration.without_cycle
    assert "No usable generator" in (out / "report.html").read_text()
    capsys.readouterr()
    assert "failed its calibration" in refusal(capsys, "serve", "perception", "--model", out)
    monkeypatch.setenv(ALLOW_FAILED, "1")
    assert Model(out).hash == model.hash


class Theirs(torch.nn.Module):
    """The tutorial's network, taking BGR in 0..1, and giving y and x in centimetres."""

    def __init__(self, model):
        super().__init__()
        self.network, self.origin = load_networks(model)[0].network, torch.tensor(model.origin).float()

    def forward(self, images):
        return 100 * (self.network(255 * images.flip(1).permute(0, 2, 3, 1))[0] + self.origin).flip(1)


def test_a_frozen_module_keeps_its_answers_at_a_maps_coordinates(runs, tmp_path, capsys):
    ours, east_m = Model(runs / "floor-model"), 5_400_000.0
    far = relabelled(runs, tmp_path / "far", lambda rows: [(n, float(x) + east_m, y) for n, x, y in rows])
    declared = {"outputs": ("y", "x"), "channel_order": "bgr", "output_scale": (0.01,)}
    with pytest.raises(InputError, match=r"x = .* \+(54000|53999).*--output-offset"):
        train_model(far, tmp_path / "model", perception=Theirs(ours), conventions=Conventions(**declared))
    conventions = Conventions(**declared, output_offset=(0, east_m))
    model = train_model(far, tmp_path / "model", perception=Theirs(ours), conventions=conventions, steps=200)

    frames = Perceiver(ours).generate(np.array([[1.0, 1.0], [7.0, 6.0]]))
    read = Perceiver(model).read(frames)[0]
    assert np.allclose(read - (east_m, 0), Perceiver(ours).read(frames)[0], atol=1e-3, rtol=0)
    assert evaluate_model(model, far).passed
    row = run(capsys, "perceive", "--model", model.folder, far / "0.png").splitlines()[1]
    assert re.search(r",540000\d\.\d{2,4},", row)
