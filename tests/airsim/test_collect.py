import csv
import json

import numpy as np
import pytest
from PIL import Image

from epinav.core.airsim_settings import camera_entry
from epinav.core.camera import Camera
from epinav.core.pose_space import CARTESIAN_AXES
from epinav.core.sensors import Frame
from epinav.core.stop import Stop
from epinav.core.track import Gate, Track
from epinav.formats.dataset_file import read_dataset_facts
from epinav.formats.playback import play
from epinav.formats.track_file import read_track
from epinav.models.folder import Model
from epinav.perception.perceiver import Perceiver
from epinav.runs.collect import Recipe
from epinav.runs.takes import open_studio
from epinav.sim.gate_views import SPACE, Coverage, sample_poses
from support.airsim import airsim
from support.command_line import refusal, run


def table(folder):
    rows = list(csv.DictReader((folder / "poses.csv").read_text().splitlines()))
    return rows, np.array([[float(row[axis]) for axis in CARTESIAN_AXES] for row in rows])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def typical_error(folder):
    """Of the bundled model on the views, against their labels, on each sight axis."""
    (rows, poses), perceiver = table(folder), Perceiver(Model("full"))
    read = [perceiver.perceive(Frame(0.0, 0, np.array(Image.open(folder / row["file"])))).pose for row in rows]
    return np.median(np.abs(SPACE.residual(np.array(read), SPACE.from_cartesian(poses))), axis=0)


def test_views_keep_to_their_ranges_and_regions_and_show_their_poses(capsys, tmp_path):
    shaping = ("--range", "range=3:8", "--withhold", "y=0:20,z=0:20", "--noisy", "view_azimuth_deg=-60:-30")
    figures = json.loads(run(capsys, "collect", "--out", tmp_path, "--count", 150, *shaping, "--json"))
    (rows, poses), facts = table(tmp_path), read_dataset_facts(tmp_path)
    clips = [row["clip"] for row in rows if row["clip"]]
    assert (figures["frames"], len(rows), len(clips), len(set(clips))) == (270, 270, 120, 4)
    assert (facts.camera, facts.landmark_size_m) == (Camera(), (1.6, 1.6))
    assert np.exp(facts.ranges["log_range"]) == pytest.approx([3, 8])
    assert (np.abs(np.linalg.norm(poses[:, :3], axis=1) - 5.5) < 2.501).all()
    assert not (poses[:, 1:3] > 0).all(1).any() and (poses[:, 1] > 0).any() and (poses[:, 2] > 0).any()
    grain = np.array([np.diff(np.array(Image.open(tmp_path / row["file"]), float), axis=0).std() for row in rows])
    assert np.array_equal(grain > 60, SPACE.from_cartesian(poses)[:, 0] < np.radians(-30)) and (grain > 60).any()
    assert typical_error(tmp_path).max() < 0.05


def test_an_interrupted_collection_resumes_to_the_same_dataset(tmp_path):
    stop, recipe = Stop(), Recipe(camera=Camera(32, 24))
    part = recipe.collect(tmp_path / "resumed", 40, stop=stop, show=lambda _, done: done > 0.5 and stop.set())
    rest = recipe.collect(tmp_path / "resumed", 40)
    recipe.collect(tmp_path / "whole", 40)
    assert 0 < rest["new_frames"] == 160 - part["frames"]
    assert contents(tmp_path / "resumed") == contents(tmp_path / "whole")
    assert Recipe(seed=1).collect(tmp_path / "whole", 1) == {"frames": 191, "new_frames": 31}


@pytest.mark.parametrize("dialect", ["airsim-1.5", "colosseum"])
def test_airsims_views_are_labelled_with_the_cameras_pose(capsys, tmp_path, dialect):
    camera = Camera(uptilt_rad=0.3, pan_rad=0.2, offset_m=(0.4, -0.1, 0.2))
    vehicles = {"Drone": {"X": 8, "Y": 5, "Cameras": {"nose": camera_entry(camera)}}}
    faults = ("empty-image/9", "repeated-image/7")
    with airsim(*faults, dialect=dialect, settings=json.dumps({"Vehicles": vehicles})) as server:
        run(capsys, "collect", "--sim", server.url, "--out", tmp_path, "--count", 2)
        assert not server.level.gates
    assert read_dataset_facts(tmp_path).camera.offset_m == camera.offset_m
    assert len(table(tmp_path)[0]) == 62 and typical_error(tmp_path).max() < 0.04


def test_a_sequence_has_frames_imu_and_gps_and_is_recorded_once(capsys, tmp_path):
    with airsim() as server:
        options = ("collect", "--sim", server.url, "--out", tmp_path, "--count", 0, "--sequences", 1)
        run(capsys, *options)
        before = contents(tmp_path)
        assert "1 sequences" in run(capsys, *options) and contents(tmp_path) == before
    (folder,) = (tmp_path / "sequences").iterdir()
    feeds = list(play(folder))
    states = [state for feed in feeds for state in feed.states]
    assert sum(feed.picture is not None for feed in feeds) == pytest.approx(10 * states[-1].stamp_s, abs=2)
    assert all(state.motions for state in states) and sum(len(state.fixes) for state in states) > 50


def test_uncertain_poses_are_listed_or_added_to_a_dataset(capsys, tmp_path):
    asking = ("collect", "--where-uncertain", "--model", "epistemic", "--count", 12)
    listed = json.loads(run(capsys, *asking, "--json"))
    assert run(capsys, *asking).splitlines()[0] == "x,y,z,roll,pitch,yaw"
    run(capsys, "collect", "--out", tmp_path, "--count", 1, "--withhold", "y=0:20", "--size", 160, 120)
    (tmp_path / "poses.csv").write_text((tmp_path / "poses.csv").read_text().rstrip())  # as an editor may leave it
    before = contents(tmp_path)
    for _ in range(2):
        run(capsys, *asking, "--sim", "builtin", "--out", tmp_path)
    assert all(contents(tmp_path)[name].startswith(content) for name, content in before.items())
    np.testing.assert_allclose(table(tmp_path)[1][31:], [list(pose.values()) for pose in listed], atol=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--range x=0:1", "one of range, view_azimuth"),
        ("--range range=8:3", "LOW under HIGH"),
        ("--range range=0:5", "0.5 to 100 m"),
        ("--withhold view_azimuth=0:60", "write view_azimuth_deg"),
        ("--withhold range=0:99", "too few poses"),
        ("--size 0 10", "width_px"),
        ("--gate-size -1 1", "size must be positive"),
        ("--model full --size 64 48", "does not go with --model"),
        ("--where-uncertain", "needs --model"),
        ("--where-uncertain --model full", "both --sim and --out"),
    ],
)
def test_bad_options_get_one_line_and_leave_no_folder(capsys, tmp_path, options, cause):
    assert cause in refusal(capsys, "collect", "--out", tmp_path / "views", *options.split())
    assert not (tmp_path / "views").exists()


def test_a_folder_that_holds_something_else_is_left_alone(capsys, tmp_path):
    run(capsys, "collect", "--out", tmp_path / "views", "--count", 0)
    before = contents(tmp_path)
    assert "not empty" in refusal(capsys, "collect", "--out", tmp_path)
    assert "width_px=64" in refusal(capsys, "collect", "--out", tmp_path / "views", "--size", 64, 48)
    assert contents(tmp_path) == before


def test_the_labelled_gate_is_nearer_than_any_of_the_levels_own():
    track, rng = read_track(), np.random.default_rng(0)
    poses = sample_poses(60, Camera(), Coverage(), rng)
    poses[:30, 2] = np.log(16)
    with airsim(track=track) as server, open_studio(server.url, None, (1.6, 1.6)) as studio:
        for pose in poses:
            range_m = np.exp(studio.film(pose[None], rng).poses[0, 2])
            apart_m = [np.linalg.norm(gate.position_m - server.drone.state[:3]) for gate in track.gates]
            assert min(apart_m) > 1.3 * range_m + 0.8


def test_a_level_with_no_room_is_refused(capsys, tmp_path):
    tower = Track(tuple(Gate(np.array([0.0, 0.0, height_m]), 0.0) for height_m in range(2, 60, 3)))
    with airsim(track=tower) as server:
        said = refusal(capsys, "collect", "--sim", f"{server.url}?roam=0", "--out", tmp_path, "--count", 1)
        assert "no room within roam=0" in said and len(server.level.gates) == len(tower.gates)


def test_frames_of_another_renderer_are_not_mixed_in(capsys, tmp_path):
    collecting = ("collect", "--out", tmp_path, "--count", 0, "--sim")
    with airsim() as server, airsim() as moved, airsim(dialect="cosys") as cosys:
        run(capsys, *collecting, server.url)
        before = contents(tmp_path)
        for sim, cause in {
            f"{server.url}?opening=2": "opening=1.6, and these would be with opening=2",
            f"{server.url}?pixels=rgb": "pixels=rgb",
            cosys.url: "simulator=Cosys-AirSim",
            "builtin": "simulator=builtin",
        }.items():
            assert cause in refusal(capsys, *collecting, sim)
        run(capsys, *collecting, f"{moved.url}?roam=50&timeout=20")
        assert contents(tmp_path) == before
        facts = tmp_path / "dataset.json"
        facts.write_text(facts.read_text().replace("RedGate16x16", "BlueGate"))
        assert "asset=BlueGate" in refusal(capsys, *collecting, server.url)
        facts.write_text(read_dataset_facts(tmp_path).model_dump_json(exclude={"rendered_by"}))
        run(capsys, *collecting, server.url)  # a dataset that does not say is taken to match
        assert contents(tmp_path) == before
