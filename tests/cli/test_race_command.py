import csv
import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from mcap.reader import make_reader
from rosbags.typesys import Stores, get_typestore

from support.command_line import refusal, run

RUN_FILES = {"report.html", "run.mcap", "summary.json", "trajectory.csv"}


@pytest.fixture
def track(tmp_path):
    path = tmp_path / "<b>two.csv"
    path.write_text("x,y,z,yaw\n0,0,2,0\n10,2,2.5,0.3\n")
    return path


def test_a_race_leaves_a_whole_run_folder(capsys, track, tmp_path):
    out = tmp_path / "run"
    summary = json.loads(run(capsys, "race", "--track", track, "--laps", 1, "--out", out, "--json"))
    assert {path.name for path in out.iterdir()} == RUN_FILES
    assert summary == json.loads((out / "summary.json").read_text())
    assert (summary["gates_passed"], summary["gates_total"], summary["collisions"]) == (2, 2, 0)
    assert min(summary[key] for key in ("nees", "wall_time_s", "frame_ms_p50", "plan_ms_p95", "track_ms_p50")) > 0

    rows = list(csv.DictReader((out / "trajectory.csv").read_text().splitlines()))
    errors_m = [[float(row[axis]) - float(row[f"est_{axis}"]) for axis in "xyz"] for row in rows]
    assert np.sqrt(np.square(errors_m).sum(1).mean()) == pytest.approx(summary["rms_error_whole_run_m"])
    assert {row["source"] for row in rows} == {"camera", "gps", "none"}

    with (out / "run.mcap").open("rb") as file:
        beliefs = [message.data for _, _, message in make_reader(file).iter_messages("/belief")]
    last = get_typestore(Stores.ROS2_JAZZY).deserialize_cdr(beliefs[-1], "nav_msgs/msg/Odometry")
    assert (len(beliefs), last.pose.pose.position.x) == (len(rows), float(rows[-1]["est_x"]))

    report = (out / "report.html").read_text()
    assert "&lt;b&gt;two" in report
    assert "<b>two" not in report
    assert report.count("<img") == report.count('<img src="data:image/png') > 2


def test_an_earlier_run_is_replaced_only_when_asked(capsys, track, tmp_path):
    (tmp_path / "summary.json").write_text("earlier")
    arguments = ("race", "--track", track, "--laps", 1, "--no-camera", "--out", tmp_path)
    assert "--overwrite" in refusal(capsys, *arguments)
    assert "--overwrite" in refusal(capsys, "train", "sim:full", "--out", tmp_path)
    assert (tmp_path / "summary.json").read_text() == "earlier"
    run(capsys, *arguments, "--overwrite")
    assert {path.name for path in tmp_path.iterdir()} == RUN_FILES | {track.name}


def test_an_interrupted_race_keeps_what_it_recorded(tmp_path):
    out = tmp_path / "run"
    with subprocess.Popen([sys.executable, "-m", "epinav", "race", "--laps", "100", "--out", out]) as process:
        while process.poll() is None and not ((out / "run.mcap").exists() and (out / "run.mcap").stat().st_size > 1e6):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    summary = json.loads((out / "summary.json").read_text())
    assert (process.returncode, summary["ended"]) == (130, "interrupted")
    assert {path.name for path in out.iterdir()} == RUN_FILES
    assert len((out / "trajectory.csv").read_text().splitlines()) == 1 + round(summary["simulated_s"] * 50)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--track nowhere.csv", "nowhere.csv does not exist"),
        ("--laps 0", "laps"),
        ("--laps many", "--laps"),
        ("--seed -1", "seed"),
        ("--model nothing", "aleatoric, epistemic, full"),
        ("--filter best", "calibrated, paper, learned"),
        ("--filter json:dumps", "NoiseModel"),
        ("--planner best", "belief, "),
        ("--fault rain@1+2", "fog@10+2"),
        ("--map-error nan", "map error"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(capsys, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in refusal(capsys, "race", *arguments.split())
    assert not any(tmp_path.iterdir())


def test_a_gate_unlike_the_models_is_refused(capsys, track):
    track.write_text("x,y,z,yaw,width,height\n0,0,2,0,2.5,2.5\n")
    assert "trained on 1.6 x 1.6 m gates" in refusal(capsys, "race", "--track", track, "--laps", 1)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("perception.onnx", lambda content: content[:1000], "perception.onnx does not match its checksum"),
        ("field.safetensors", lambda content: b"", "field.safetensors does not match its checksum"),
        ("manifest.json", lambda content: content[:-20], "is not JSON"),
        ("manifest.json", lambda content: content.replace(b'"format_version": 1', b'"format_version": 9'), "version 9"),
        ("manifest.json", lambda content: content.replace(b'"twist",', b""), "pose axes"),
    ],
)
def test_a_damaged_model_is_refused(capsys, model, tmp_path, file, damage, cause):
    path = shutil.copytree(model.folder, tmp_path / "model") / file
    path.write_bytes(damage(path.read_bytes()))
    assert cause in refusal(capsys, "race", "--model", path.parent)
