"""Files that earlier releases wrote, opened by everything that reads such files. Never write them again.

Each archive is from write.py at the commit that it is named for: 1e7c165 is the first release, which only raced.
0.1.0/ is from between the two, and has the first moments of a race and a flight, and a short walk.
"""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import redis
import torch

from epinav.campaign.comparison import Comparison
from epinav.campaign.conduct import conduct
from epinav.campaign.workers import LocalWorkers
from epinav.cli.campaign_options import trials_of
from epinav.client import CostmapClient
from epinav.core.grid import Extent, Grid
from epinav.core.legged import CostSettings
from epinav.core.reactive import Memory, Rule
from epinav.core.sensors import Frame
from epinav.core.stop import Stop
from epinav.core.track import Gate
from epinav.formats.elevation_file import read_elevation
from epinav.formats.foothold_log import read_logs
from epinav.formats.log_file import read_log
from epinav.formats.playback import play
from epinav.formats.posed_images import read_posed_images
from epinav.formats.sensor_log import LogOptions
from epinav.models.bundle import BUNDLED
from epinav.models.folder import Model
from epinav.perception.networks import differentiable_cycle
from epinav.perception.perceiver import Perceiver
from epinav.reactive.encoding import LatentEncoder
from epinav.reactive.model import ReactiveModel
from epinav.reactive.steering import Steerer
from epinav.replay.summary import ReplaySummary
from epinav.rpc.sensing import read_estimate
from epinav.runs.fly_summary import FlySummary
from epinav.runs.summary import Summary
from epinav.runs.walk_scorer import WalkSummary
from epinav.terrain.model import FootholdModel
from epinav.v1.checkpoint_pb2 import Checkpoint
from epinav.v1.filter_pb2 import TrackRequest, TrackResponse
from epinav.v1.filter_pb2_grpc import FilterServiceStub
from support.command_line import run
from support.programs import Redis
from support.scenes import GATE
from support.servers import channel_to, serving

RELEASED = Path(__file__).parent / "0.1.0"
READINGS = json.loads((RELEASED / "readings.json").read_text())
"""What that release made of the race's first frame."""
FIRST, LAST = "1e7c165", "5a26723"


def summary_of(kind, release=RELEASED):
    return json.loads((release / kind / "summary.json").read_text())


@pytest.fixture
def release(request, tmp_path, monkeypatch):
    """A copy to work in: of the last release, unless the test names another.

    The weights are still the bundled ones. Before training those again, keep them beside their manifests.
    """
    name, copy = getattr(request, "param", LAST), tmp_path / "release"
    if name == RELEASED.name:
        shutil.copytree(RELEASED, copy)
    else:
        with tarfile.open(RELEASED.with_name(f"{name}.tar.xz")) as archive:
            archive.extractall(copy, filter="data")
    for model in (copy / "models").iterdir():
        shutil.copytree(BUNDLED / model.name, model, ignore=lambda *_: ["manifest.json"], dirs_exist_ok=True)
    monkeypatch.chdir(copy)
    return copy


def of(*releases):
    return pytest.mark.parametrize("release", releases, indirect=True)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(("kind", "summary"), [("race", Summary), ("fly", FlySummary), ("walk", WalkSummary)])
def test_summaries_keep_their_fields(kind, summary):
    assert summary.model_validate(summary_of(kind)).model_dump().items() >= summary_of(kind).items()


@pytest.mark.parametrize("kind", ["race", "fly"])
def test_a_drones_log_plays_as_it_was_flown(kind):
    feeds = list(play(RELEASED / kind))
    flown_m = np.loadtxt(RELEASED / kind / "trajectory.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
    np.testing.assert_allclose([state.position_m for feed in feeds for state in feed.states], flown_m)
    log = read_log(RELEASED / kind / "run.mcap", LogOptions(use_images=True))
    assert len(log.images.stamps_s) == sum(feed.picture is not None for feed in feeds) > 0


@of(FIRST, "0.1.0", LAST)
def test_a_race_replays_through_its_model(release, capsys):
    summary = Summary.model_validate(summary_of("race", release))
    assert Model("models/epistemic").hash == summary.settings["model_hash"]
    replay = json.loads(run(capsys, "replay", "race", "--model", "models/epistemic", "--out", "again", "--json"))
    assert replay["frames"]["fused"] > 0


@of(FIRST)
@pytest.mark.parametrize("name", ["aleatoric", "epistemic", "full"])
def test_pose_models_read_a_frame_as_they_did(release, name):
    (model := Model(f"models/{name}")).check_files()
    picture = next(feed.picture for feed in play(RELEASED / "race") if feed.picture)
    sighting = Perceiver(model).perceive(Frame(0, 0, picture.colour))
    np.testing.assert_allclose(sighting.pose, READINGS[name]["pose"], atol=1e-3)
    np.testing.assert_allclose(
        model.field.covariance(sighting.pose[None])[0].diagonal(), READINGS[name]["variances"], rtol=0.02
    )


@of("0.1.0")
def test_the_reactive_model_steers_as_it_did(release):
    (model := ReactiveModel("models/reactive")).check_files()
    assert model.hash == summary_of("fly")["settings"]["model_hash"]
    picture = next(feed.picture for feed in play(RELEASED / "fly") if feed.picture)
    latents = LatentEncoder(model).encode(Frame(0, 1, picture.colour), Rule.COMMIT.sampling)
    then = np.loadtxt(RELEASED / "fly/commands.csv", delimiter=",", skiprows=1, usecols=range(7, 11))[0]
    np.testing.assert_allclose(Steerer(model).steer(latents, Memory(), Rule.COMMIT).predictive.mean, then, atol=2e-3)


@pytest.mark.parametrize(("name", "error_m"), [("broad", summary_of("walk")["foothold_error_m"]), ("flat", 0.00867)])
def test_foothold_models_predict_a_walks_footholds_as_they_did(release, name, error_m):
    (log,), model = read_logs(RELEASED / "walk"), FootholdModel(f"models/{name}")
    misses_m = (model.predict(log.scans_m, log.commands).footholds_m - log.footholds_m)[..., :2]
    assert np.linalg.norm(misses_m, axis=2).mean() == pytest.approx(error_m, abs=1e-4)


@of("0.1.0")
def test_a_walk_names_its_model_and_holds_its_map(release):
    assert FootholdModel("models/broad").hash == summary_of("walk")["settings"]["model_hash"]
    assert np.nanmedian(abs(read_elevation(RELEASED / "walk/run.mcap").values)) < 0.05


@pytest.mark.parametrize("command", ["perceive", "uncertainty"])
def test_a_scene_model_answers_as_it_did(release, capsys, command):
    then = json.loads(Path(f"scene-{command}.json").read_text())
    assert json.loads(run(capsys, *then["command"])) == [pytest.approx(row, abs=1e-3) for row in then["printed"]]


def test_a_scene_models_networks_still_make_its_cycle(release):
    (model := Model("scene")).check_files()
    assert model.manifest.format_version == 2
    places_m = np.array([[2.0, 5.0], [4.0, 3.0]])
    np.testing.assert_allclose(Perceiver(model).cycle(places_m), places_m, atol=0.3)
    np.testing.assert_allclose(differentiable_cycle(model)(torch.tensor(places_m))[0], places_m, atol=0.3)


def test_a_dataset_opens_and_its_command_goes_on_from_it(release, capsys):
    images, table = contents("dataset/images"), Path("dataset/poses.csv").read_text()
    run(capsys, "collect", "--count", 2, "--size", 32, 24, "--out", "dataset")
    assert (contents("dataset/images"), Path("dataset/poses.csv").read_text()) == (images, table)
    run(capsys, "collect", "--count", 3, "--size", 32, 24, "--out", "dataset")
    assert len(read_posed_images(Path("dataset"))) == len(contents("dataset/images")) > len(images)
    assert Path("dataset/poses.csv").read_text().startswith(table)


def test_a_replays_summary_opens_and_its_trajectory_serves_as_truth(release, capsys):
    then = summary_of("replay", release)
    assert ReplaySummary.model_validate(then).model_dump().items() >= then.items()
    line = "replay race --model epistemic --truth replay/trajectory.tum --out again --json"
    assert json.loads(run(capsys, *line.split()))["accuracy"]["rmse_m"] < 0.01


def test_a_campaign_keeps_its_runs_and_resumes_with_the_code_that_made_them(release, monkeypatch):
    """A run's name covers epinav's source, so a later release would do it again."""
    then, (old,) = json.loads(Path("campaign.json").read_text()), Path("campaign/runs").iterdir()
    kept, trials = contents(old), trials_of("race", ["--track", "short.csv", "--no-camera"], [], range(1000, 1001))
    (stop := Stop()).set()
    conduct(trials, Path("campaign"), LocalWorkers(0), stop, on_note=(notes := []).append)
    assert "kept, but left out" in notes[0]
    monkeypatch.setattr("epinav.campaign.conduct.run_names", lambda _: {trials[0]: old.name})
    resumed = conduct(trials, Path("campaign"), LocalWorkers(0))
    assert (resumed.runs_resumed, resumed.rows) == (1, Comparison.model_validate(then["printed"]).rows)
    assert contents(old) == kept


@pytest.fixture
def stored(release, tmp_path):
    """What the release kept, and the URL of a Redis that holds its values."""
    kept = json.loads(Path("stored.json").read_text())
    with Redis(tmp_path) as store:
        redis.from_url(store.url).mset({key: bytes.fromhex(value) for key, value in kept["redis"].items()})
        yield kept, store.url


@of(FIRST, LAST)
def test_a_robot_resumes_from_its_checkpoint(stored):
    kept, url = stored
    opening, *batches = (TrackRequest.FromString(bytes.fromhex(each)) for each in kept["requests"])
    settled = Checkpoint.FromString(bytes.fromhex(kept["redis"]["epinav:filter:r1"])).sequence
    with serving("filter", redis_url=url) as server:
        opened, *_, last = FilterServiceStub(channel_to(server)).Track(iter([opening, *batches[settled:]]), timeout=30)
    assert opened.sequence == settled > 10
    now, then = read_estimate(last), read_estimate(TrackResponse.FromString(bytes.fromhex(kept["last"])))
    np.testing.assert_allclose(now.belief.position_m, then.belief.position_m, atol=1e-3)
    # Format 1 knew of no error in the skyline, so height and tilt may be less sure than they were.
    ratios = now.belief.covariance.diagonal() / then.belief.covariance.diagonal()
    np.testing.assert_allclose(ratios[[0, 1, 3, 4, 8]], 1, rtol=0.02)
    assert ((ratios > 0.98) & (ratios < 2)).all()
    np.testing.assert_allclose(now.landmarks, then.landmarks, atol=1e-3)


@of(FIRST, LAST)
def test_a_stored_map_of_gates_is_served(stored):
    (kept, url), extent = stored, Extent((-10.0, -5.0), 1.0, 10, 10)
    (map_id,) = (key.split(":")[-1] for key in kept["redis"] if key.startswith("epinav:map:"))
    with serving("costmap", redis_url=url) as server, CostmapClient(server.address) as client:
        by_id, as_put = (client.slice(each, extent).values for each in (map_id, [Gate(GATE.position_m + 0.1, 0.02)]))
    assert np.isfinite(by_id).any()
    np.testing.assert_array_equal(by_id, as_put)


def test_a_stored_elevation_map_is_served(stored):
    kept, url = stored
    (map_id,) = (key.split(":")[-1] for key in kept["redis"] if key.startswith("epinav:elevation:"))
    put = Grid(Extent((0.0, 0.0), 0.05, 20, 30), np.eye(20, 30, dtype=np.float32) / 8)
    with serving("costmap", redis_url=url) as server, CostmapClient(server.address) as client:
        by_id, as_put = (client.costs(each, CostSettings())[1]["cost"] for each in (map_id, put))
    np.testing.assert_array_equal(by_id, as_put)
