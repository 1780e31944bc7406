import json
import re

import numpy as np
import pytest
from PIL import Image

from epinav.core.belief import Belief
from epinav.core.geometry import rotation_from_quaternion
from epinav.core.sensors import Frame, Motion
from epinav.core.track import Gate, Track
from epinav.formats.ros_log import RosLog
from epinav.sim.renderer import Renderer
from epinav.sim.scenery import random_scenery
from support.command_line import refusal, run
from support.flight_logs import flight, imu_rows, pose_rows, write_merged, write_rows
from support.programs import ROOT

NOISE = ("--accel-noise", 0.02, "--gyro-noise", 0.003, "--gyro-jitter", 0)


def test_the_folder_holds_what_evo_reads_and_a_report_of_plain_text(tmp_path, capsys):
    log, truth = flight(5.0)
    path = write_merged(tmp_path / "<b>$x^$.csv", log)
    truth_path, out = write_rows(tmp_path / "truth.tum", "#", pose_rows(truth), " "), tmp_path / "out"
    summary = json.loads(run(capsys, "replay", path, "--truth", truth_path, "--out", out, "--json", *NOISE))
    assert summary == json.loads((out / "summary.json").read_text())
    assert (summary["status"], summary["poses"]) == ("consistent", {"fused": 49})
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;$x^$.csv: consistent" in page
    assert not re.search(r"<b>\$|src=\"(?!data:)", page)
    covariances = np.genfromtxt(out / "covariances.csv", delimiter=",", names=True)
    assert 0.01 < np.sqrt(covariances["cov_zz"][-1]) < 0.05
    assert "not empty" in refusal(capsys, "replay", path, "--out", out)

    pytest.importorskip("evo")
    from evo.core import metrics, sync
    from evo.tools.file_interface import read_tum_trajectory_file

    pair = sync.associate_trajectories(*map(read_tum_trajectory_file, (truth_path, out / "trajectory.tum")))
    assert pair[1].check()[0]
    np.testing.assert_array_equal(pair[1].timestamps, covariances["t"])
    for relation, name in (("translation_part", "rmse_m"), ("rotation_angle_rad", "attitude_rmse_rad")):
        error = metrics.APE(metrics.PoseRelation[relation])
        error.process_data(pair)
        assert error.get_statistic(metrics.StatisticsType.rmse) == pytest.approx(summary["accuracy"][name], abs=1e-5)


def rendered(model, gate, truth):
    rng, camera = np.random.default_rng(0), model.manifest.camera
    renderer = Renderer(camera, [gate], random_scenery(rng))
    for row in range(0, len(truth), 5):
        view = camera.pose_on(truth.positions_m[row], rotation_from_quaternion(truth.quaternions_wxyz[row]))
        yield Frame(truth.stamps_s[row], row, renderer.render(*view, rng))


def test_a_runs_own_log_compares_noise_models_on_the_same_frames(model, tmp_path, capsys):
    (log, truth), gate = flight(4.0, (-4.5, -1.5, 2), 0.2), Gate(np.array([0.0, 0.0, 2.0]), 0.0)
    with (tmp_path / "run.mcap").open("wb") as file:
        written = RosLog(file, {})
        written.track(Track((gate,)))
        start = (truth.stamps_s[0], truth.positions_m[0], np.array([1.1, 2.04, 0.24]), truth.quaternions_wxyz[0])
        written.belief(Belief(*start, 1e-4 * np.eye(9)))
        for row, sample in enumerate(imu_rows(log)):
            written.motion(Motion(sample[0], row, sample[1:4], sample[4:]))
            written.truth(sample[0], np.concatenate([truth.positions_m[row], np.zeros(3), truth.quaternions_wxyz[row]]))
        for frame in rendered(model, gate, truth):
            written.frame(frame, frame.stamp_s)
        written.close()
    nees = {}
    for name in ("calibrated", "learned"):
        options = ("--model", "epistemic", "--filter", name, "--out", tmp_path / name, "--json")
        summary = json.loads(run(capsys, "replay", tmp_path, *options))
        nees[name] = summary["accuracy"]["nees"]
        assert sum(summary["frames"].values()) == 79
    assert nees["calibrated"] < min(3, nees["learned"])
    assert "give --model" in refusal(capsys, "replay", tmp_path)
    assert "would be lost" in refusal(capsys, "replay", tmp_path, "--out", tmp_path, "--overwrite")


def test_image_files_alone_start_and_carry_the_filter(model, tmp_path, capsys):
    (log, truth), rows = flight(4.0, (-4.5, -1.5, 2), 0.2), ["t,file"]
    for frame in rendered(model, Gate(np.array([0.0, 0.0, 2.0]), 0.0), truth):
        Image.fromarray(frame.pixels.repeat(2, 0).repeat(2, 1)).save(tmp_path / f"{frame.sequence}.bmp")
        rows.append(f"{frame.stamp_s},{frame.sequence}.bmp")
    (tmp_path / "images.csv").write_text("\n".join(rows))
    (tmp_path / "gate.csv").write_text("x,y,z,yaw\n0,0,2,0\n")
    arguments = ["replay", write_rows(tmp_path / "imu.csv", "t,ax,ay,az,gx,gy,gz", imu_rows(log)), *NOISE, "--json"]
    arguments += ["--model", "full", "--images", tmp_path / "images.csv", "--track", tmp_path / "gate.csv"]
    arguments += ["--truth", write_rows(tmp_path / "truth.tum", "", pose_rows(truth), " ")]
    level = json.loads(run(capsys, *arguments, "--out", tmp_path / "level", "--camera-mount", "0,0,0,0,30,0"))
    summary = json.loads(run(capsys, *arguments, "--out", tmp_path / "out"))
    assert summary["accuracy"]["rmse_m"] < 0.2
    assert (summary["status"], level["status"]) == ("consistent", "inconsistent")
    (tmp_path / "40.bmp").write_bytes(b"not a picture")
    assert "40.bmp cannot be read" in refusal(capsys, *arguments)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--time-offset", 100], "need one clock"),
        (["--position-sd", -1], "must be positive"),
        (["--column", "ax"], "NAME=HEADING"),
        (["--wind", 1], "needs --multirotor"),
        (["--filter", "paper"], "need --model"),
        (["--score-above", 1], "needs --truth"),
        (["--model", "epistemic"], "no column file"),
    ],
)
def test_bad_options_get_one_line(tmp_path, capsys, options, cause):
    assert cause in refusal(capsys, "replay", write_merged(tmp_path / "log.csv", flight(2.0)[0]), *options)


def test_the_docs_example_runs(tmp_path, monkeypatch, capsys):
    log, truth = flight(4.0)
    write_merged(tmp_path / "flight.csv", log)
    write_rows(tmp_path / "truth.tum", "", pose_rows(truth), " ")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/replay.md").read_text(), re.S)[1], {})
    assert capsys.readouterr().out.startswith("Consistent")
