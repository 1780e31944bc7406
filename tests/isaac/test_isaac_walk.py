"""Walks through the publisher and the bridge, fed from MuJoCo in Isaac Lab's layouts."""

import json

import numpy as np
import pytest

from benchmarks.isaac_stand_in import StandIn, streaming
from epinav.cli import main
from epinav.core.footholds import FootholdLog
from epinav.formats.foothold_log import read_logs
from support.command_line import refusal, run
from support.servers import serving
from support.terrain import level


@pytest.fixture(scope="module")
def bridge():
    with serving("sim_bridge") as server:
        yield server.address


def yard():
    return level(120, 160, origin_m=(-2.0, -3.0))


def walk(capsys, bridge, out):
    return json.loads(run(capsys, "walk", "--sim", f"isaac://{bridge}?env=1", "--goal", 3.5, 0, "--out", out, "--json"))


@pytest.mark.parametrize(("version", "obstacle"), [(2, "wall"), (3, "hole")])
def test_a_walk_goes_round_what_only_its_scans_show(bridge, capsys, tmp_path, version, obstacle):
    """The scanner sees 1.5 m ahead, so the first plan knows nothing of the obstacle."""
    ground = yard()
    stand_in = StandIn(ground, version, scanner_m=(2.0, 2.4, 0.1, 0.5))
    if obstacle == "wall":
        ground.values[50:70, 76:84] = 0.4
        stand_in.reset()
    else:
        stand_in.hole = lambda points_m: (np.abs(points_m - (2.0, 0.0)) < (0.2, 0.5)).all(1)
    with streaming(stand_in, bridge, speed=2):
        summary = walk(capsys, bridge, tmp_path)
    assert summary["reached"], summary
    assert np.linalg.norm(stand_in.robot.pose[:2] - (3.5, 0)) < 0.7
    passing = [stride.pose for stride in stand_in.strides if abs(stride.pose[0] - 2.0) < 0.2]
    assert min(abs(pose[1]) for pose in passing) > 0.55
    assert summary["foothold_error_m"] < 0.06
    assert len(read_logs(tmp_path / "footholds.npz")[0]) > 10
    assert not stand_in.arrays["vel_command_b"][[0, 2]].any()


def test_collected_footholds_are_those_that_mujoco_made(bridge, capsys, tmp_path):
    ground = level(160, 400, origin_m=(-2.0, -4.0))
    ground.values[:] = 0.08 * ground.extent.centres_m(np.arange(160 * 400))[:, 0].reshape(160, 400)
    stand_in = StandIn(ground, 3, scanner_m=(1.6, 1.0, 0.1, 0.0))  # the stock scanner
    stand_in.arrays["is_standing_env"][:], stand_in.arrays["vel_command_b"][1] = False, (0.4, 0.0, 0.05)
    with streaming(stand_in, bridge, speed=10, scan_every=5):
        printed = run(capsys, "collect", "--sim", f"isaac://{bridge}?env=1", "--count", 20, "--out", tmp_path, "--json")
    (log,), truth = read_logs(tmp_path), FootholdLog.of_strides(stand_in.strides[5:], ground)
    assert json.loads(printed)["strides"] == len(log) >= 20

    def shape(log):
        datum_m = log.scans_m[:, 2, 4]
        return np.median(log.footholds_m - datum_m[:, None, None] * (0, 0, 1), 0), np.nanmedian(
            log.scans_m - datum_m[:, None, None], 0
        )

    for ours, theirs in zip(shape(log), shape(truth), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=0.012)


@pytest.mark.parametrize(("terminated", "status", "ended"), [(True, 0, "fell"), (False, 1, "the simulator reset")])
def test_a_reset_ends_the_walk(bridge, capsys, tmp_path, terminated, status, ended):
    stand_in = StandIn(yard(), 2, scanner_m=(2.0, 2.4, 0.1, 0.5))

    def trip():
        if stand_in.robot.pose[0] > 0.3:
            stand_in.robot._qpos[2:7] = (
                (0.5, 0, 1, 0, 0) if terminated else stand_in.reset() or stand_in.robot._qpos[2:7]
            )

    with streaming(stand_in, bridge, speed=2, on_step=trip):
        assert (
            main(["walk", "--sim", f"isaac://{bridge}?env=1", "--goal", "1.5", "0", "--out", str(tmp_path), "--json"])
            == status
        )
    assert json.loads(capsys.readouterr().out)["ended"].startswith(ended)


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--start 0 0 0", "leave out"), ("--terrain flat", "leave out"), ("--goal 100 0", "at most 30 m")],
)
def test_what_isaac_decides_is_refused(bridge, capsys, options, cause):
    assert cause in refusal(capsys, "walk", "--sim", f"isaac://{bridge}", *options.split())


def test_steps_too_far_apart_for_footfalls_are_refused(bridge, capsys, tmp_path):
    stand_in = StandIn(yard(), 3, scanner_m=(1.6, 1.0, 0.1, 0.0))
    stand_in.env.step_dt = 0.05
    with streaming(stand_in, bridge, speed=10):
        assert "0.05 s apart" in refusal(capsys, "collect", "--sim", f"isaac://{bridge}?env=1", "--out", tmp_path)
