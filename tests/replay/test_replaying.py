import copy
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import flights, peer_ekf
from epinav.core.belief import Belief, Innovation, Outcome, Sensor, Verdict
from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.core.geometry import rotation_from_quaternion
from epinav.core.pose_space import PoseSpace
from epinav.core.sensors import FrameQuality, Motion, Sighting
from epinav.core.track import Landmark
from epinav.core.vehicle import Vehicle
from epinav.dynamics.inertial import Propagator
from epinav.filtering.drag import DragFuser, DragSample
from epinav.filtering.filter import Filter
from epinav.filtering.state import FilterState
from epinav.formats.sensor_log import ImageTrack
from epinav.models.field import UncertaintyField
from epinav.models.manifest import Drift
from epinav.replay import ImuTuning, RotorDrag, Settings, replay, score
from epinav.replay.measurements import quaternions_of, rotations_of
from epinav.replay.recording import Pass, log_likelihoods
from epinav.replay.summary import ReplaySummary
from support.flight_logs import DRAG_PER_S, flight
from support.programs import ROOT
from support.scenes import HOVERING, fix, sighting

LOG, TRUTH = flight()
RIGHT = Settings(position_sd_m=0.05, attitude_sd_rad=0.01, imu=ImuTuning(0.02, 0.003, 0.0))
PUBLIC = ROOT.parent / "shared/data"


def accuracy(result, truth=TRUTH):
    return score(result, truth[200:]).accuracy


def with_imu(**changes):
    return replace(LOG, imu=replace(LOG.imu, **changes))


def test_a_recording_gives_the_beliefs_of_live_updates_across_gaps():
    imu = replace(LOG.imu, stamps_s=LOG.imu.stamps_s - LOG.imu.stamps_s[0])[np.r_[1:60, 97:150]]
    motions = map(Motion, imu.stamps_s, range(len(imu)), imu.specific_forces_mps2, imu.body_rates_radps)
    fixes = [fix(0.033 * step, offset_m=(0.01 * step, 0, 0), sd_m=0.5) for step in (*range(1, 25), *range(35, 52))]
    *_, (_, means, covariances, _) = Filter(None, [], HOVERING).run(imu, np.zeros((len(imu), 2)), fixes)
    belief = Filter(None, [], HOVERING).update(motions, reversed(fixes)).belief
    np.testing.assert_allclose(means[-1, :3], belief.position_m, atol=1e-12)
    np.testing.assert_allclose(covariances[-1, :9, :9], belief.covariance, atol=1e-12)


def test_a_filter_refuses_what_it_cannot_take(model):
    with pytest.raises(InputError, match="in order"):
        list(Filter(None, [], HOVERING).run(LOG.imu, np.zeros((len(LOG.imu), 2)), [fix(0.2), fix(0.1)]))
    with pytest.raises(InputError, match="no model"):
        Filter(None, [], Belief.at_rest(np.zeros(3))).update(sightings=[sighting(model, 0.1)])


def test_the_estimates_are_those_of_an_ekf_on_filterpy():
    found, (positions_m, covariances) = replay(LOG, RIGHT).estimates, peer_ekf.filtered(LOG, RIGHT)
    np.testing.assert_allclose(found.positions_m, positions_m, atol=0.005)
    np.testing.assert_allclose(
        np.einsum("nii->ni", found.covariances)[:, :3], np.einsum("nii->ni", covariances), rtol=0.03
    )


def test_no_estimate_depends_on_what_came_later():
    settings = replace(RIGHT, drag=RotorDrag())
    early = replay(replace(LOG, imu=LOG.imu[:556], poses=LOG.poses[:56]), settings).estimates
    np.testing.assert_allclose(early.positions_m, replay(LOG, settings).estimates.positions_m[:555], atol=1e-9)


@pytest.mark.parametrize(("density", "lowest", "highest"), [(0.003, 0.001, 0.01), (0.03, 0.01, 0.03)])
def test_with_no_settings_the_noise_is_found_and_the_covariance_is_honest(density, lowest, highest):
    log, truth = flight(gyro_density=density)
    result = replay(log)
    assert (result.consistency.status, result.hints) == ("consistent", [])
    assert lowest <= float(result.used["gyro noise"].split(",")[0]) <= highest
    assert float(result.used["position sd"].split()[0]) == pytest.approx(0.05, rel=0.2)
    assert accuracy(result, truth).rmse_m < 0.06
    assert 0.4 < accuracy(result, truth).nees < 2


def test_positions_alone_show_the_heading():
    result = replay(replace(LOG, poses=replace(LOG.poses, quaternions_wxyz=None)), RIGHT)
    assert result.consistency.status == "consistent"
    assert accuracy(result).rmse_m < 0.07
    assert accuracy(result).attitude_rmse_rad < 0.1


def test_a_given_heading_is_not_searched_for():
    positions = replace(LOG, poses=replace(LOG.poses, quaternions_wxyz=None))
    result = replay(positions, replace(RIGHT, start=Landmark(TRUTH.positions_m[0], 2.0)))
    assert result.used["start"] == "as given"
    assert accuracy(result).attitude_rmse_rad < 0.1


def test_a_pass_gains_nothing_by_losing_sight_of_the_measurements():
    seen = Outcome(Sensor.CAMERA, 0.0, 0, Verdict.FUSED, 1.0, 0, Innovation(np.ones(2), -5.0))
    lost = Outcome(Sensor.CAMERA, 0.0, 0, Verdict.NO_LANDMARK)
    following, astray = log_likelihoods([Pass(None, [seen, seen, lost], None), Pass(None, [seen, lost, lost], None)])
    assert astray < following == -10


def test_rotor_drag_is_learned_and_bridges_a_gap():
    log, truth = flight(gyro_density=0.03)
    log, settings = replace(log, poses=log.poses[:80]), replace(RIGHT, imu=ImuTuning(0.02, 0.03, 0.0))
    plain, aided = replay(log, settings), replay(log, replace(settings, drag=RotorDrag(wind_mps=0)))
    assert float(aided.used["rotor drag"].split()[0]) == pytest.approx(DRAG_PER_S, abs=0.04)
    assert accuracy(aided, truth).max_error_m < 0.3 * accuracy(plain, truth).max_error_m


def test_what_drag_says_of_velocity_does_not_depend_on_how_vague_the_position_is():
    propagator, drag, velocities_mps = Propagator(Vehicle()), RotorDrag(wind_mps=0), []
    for position_sd_m in (0.01, 5.0):
        sds = np.repeat([position_sd_m, 0.3, 0.01], 3)
        covariance = np.outer(sds, sds) * np.kron([[1, 0.9, 0], [0.9, 1, 0], [0, 0, 1]], np.eye(3))
        belief = replace(Belief.at_rest(np.zeros(3)), covariance=covariance)
        state = FilterState(0.0, *propagator.from_belief(belief, drag.prior_variances()), np.zeros(6), -1, None, 0.0)
        after = DragFuser(drag, 0, propagator)(state, DragSample(0.0, 0.1, np.array([-0.2, 0, 9.81]), np.zeros(3)))
        velocities_mps.append(after.mean[3])
    assert velocities_mps[1] == pytest.approx(velocities_mps[0])
    assert velocities_mps[0] > 0.05


def test_a_cameras_poses_are_moved_to_the_body():
    camera, bodies = (
        Camera(uptilt_rad=-1.5, pan_rad=0.5, offset_m=(0.3, 0, -0.1)),
        rotations_of(LOG.poses.quaternions_wxyz),
    )
    positions_m, R = camera.pose_on(LOG.poses.positions_m, bodies.as_matrix())
    poses = replace(LOG.poses, positions_m=positions_m, quaternions_wxyz=quaternions_of(bodies.from_matrix(R)))
    found = replay(replace(LOG, poses=poses), replace(RIGHT, mount=camera)).estimates
    np.testing.assert_allclose(found.positions_m, replay(LOG, RIGHT).estimates.positions_m, atol=1e-6)


@pytest.mark.parametrize(
    ("log", "hint"),
    [
        (with_imu(body_rates_radps=np.degrees(LOG.imu.body_rates_radps)), "--gyro-unit deg/s"),
        (with_imu(body_rates_radps=LOG.imu.body_rates_radps[:, [1, 0, 2]] * [1, -1, 1]), "--imu-axes -y,x,z"),
        (with_imu(stamps_s=LOG.imu.stamps_s + 0.3), "adding 0.30 to --time-offset"),
    ],
)
def test_a_usual_mistake_is_inconsistent_and_named(log, hint):
    result = replay(log, RIGHT)
    assert result.consistency.status == "inconsistent"
    assert hint in result.hints[0]


@pytest.mark.parametrize(
    ("log", "settings", "verdict"),
    [
        (LOG, replace(RIGHT, position_sd_m=0.025), "Inconsistent"),
        (LOG, replace(RIGHT, position_sd_m=0.3, attitude_sd_rad=0.1), "Cautious"),
        (replace(LOG, poses=LOG.poses[:10]), RIGHT, "Unchecked: fewer than 20"),
        (replace(LOG, poses=LOG.poses[:25]), RIGHT, "Unchecked: nothing was fused"),
    ],
)
def test_the_verdict_follows_the_innovations(log, settings, verdict):
    assert replay(log, settings).consistency.verdict.startswith(verdict)


def replay_in_a_scene(model, monkeypatch, axes, log, seen, settings, **mounting):
    """With a stand-in for perception, which reads the poses `seen` with white errors of 0.03."""
    scene, camera, size = copy.copy(model), Camera(uptilt_rad=-0.7, pan_rad=0.4), len(axes)
    scene.space = PoseSpace(axes)
    poses = scene.space.encode(*camera.pose_on(seen.positions_m, rotation_from_quaternion(seen.quaternions_wxyz)))
    scene.domain = replace(model.domain, space=scene.space, camera=replace(camera, **mounting), landmark_size_m=None)
    drift = Drift(share=(0.0,) * size, length=(1.0,) * size)
    scene.manifest = model.manifest.model_copy(update={"drift": drift, "landmark_size_m": None})
    reach = np.where(np.isin(axes, ("roll", "pitch")) & bool(mounting), 0.5, 3)
    outputs = np.pad(np.log(0.03 / reach), (0, size * (size - 1) // 2))
    weights = {"0.weight": np.zeros((1, size)), "2.weight": np.zeros((1, 1)), "4.weight": np.zeros((len(outputs), 1))}
    weights |= {"0.bias": np.zeros(1), "2.bias": np.zeros(1), "4.bias": outputs}
    scene.field = UncertaintyField(weights, poses.mean(0) - reach, poses.mean(0) + reach)
    read = zip(seen.stamps_s, np.random.default_rng(0).normal(poses, 0.03), strict=True)
    sightings = [Sighting(t, n, pose, pose, FrameQuality.USABLE, n, model.hash) for n, (t, pose) in enumerate(read)]
    monkeypatch.setattr("epinav.replay.run.sightings_of", lambda *_: sightings)
    return replay(replace(log, poses=None, images=ImageTrack(seen.stamps_s, None)), replace(settings, model=scene))


def test_a_belief_that_drifted_out_of_a_scene_comes_back(model, monkeypatch):
    log, truth = flight(25.0, gyro_density=0.03)
    seen, settings = truth[np.r_[0:300:5, 1300:2500:5]], replace(RIGHT, imu=ImuTuning(0.02, 0.03, 0.0))
    result = replay_in_a_scene(model, monkeypatch, ("x", "y", "z", "yaw"), log, seen, settings)
    assert accuracy(result, truth).max_error_m > 10
    assert accuracy(result, truth[2000:]).rmse_m < 0.1


@pytest.mark.parametrize("axes", [("x", "y"), ("x", "y", "yaw"), ("z",), ("z", "pitch"), ("roll", "pitch", "yaw")])
def test_a_scene_may_be_seen_on_any_axes_in_a_maps_coordinates(model, monkeypatch, axes):
    log, truth = flight(8.0, centre_m=(5e5, 5e6, 40))
    result = replay_in_a_scene(model, monkeypatch, axes, log, truth[::5], RIGHT)
    assert result.consistency.status == "consistent"
    assert "Nothing measures" in result.hints[0]
    if result.observed_axes:
        assert accuracy(result, truth).rmse_m < 0.03
        assert 0.3 < accuracy(result, truth).nees < 2.5
    else:
        assert accuracy(result, truth).attitude_rmse_rad < 0.02


def test_a_wrong_mounting_is_named(model, monkeypatch):
    axes, settings = ("x", "y", "z", "roll", "pitch", "yaw"), replace(RIGHT, start=Landmark(TRUTH.positions_m[0], 2.0))
    result = replay_in_a_scene(model, monkeypatch, axes, LOG, TRUTH[::5], settings, uptilt_rad=0.7)
    assert "--camera-mount, whose angles are in degrees" in result.hints[0]
    assert "estimate_out_of_range" in ReplaySummary.of(result, None, 0).frames
    too_few = replay_in_a_scene(model, monkeypatch, axes, LOG, TRUTH[:400:5], RIGHT, uptilt_rad=-0.7)
    assert (too_few.consistency.status, too_few.hints) == ("unchecked", [])


def test_compiling_is_announced():
    said = []
    replay(LOG, RIGHT, lambda text, _: said.append(text))
    assert "the first run compiles" in said[said.index("Filtering") - 1]


@pytest.mark.skipif(not (PUBLIC / "flights").is_dir(), reason="the public flights are not here")
def test_real_flights_are_followed_and_the_broken_one_is_reported():
    for name in flights.GOOD:
        real = flights.read_flight(PUBLIC, name)
        for with_gaps, limit_m in ((False, 0.1), (True, 0.16)):
            result = replay(flights.degraded(real, 0, with_gaps), flights.TUNED)
            found = score(result, real.poses, flights.AIRBORNE_M).accuracy
            assert result.consistency.status == "consistent"
            assert found.rmse_m < limit_m
            assert 0.5 < found.nees < 2
    broken = flights.degraded(flights.read_flight(PUBLIC, flights.BROKEN), 0)
    assert replay(broken, flights.TUNED).consistency.status == "inconsistent"
