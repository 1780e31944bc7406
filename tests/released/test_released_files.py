"""Files that release 0.1.0 wrote, opened by everything that reads such files. Never write them again.

0.1.0/ has the first moments of a race and a flight, a short walk, and the manifests of the models that it trained.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from epinav.core.reactive import Memory, Rule
from epinav.core.sensors import Frame
from epinav.formats.elevation_file import read_elevation
from epinav.formats.foothold_log import read_logs
from epinav.formats.log_file import read_log
from epinav.formats.playback import play
from epinav.formats.sensor_log import LogOptions
from epinav.models.bundle import BUNDLED
from epinav.models.folder import Model
from epinav.perception.perceiver import Perceiver
from epinav.reactive.encoding import LatentEncoder
from epinav.reactive.model import ReactiveModel
from epinav.reactive.steering import Steerer
from epinav.runs.fly_summary import FlySummary
from epinav.runs.summary import Summary
from epinav.runs.walk_scorer import WalkSummary
from epinav.terrain.model import FootholdModel
from support.command_line import run

RELEASED = Path(__file__).parent / "0.1.0"
READINGS = json.loads((RELEASED / "readings.json").read_text())
"""What that release made of the race's first frame."""


def summary_of(kind):
    return json.loads((RELEASED / kind / "summary.json").read_text())


@pytest.fixture
def released_model(tmp_path):
    """The weights are still the bundled ones. Before training those again, copy them beside their manifest here."""

    def assemble(name):
        shutil.copytree(BUNDLED / name, tmp_path / name)
        return shutil.copytree(RELEASED / "models" / name, tmp_path / name, dirs_exist_ok=True)

    return assemble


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


def test_a_race_replays_through_its_model(released_model, tmp_path, capsys):
    model = released_model("epistemic")
    assert Model(model).hash == summary_of("race")["settings"]["model_hash"]
    replay = json.loads(run(capsys, "replay", RELEASED / "race", "--model", model, "--out", tmp_path / "out", "--json"))
    assert replay["frames"]["fused"] > 0


@pytest.mark.parametrize("name", ["aleatoric", "epistemic", "full"])
def test_pose_models_read_a_frame_as_they_did(released_model, name):
    (model := Model(released_model(name))).check_files()
    picture = next(feed.picture for feed in play(RELEASED / "race") if feed.picture)
    sighting = Perceiver(model).perceive(Frame(0, 0, picture.colour))
    np.testing.assert_allclose(sighting.pose, READINGS[name]["pose"], atol=1e-3)
    np.testing.assert_allclose(
        model.field.covariance(sighting.pose[None])[0].diagonal(), READINGS[name]["variances"], rtol=0.02
    )


def test_the_reactive_model_steers_as_it_did(released_model):
    (model := ReactiveModel(released_model("reactive"))).check_files()
    assert model.hash == summary_of("fly")["settings"]["model_hash"]
    picture = next(feed.picture for feed in play(RELEASED / "fly") if feed.picture)
    latents = LatentEncoder(model).encode(Frame(0, 1, picture.colour), Rule.COMMIT.sampling)
    then = np.loadtxt(RELEASED / "fly/commands.csv", delimiter=",", skiprows=1, usecols=range(7, 11))[0]
    np.testing.assert_allclose(Steerer(model).steer(latents, Memory(), Rule.COMMIT).predictive.mean, then, atol=2e-3)


def test_a_walks_footholds_and_map_open_and_its_model_predicts_as_it_did(released_model):
    (log,), model = read_logs(RELEASED / "walk"), FootholdModel(released_model("broad"))
    assert model.hash == summary_of("walk")["settings"]["model_hash"]
    misses_m = (model.predict(log.scans_m, log.commands).footholds_m - log.footholds_m)[..., :2]
    assert np.linalg.norm(misses_m, axis=2).mean() == pytest.approx(summary_of("walk")["foothold_error_m"], abs=1e-4)
    assert np.nanmedian(abs(read_elevation(RELEASED / "walk/run.mcap").values)) < 0.05
