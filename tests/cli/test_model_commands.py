import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from epinav.sim.gate_views import SPACE, examples
from support.command_line import refusal, run


def test_perceive_reads_poses_and_flags_a_black_picture(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shot = examples(seed=5)[5:6]
    Image.fromarray(shot.frames[0]).resize((512, 384), Image.Resampling.NEAREST).save("=gate.png")
    Image.new("L", (128, 96)).save("black.jpg")
    gate, black = csv.DictReader(run(capsys, "perceive", "=gate.png", "black.jpg").splitlines())
    assert (gate.pop("file"), gate.pop("usable"), black["usable"]) == ("./=gate.png", "true", "false")
    assert list(gate) == ["x", "y", "z", "roll", "pitch", "yaw"]
    assert np.allclose([float(value) for value in gate.values()], SPACE.to_cartesian(shot.poses), atol=0.1)


def test_perceive_refuses_what_it_would_misread(capsys, tmp_path):
    Image.new("RGB", (160, 90)).save(tmp_path / "wide.png")
    (tmp_path / "text.png").write_text("not a picture")
    assert "proportions" in refusal(capsys, "perceive", tmp_path / "wide.png")
    assert "cannot be read as a picture" in refusal(capsys, "perceive", tmp_path / "text.png")


def test_uncertainty_is_larger_on_the_withheld_side(capsys, tmp_path):
    poses = tmp_path / "poses.csv"
    poses.write_text("x,y,z,roll,pitch,yaw\n-5,-2,0,0,0,0.4\n-5,2,0,0,0,-0.4\n")
    right, left = json.loads(run(capsys, "uncertainty", poses, "--json"))
    assert (right["y"], left["y"]) == (-2, 2)
    assert left["sd_y"] > 5 * right["sd_y"]


@pytest.mark.parametrize(("arguments", "cause"), [("sim:mars", "sim:epistemic"), ("sim:full --minutes 0", "--minutes")])
def test_train_refuses_bad_input(capsys, tmp_path, arguments, cause):
    assert cause in refusal(capsys, "train", *arguments.split(), "--out", tmp_path)


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    script = "from epinav.models.folder import Model; from epinav.perception.perceiver import *; Perceiver(Model())"
    subprocess.run([sys.executable, "-c", script], env={"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*"))
