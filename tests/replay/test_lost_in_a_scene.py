"""A model of x and y that is good to 0.1 m within 2.5 m of the origin, and knows nothing elsewhere."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from epinav.core.belief import Belief, Innovation, Outcome, Sensor, Verdict
from epinav.core.camera import Camera
from epinav.core.pose_space import PoseSpace
from epinav.core.sensors import FrameQuality, Motion, Sighting
from epinav.core.track import Landmark
from epinav.filtering.filter import Filter
from epinav.formats.sensor_log import ImageTrack
from epinav.models.field import UncertaintyField
from epinav.models.manifest import Drift
from epinav.replay import ImuTuning, Settings, replay, score
from epinav.replay.consistency import judge
from epinav.replay.summary import ReplaySummary
from epinav.reports.replay_plots import from_above
from epinav_services.filter.settled import read_settled, write_settled
from support.flight_logs import flight

ORIGIN = [Landmark(np.zeros(3), 0.0)]
INSIDE, OUTSIDE = flight(10.0), flight(10.0, centre_m=(8, 0, 2))
NOISE_M = np.random.default_rng(0).normal(0, 0.1, (100, 2))


@pytest.fixture
def scene(model):
    scene, (good, bad) = copy.copy(model), np.log([0.1 / 100, 2.0])
    scene.space = PoseSpace(("x", "y"))
    scene.domain = replace(model.domain, space=scene.space, camera=Camera(), landmark_size_m=None)
    drift = Drift(share=(0.0, 0.0), length=(1.0, 1.0))
    scene.manifest = model.manifest.model_copy(update={"drift": drift, "landmark_size_m": None})
    weights = {
        "0.weight": 1000 * np.concatenate([np.eye(2), -np.eye(2)]),
        "0.bias": np.full(4, -25.0),
        "2.weight": np.full((1, 4), 5.0),
        "2.bias": np.array([15.0]),
        "4.weight": np.array([[1], [1], [0]]) * (bad - good) / 2,
        "4.bias": np.array([1, 1, 0]) * (bad + good) / 2,
    }
    scene.field = UncertaintyField(weights, np.full(2, -100.0), np.full(2, 100.0))
    return scene


def sightings(scene, truth, read_m):
    read = enumerate(zip(truth.stamps_s[5::10], read_m + NOISE_M, strict=True))
    return [Sighting(t, n, pose, pose, FrameQuality.USABLE, n, scene.hash) for n, (t, pose) in read]


def fly(scene, recorded, read_m, wrong_by=(0, 0), sd=0.05, from_checkpoint_at=None):
    """Live, from a start whose x and its rate are `wrong_by`. Each frame's estimate, and its error in x and y."""
    (log, truth), estimates = recorded, []
    error_m, error_mps = np.outer(wrong_by, [1, 0, 0])
    place_m, velocity_mps = truth.positions_m[0] + error_m, 100 * np.diff(truth.positions_m[:2], axis=0)[0] + error_mps
    covariance = np.diag(np.repeat([sd, sd, 0.005], 3) ** 2)
    kalman = Filter(
        scene, ORIGIN, Belief(truth.stamps_s[0], place_m, velocity_mps, truth.quaternions_wxyz[0], covariance)
    )
    imu, frames = log.imu, sightings(scene, truth, read_m)
    motions = list(map(Motion, imu.stamps_s, range(len(imu)), imu.specific_forces_mps2, imu.body_rates_radps))
    for n, frame in enumerate(frames):
        if n == from_checkpoint_at:
            assert len(kalman.settled.state.trail) > 5
            kalman.resume(read_settled(write_settled(kalman.settled)))
            kalman.update(motions[: 10 * n], sightings=frames[:n])
        estimates.append(kalman.update(motions[10 * n : 10 * n + 10], sightings=[frame]))
    return estimates, np.array([each.belief.position_m for each in estimates])[:, :2] - truth.positions_m[9::10, :2]


@pytest.mark.parametrize(("wrong_by", "sd"), [((5, 3), 0.1), ((8, 0), 2.5)], ids=["sure and sliding", "vague"])
def test_a_lost_belief_follows_readings_that_trace_the_imus_path_even_across_a_checkpoint(scene, wrong_by, sd):
    lost = scene, INSIDE, INSIDE[1].positions_m[5::10, :2], wrong_by, sd
    estimates, errors_m = fly(*lost)
    assert np.abs(errors_m).max() > 7
    assert np.abs(errors_m[70:]).max() < 0.3
    assert not estimates[-1].degraded
    np.testing.assert_array_equal(fly(*lost, from_checkpoint_at=15)[1], errors_m)


def test_a_belief_that_slides_away_beyond_the_models_range_is_brought_back(scene):
    estimates, errors_m = fly(scene, INSIDE, INSIDE[1].positions_m[5::10, :2], (300, 3), 0.1)
    assert estimates[10].outcomes[0].verdict is Verdict.NO_LANDMARK
    assert np.abs(errors_m[70:]).max() < 0.3


def test_a_right_belief_beyond_the_models_range_stays_there(scene):
    far = flight(10.0, centre_m=(300, 0, 2))
    for read_m in (np.ones((100, 2)), INSIDE[1].positions_m[5::10, :2]):
        estimates, errors_m = fly(scene, far, read_m)
        assert {each.outcomes[0].verdict for each in estimates} == {Verdict.NO_LANDMARK}
        assert np.abs(errors_m).max() < 15


@pytest.mark.parametrize(
    ("read_m", "sd"),
    [
        pytest.param(np.ones((100, 2)), 1.0, id="stuck"),
        pytest.param(np.random.default_rng(1).uniform(-2, 2, (100, 2)), 1.0, id="jumping"),
        pytest.param(1.5 * np.sin(np.outer(np.arange(100), [0.31, 0.23])), 1.0, id="wandering"),
        pytest.param(INSIDE[1].positions_m[5::10, :2] * [0, 1], 1.0, id="right on one axis"),
        pytest.param(INSIDE[1].positions_m[5::10, :2] * 0.5, 0.05, id="shrunk"),
        pytest.param(INSIDE[1].positions_m[5::10, :2], 0.05, id="a look-alike place"),
    ],
)
def test_a_right_belief_is_not_dragged_out_of_a_blind_spot(scene, read_m, sd):
    estimates, errors_m = fly(scene, OUTSIDE, read_m, sd=sd)
    count = 100 if sd == 1 else 40  # nothing tells a look-alike apart once the belief has grown to cover it
    sds_m = np.sqrt([each.belief.covariance.diagonal()[:2] for each in estimates])
    assert (np.abs(errors_m) < 3 * sds_m)[:count].all()
    assert "nothing fused" in estimates[count - 1].degraded


def test_frames_that_tell_nothing_are_counted_as_unaided(scene, monkeypatch):
    log, truth = OUTSIDE
    frames = sightings(scene, truth, np.ones((100, 2)))
    monkeypatch.setattr("epinav.replay.run.sightings_of", lambda *_: frames)
    settings = Settings(model=scene, imu=ImuTuning(0.02, 0.003, 0.0), start=Landmark(truth.positions_m[0], 2.0))
    result = replay(replace(log, poses=None, images=ImageTrack(truth.stamps_s[5::10], None)), settings)
    assert result.consistency.verdict.startswith("Unchecked: the filter ran on the IMU alone")
    assert ReplaySummary.of(result, None, 0).frames["no_information"] > 90


@pytest.mark.parametrize(
    ("whitened", "lost_at", "verdict"),
    [
        (0.7 * (-1) ** np.arange(100), None, "Consistent"),
        (0.7 * (-1) ** np.arange(100), 50, "was lost until the frames brought it back at 5.0 s"),
        (np.full(100, 0.7), None, "so errors persist"),
    ],
)
def test_small_innovations_do_not_excuse_a_loss_or_a_steady_error(whitened, lost_at, verdict):
    fates = [Verdict.RECOVERED if n == lost_at else Verdict.FUSED for n in range(100)]
    outcomes = [Outcome(Sensor.CAMERA, n / 10, n, fates[n], 1, 0, Innovation(whitened[[n]], 0)) for n in range(100)]
    assert verdict in judge(outcomes, 0, 10).verdict


def test_an_inconsistent_verdict_also_tells_of_the_blind_stretch():
    steady = Innovation(np.ones(1), 0)
    outcomes = [Outcome(Sensor.CAMERA, n / 10, n, Verdict.FUSED, 1, 0, steady, is_blind=n > 50) for n in range(100)]
    assert "errors persist; the filter ran on the IMU alone for 30%" in judge(outcomes, 0, 10).verdict


def test_the_view_from_above_shows_a_runaway():
    log, truth = INSIDE
    result = replay(log, Settings(imu=ImuTuning(0.02, 0.003, 0.0)))
    assert len(from_above(result, score(result, truth)).axes) == 1
    result.estimates.positions_m[500:, 0] += 40
    near, whole = from_above(result, score(result, truth)).axes
    assert near.dataLim.x1 < 2 < 40 < whole.dataLim.x1
    assert "ran away for 50%" in whole.get_title()
