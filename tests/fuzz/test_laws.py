"""Laws of geometry and of the filter, on seeded random input that favours the singular cases."""

import dataclasses

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from epinav.core import frames, geometry, ned
from epinav.core.belief import Belief
from epinav.core.box import Box
from epinav.core.sensors import Fix, Motion, Sighting
from epinav.core.track import Gate
from epinav.filtering.filter import REWIND_S, Filter
from epinav_services.filter.settled import read_settled, write_settled
from support.scenes import GATE, HOVERING, fix, sighting, still

angles = st.floats(-np.pi, np.pi) | st.sampled_from([0.0, 1e-12, np.pi / 2, -np.pi / 2, np.pi])
turns = st.tuples(angles, angles, angles).map(geometry.quaternion_from_rpy)
points = st.tuples(*[st.floats(-5, 5)] * 3).map(np.array)
seeds = st.integers(0, 2**32).map(np.random.default_rng)


@given(turns, points)
def test_flipping_to_ned_commutes_with_rotating(turn, point_m):
    flipped = geometry.rotation_from_quaternion(ned.flip_quaternion(turn)) @ ned.flip_vector(point_m)
    assert np.allclose(flipped, ned.flip_vector(geometry.rotation_from_quaternion(turn) @ point_m))


@given(angles, points)
def test_a_gate_survives_airsims_frames(yaw_rad, centre_m):
    sent = ned.flip_vector(centre_m), ned.flip_quaternion(ned.gate_attitude(yaw_rad))
    found_m, found_rad = ned.gate_from_airsim(*sent)
    assert np.allclose([*found_m, geometry.wrap_angle(found_rad - yaw_rad)], [*centre_m, 0])


@given(turns)
def test_euler_angles_give_the_rotation_back_even_at_the_poles(turn):
    assert np.allclose(
        geometry.rotation_from_rpy(frames.rpy_of(turn)), geometry.rotation_from_quaternion(turn), atol=1e-3
    )


@given(points, points, points, angles)
def test_a_segments_distance_from_a_box_is_that_of_its_nearest_point(start_m, end_m, size_m, yaw_rad):
    box = Box.around((1, 0, 0), np.abs(size_m) + 0.1, yaw_rad)
    sampled_m = max(box.distance_m(np.linspace(start_m, end_m, 2001)).min(), 0)
    assert sampled_m - 0.005 <= box.swept_distance_m(start_m[None], end_m[None])[0] <= sampled_m + 1e-9


def rough_readings(model, rng, seconds):
    """Shaken IMU samples with gaps, fixes from perfect to useless, and outliers of both kinds, in order."""
    stamps_s, readings = np.sort(rng.uniform(0.001, seconds, 60)), []
    for stamp_s, kind, is_outlier in zip(stamps_s.tolist(), rng.random(60), rng.random(60) < 0.15, strict=True):
        if kind < 0.6:
            readings.append(Motion(stamp_s, 0, rng.normal([0, 0, 9.81], 1), rng.normal(0, 0.05, 3)))
        elif kind < 0.8:
            sd_m = rng.choice([0, 1e-6, 0.05, 1e3])
            readings.append(fix(stamp_s, offset_m=rng.normal(0, 30 if is_outlier else 0.02, 3), sd_m=sd_m))
        else:
            readings.append(sighting(model, stamp_s, error=rng.normal(0, 1 if is_outlier else 1e-3, 6)))
    return readings


def take(kalman, readings):
    kinds = (Motion, Fix, Sighting)
    return kalman.update(*([each for each in readings if isinstance(each, kind)] for kind in kinds)).belief


def assert_same(a, b, tolerance=1e-9):
    for name in ("stamp_s", "position_m", "velocity_mps", "quaternion_wxyz", "covariance"):
        assert np.allclose(getattr(a, name), getattr(b, name), rtol=tolerance, atol=tolerance), name


@given(seeds)
def test_a_belief_stays_proper_and_never_goes_back(model, rng):
    kalman, last_s = Filter(model, [GATE], HOVERING), 0.0
    for reading in sorted(rough_readings(model, rng, 3), key=lambda reading: reading.stamp_s + rng.uniform(0, 1)):
        belief = take(kalman, [reading])
        belief.check()
        assert belief.stamp_s >= max(last_s, reading.stamp_s)
        last_s = belief.stamp_s


@settings(max_examples=20)
@given(seeds)
def test_order_grouping_and_repeats_change_nothing(model, rng):
    readings, kalman = rough_readings(model, rng, 0.9 * REWIND_S), Filter(model, [GATE], HOVERING)
    expected = take(kalman, readings)
    kalman.reset(HOVERING)
    for picks in np.array_split(rng.permutation([*range(60), *rng.integers(60, size=10)]), rng.integers(1, 30)):
        belief = take(kalman, [readings[pick] for pick in picks])
    assert_same(belief, expected)


@settings(max_examples=20)
@given(seeds, st.integers(1, 59))
def test_a_filter_resumes_from_a_checkpoint_taken_at_any_moment(model, rng, moment):
    readings, first, second = rough_readings(model, rng, 2), *(Filter(model, [GATE], HOVERING) for _ in "ab")
    take(first, readings[:moment])
    second.resume(read_settled(write_settled(first.settled)))
    assert_same(take(second, readings), take(first, readings[moment:]), tolerance=0)


@settings(max_examples=20)
@given(angles, points)
def test_moving_the_whole_world_moves_the_belief_with_it(model, yaw_rad, shift_m):
    def final(yaw_rad, shift_m):
        R = geometry.rotation_from_yaw(yaw_rad)
        gate, start = Gate(R @ GATE.position_m + shift_m, yaw_rad), R @ HOVERING.position_m + shift_m
        start = Belief.at_rest(start, 0.2 + yaw_rad)
        seen = [sighting(model, tick / 10, start, gate, error=2e-3) for tick in range(1, 5)]
        pushed = [
            dataclasses.replace(still(tick / 50), specific_force_mps2=np.array([0.1, 0, 9.8])) for tick in range(25)
        ]
        return R.T @ (Filter(model, [gate], start).update(pushed, [], seen).belief.position_m - shift_m)

    assert np.allclose(final(yaw_rad, shift_m), final(0.0, np.zeros(3)), atol=1e-7)
