import csv
import json

import mujoco
import numpy as np
import pytest

from benchmarks import walkers
from epinav.core.grid import Extent, Grid
from epinav.core.scan import heights_at, to_body
from epinav.core.terrain_names import COURSE, TERRAINS
from epinav.formats.elevation_file import read_elevation
from epinav.formats.foothold_log import read_logs
from epinav.sim.legged.body import FORE, HIP_X_M, HIP_Y_M, LEFT, go1_on
from epinav.sim.legged.quadruped import Quadruped
from epinav.sim.legged.terrains import KINDS
from epinav.sim.legged.trot import leg_angles
from epinav.terrain.stability import stability_margins_m
from support.command_line import refusal, run
from support.terrain import level


def test_inverse_kinematics_puts_mujocos_feet_where_asked():
    model, rng = go1_on(level()), np.random.default_rng(0)
    data, wanted_m = mujoco.MjData(model), rng.uniform([-0.1, -0.05, -0.3], [0.1, 0.05, -0.15], (4, 3))
    wanted_m[:, 1] += 0.08 * LEFT
    data.qpos[7:] = np.ravel([leg_angles(*foot, left) for foot, left in zip(wanted_m, LEFT, strict=True)])
    mujoco.mj_forward(model, data)
    assert np.allclose(data.site_xpos - np.column_stack([FORE * HIP_X_M, LEFT * HIP_Y_M, np.zeros(4)]), wanted_m)
    assert model.body_mass.sum() == pytest.approx(12.74, abs=0.01)


@pytest.mark.parametrize("command", [(0.6, 0, 0), (-0.25, 0, 0), (0, 0.2, 0), (0.3, 0, -0.8)])
def test_the_trot_follows_commands(command):
    robot = Quadruped(level(200, 200), np.array([5.0, 5.0, 1.0]))
    robot.walk(np.array(command, float), 4)
    before, strides = robot.pose, robot.walk(np.array(command, float), 0.56)
    turned = (robot.pose[2] - before[2] + np.pi) % (2 * np.pi) - np.pi
    moved_m = to_body(before + np.array([0, 0, turned / 2]), robot.pose[None, :2])[0]
    assert np.allclose(np.append(moved_m, turned) / 0.56, command, atol=0.08)
    assert len(strides) == 2


def test_touchdowns_lie_on_the_ground_that_the_map_describes():
    x_m, y_m = np.meshgrid(np.arange(80) * 0.05, np.arange(50) * 0.05)
    ground = Grid(Extent((10.0, -7.0), 0.05, 50, 80), (3 + 0.15 * x_m - 0.08 * y_m).astype(np.float32))
    strides = Quadruped(ground, np.array([10.8, -6.0, 0.2])).walk(np.array([0.5, 0, 0]), 4)
    feet_m = np.vstack([stride.footholds_m for stride in strides[2:]])
    assert np.abs(feet_m[:, 2] - heights_at(ground, feet_m[:, :2])).mean() < 0.015


def test_the_body_cannot_pass_through_a_wall():
    ground = level()
    ground.values[:, 40:] = 0.5
    robot = Quadruped(ground, np.array([1.0, 1.5, 0]))
    robot.walk(np.array([0.5, 0, 0]), 6)
    assert robot.pose[0] < 2


def test_stability_margin_of_a_rectangle():
    feet_m = np.array([[[0.2, 0.1], [0.2, -0.1], [-0.2, 0.1], [-0.2, -0.1]]] * 3)
    assert np.allclose(stability_margins_m(feet_m, np.array([[0, 0], [0.17, 0], [0, 0.15]])), [0.1, 0.03, -0.05])


def test_planning_arrives_where_walking_straight_does_not(tmp_path):
    planned = [walkers.walk(walkers.Walker("ours").setup(walkers.WalkScenario(seed=seed))) for seed in range(5)]
    assert sum(result.summary.reached for result in planned) >= 4
    setups = [walkers.Walker("straight", "obstacle").setup(walkers.WalkScenario(seed=seed)) for seed in range(5)]
    assert sum(walkers.straight(setup, tmp_path).reached for setup in setups) <= 2


def test_a_walk_on_a_users_map_leaves_a_whole_run_folder(capsys, tmp_path):
    heights_m, name = np.zeros((60, 100)), "<b>yard.npy"
    heights_m[:35, 48:52], heights_m[5:9, 70:74] = 0.4, np.nan
    np.save(tmp_path / name, heights_m)
    arguments = "--terrain", tmp_path / name, "--resolution", 0.05, "--out", tmp_path / "run", "--json"
    summary = json.loads(run(capsys, "walk", *arguments))
    assert (summary["reached"], summary["fell"]) == (True, False)
    assert summary["path_length_m"] > 3.5
    with (tmp_path / "run/trajectory.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert min(float(row["y"]) for row in rows if abs(float(row["x"]) - 2.5) < 0.1) > 1.85
    page = (tmp_path / "run/report.html").read_text()
    assert "&lt;b&gt;yard.npy" in page
    assert np.allclose(read_elevation(tmp_path / "run/run.mcap").values, heights_m, equal_nan=True)
    assert len(read_logs(tmp_path / "run")[0]) == pytest.approx(summary["walk_time_s"] / 0.28, abs=2)


def test_an_impossible_walk_is_refused_and_leaves_nothing(capsys, tmp_path):
    heights_m = np.zeros((60, 100))
    heights_m[:, 48:52] = 0.4
    np.save(tmp_path / "split.npy", heights_m)
    split = "walk", "--terrain", tmp_path / "split.npy", "--resolution", 0.05, "--out", tmp_path / "run"
    assert "walled in" in refusal(capsys, *split, "--start", 1, 1.5, 0, "--goal", 4, 1.5)
    assert "off the map" in refusal(capsys, *split, "--goal", 40, 1.5)
    assert "radians" in refusal(capsys, *split, "--start", 1, 1.5, 90)
    assert "stairs" in refusal(capsys, "walk", "--terrain", "lava")
    assert "needs a foothold model" in refusal(capsys, "walk", "--model", "full")
    assert not (tmp_path / "run").exists()


def test_the_command_line_lists_every_terrain():
    assert (COURSE, *KINDS) == TERRAINS
