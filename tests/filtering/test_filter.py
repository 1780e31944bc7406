import dataclasses

import numpy as np
import pytest

from epinav.core.belief import Belief, Verdict
from epinav.core.errors import InputError, ModelMismatchError
from epinav.core.geometry import GRAVITY_MPS2, heading_of, wrap_angle
from epinav.core.sensors import Fix, FrameQuality, Motion, MotionSource, Sighting
from epinav.core.track import Gate
from epinav.dynamics.kalman import predict_covariance, update_covariance
from epinav.filtering.filter import Filter
from epinav.runs.noise_choice import built_in_noise
from support.scenes import GATE, HOVERING, fix, sighting, still


@pytest.fixture
def kalman(model):
    return Filter(model, [GATE], HOVERING)


def feed(kalman, readings):
    """One at a time. Returns the last estimate and every verdict."""
    estimates = [
        kalman.update(*([reading] if isinstance(reading, kind) else [] for kind in (Motion, Fix, Sighting)))
        for reading in readings
    ]
    return estimates[-1], [outcome.verdict for estimate in estimates for outcome in estimate.outcomes]


def log_of(model, start_s=0.0, seconds=1.0, seen_from=HOVERING, gps=True, camera=True):
    rng = np.random.default_rng(3)
    stamps_s = start_s + np.arange(1, round(seconds * 100) + 1) / 100
    readings = [still(t) for t in stamps_s]
    readings += [fix(t, seen_from, rng.normal(0, 0.03, 3)) for t in stamps_s[9::10] if gps]
    readings += [sighting(model, t - 0.003, seen_from, error=rng.normal(0, 3e-4, 6)) for t in stamps_s[2::3] if camera]
    return sorted(readings, key=lambda reading: reading.stamp_s)


def assert_same(a, b):
    for name in ("stamp_s", "position_m", "velocity_mps", "quaternion_wxyz", "covariance"):
        assert np.allclose(getattr(a, name), getattr(b, name), rtol=0, atol=1e-12)


def test_covariance_stays_positive_definite_for_any_noise():
    rng = np.random.default_rng(0)
    F = np.eye(9) + 0.02 * np.eye(9, k=3)
    P, q, Hs = np.eye(9), np.full(9, 1e-8), rng.normal(size=(97, 6, 9))
    Rs = [scale * np.eye(6) for scale in (0, 1e-12, 1e-6, 1, 1e6)]
    for step, choice in enumerate(rng.integers(len(Rs), size=100_000)):
        P = update_covariance(predict_covariance(P, F, q), Hs[step % 97], Rs[choice])[1]
        if step % 50 == 0:
            assert np.array_equal(P, P.T)
            assert np.isfinite(np.linalg.cholesky(P)).all()


def test_a_perfect_fix_leaves_a_proper_belief(kalman):
    belief = kalman.update([still(0.1)], [fix(0.1, offset_m=(0.01, 0, 0), sd_m=0.0)]).belief
    belief.check()
    assert belief.position_m[0] == pytest.approx(HOVERING.position_m[0] + 0.01)


def test_179_degrees_against_minus_179_is_2(model):
    believed, measured = (Belief.at_rest(np.zeros(3), np.radians(yaw), sd=0.05) for yaw in (179, -179))
    estimate = Filter(model, [], believed).update([still(0.1)], [fix(0.1, measured)])
    assert estimate.outcomes[0].verdict is Verdict.FUSED
    assert 1 < np.degrees(wrap_angle(heading_of(estimate.belief.quaternion_wxyz) - np.radians(179))) < 2


@pytest.mark.parametrize("noise", ["calibrated", "learned", "paper"])
def test_shuffled_readings_give_the_in_order_belief(model, noise):
    readings, rng = log_of(model, seconds=0.3 if noise == "paper" else 1), np.random.default_rng(1)
    late = {id(r): r.stamp_s + rng.uniform(0, 0.2) * (not isinstance(r, Motion)) for r in readings}
    kalman = Filter(model, [GATE], HOVERING, noise=built_in_noise(noise, model))
    in_order, verdicts = feed(kalman, readings)
    assert set(verdicts) == {Verdict.FUSED}
    kalman.reset(HOVERING)
    assert_same(feed(kalman, sorted(readings, key=lambda r: late[id(r)]))[0].belief, in_order.belief)


def test_a_repeat_is_fused_once_and_an_old_reading_never(model, kalman):
    first, _ = feed(kalman, log_of(model))
    again, verdicts = feed(kalman, [fix(1.0), sighting(model, 0.2)])
    assert verdicts == [Verdict.REPEATED, Verdict.TOO_LATE]
    assert_same(again.belief, first.belief)


def test_reset_forgets_the_time(model, kalman):
    first, _ = feed(kalman, log_of(model))
    kalman.reset(HOVERING)
    assert_same(feed(kalman, log_of(model))[0].belief, first.belief)


def test_any_clock_gives_the_same_belief(model):
    beliefs = []
    for start_s in (0.0, -3600.0, 1.8e9):
        kalman = Filter(model, [GATE], dataclasses.replace(HOVERING, stamp_s=start_s))
        beliefs.append(feed(kalman, log_of(model, start_s))[0].belief.position_m)
    assert np.ptp(beliefs, axis=0).max() < 1e-5


def test_30_s_without_frames_is_degraded_then_recovers(model, kalman):
    drifting = [
        dataclasses.replace(still(t), specific_force_mps2=np.array([0.002, 0, 9.81])) for t in np.arange(1, 601) / 20
    ]
    estimate, _ = feed(kalman, drifting)
    assert "nothing fused" in estimate.degraded
    assert np.linalg.norm(estimate.belief.position_m - HOVERING.position_m) > 0.5
    estimate, _ = feed(kalman, log_of(model, 30.0, seconds=3, gps=False))
    assert not estimate.degraded
    assert np.linalg.norm(estimate.belief.position_m - HOVERING.position_m) < 0.05


def test_a_long_silence_takes_a_bounded_number_of_steps(kalman, monkeypatch):
    steps = []
    monkeypatch.setattr("epinav.dynamics.inertial.predict_covariance", lambda P, *_: steps.append(1) or P)
    assert kalman.update([still(86_400.0)]).belief.stamp_s == 86_400
    assert 1 < len(steps) < 20


def test_a_short_gps_jump_is_rejected(model, kalman):
    feed(kalman, log_of(model))
    estimate, verdicts = feed(kalman, [still(1.05), still(1.1), fix(1.1, offset_m=(2, 0, 0))])
    assert verdicts == [Verdict.OUTLIER]
    assert np.linalg.norm(estimate.belief.position_m - HOVERING.position_m) < 0.05


@pytest.mark.parametrize("sensors", [{"gps": False}, {"camera": False}])
def test_a_lost_filter_recovers(model, kalman, sensors):
    really = dataclasses.replace(HOVERING, position_m=HOVERING.position_m + np.array([0, -1.5, 0]))
    estimate, verdicts = feed(kalman, log_of(model, seconds=4, seen_from=really, **sensors))
    assert verdicts[0] is Verdict.OUTLIER
    assert np.linalg.norm(estimate.belief.position_m - really.position_m) < 0.1


def test_bad_and_frozen_frames_are_not_fused(model, kalman):
    good = sighting(model, 0.03)
    frozen = dataclasses.replace(good, stamp_s=0.06)
    fogged = dataclasses.replace(sighting(model, 0.09), quality=FrameQuality.FOGGED)
    assert feed(kalman, [good, frozen, fogged])[1] == [Verdict.FUSED, Verdict.FROZEN, Verdict.BAD_FRAME]


def test_a_sighting_finds_its_landmark_or_is_dropped(model):
    far, twin = Gate(np.array([6.0, -2, 2]), 0.0), Gate(GATE.position_m + np.array([0, 0.05, 0]), 0.0)
    vague = dataclasses.replace(HOVERING, covariance=0.04 * np.eye(9))
    (found,) = Filter(model, [far, GATE], vague).update(sightings=[sighting(model, 0.01)]).outcomes
    (dropped,) = Filter(model, [twin, GATE], vague).update(sightings=[sighting(model, 0.01)]).outcomes
    assert (found.verdict, found.landmark, dropped.verdict) == (Verdict.FUSED, 1, Verdict.AMBIGUOUS)


def test_staring_does_not_average_a_drifting_error_away(model):
    vague, sds = dataclasses.replace(HOVERING, covariance=0.04 * np.eye(9)), []
    for seconds in (0.5, 8):
        estimate, _ = feed(Filter(model, [GATE], vague), log_of(model, seconds=seconds, gps=False))
        sds.append(np.sqrt(estimate.belief.covariance[:3, :3].trace()))
    assert sds[1] > sds[0] / 2, "white noise would shrink it fourfold"


def test_a_misplaced_landmark_is_located(model):
    mapped = Gate(GATE.position_m + np.array([0.2, -0.2, 0.1]), 0.03, position_sd_m=0.2, yaw_sd_rad=0.05)
    estimate, _ = feed(Filter(model, [mapped], HOVERING), log_of(model, seconds=3))
    assert np.linalg.norm(estimate.landmarks[0, :3] - GATE.position_m) < 0.05


def test_commands_drive_the_filter_with_drag(model):
    kalman = Filter(model, [], dataclasses.replace(HOVERING, velocity_mps=np.array([2.0, 0, 0])))
    thrust = np.array([0, 0, GRAVITY_MPS2])
    commands = [Motion(n / 50, n, thrust, np.zeros(3), MotionSource.COMMAND) for n in range(1, 51)]
    assert np.allclose(kalman.update(commands).belief.velocity_mps, [2 * np.exp(-0.3), 0, 0], atol=5e-3)


def test_a_malformed_batch_is_refused_whole(model, kalman):
    with pytest.raises(InputError, match=r"fix\.position_m"):
        kalman.update([still(0.1)], [fix(0.1, offset_m=(np.nan, 0, 0))])
    with pytest.raises(ModelMismatchError, match="model_hash"):
        kalman.update([still(0.1)], sightings=[dataclasses.replace(sighting(model, 0.1), model_hash="other")])
    assert kalman.update().belief.stamp_s == 0


def test_a_blend_of_two_gates_does_not_lock_out_the_next_one(model):
    near, far = Gate(np.array([-2.0, -1.0, 2.0]), 0.0), Gate(np.array([4.0, 3.0, 2.0]), 0.4)
    mapped = [dataclasses.replace(gate, position_sd_m=0.15, yaw_sd_rad=0.05) for gate in (near, far)]
    nonsense, blend = np.array([-0.5, 0.1, -0.6, 0, 0.2, -0.3]), np.array([0.05, 0, -0.04, 0, 0, 0])
    seen = [(near, 0.0)] * 5 + [(far, nonsense), (far, blend)] + [(far, 0.0)] * 5
    readings = [
        reading
        for number, (gate, error) in enumerate(seen, 1)
        for reading in (still(number / 30), sighting(model, number / 30, gate=gate, error=error))
    ]
    _, verdicts = feed(Filter(model, mapped, HOVERING), readings)
    assert verdicts[5:] == [Verdict.OUTLIER, Verdict.AMBIGUOUS, *[Verdict.FUSED] * 5]
