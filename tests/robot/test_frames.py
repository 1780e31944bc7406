"""Expected values are worked out by hand, or by drawing samples and turning each with scipy."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from epinav.core.belief import Belief
from epinav.core.errors import InputError
from epinav.core.frames import Odometry, swap_yaw
from epinav.core.plan import Goal, Plan, PlanRequest, PlanStatus
from epinav.core.setpoints import Follower, Setpoint, setpoint_at

HALF = np.sqrt(0.5)


def test_a_drone_that_faces_north_by_hand():
    covariance, facing_north = np.diag(np.arange(1.0, 10)), np.array([HALF, 0, 0, HALF])
    covariance[0, 2] = covariance[2, 0] = 0.5
    belief = Belief(5.0, np.array([1.0, 2, 3]), np.array([0.0, 2, 0]), facing_north, covariance, 0, np.full(3, 0.1))
    ros = Odometry.of(belief, np.array([0.2, 0.3, 0.4]), gyro_variance=0.01)
    assert np.allclose(ros.twist, [2, 0, 0, 0.1, 0.2, 0.3])
    assert np.allclose(np.diag(ros.pose_covariance), [1, 2, 3, 7, 8, 9])
    # Sideways: east's 4, and yaw's 9 at 2 m/s. Upwards: 6, and the 7 of a turn about east.
    assert np.allclose(np.diag(ros.twist_covariance), [5, 4 + 4 * 9, 6 + 4 * 7, 0.01, 0.01, 0.01])
    ned = ros.in_ned()
    assert np.allclose(ned.position_m, [2, 1, -3])
    assert np.allclose(np.abs(ned.quaternion_wxyz), [1, 0, 0, 0])
    assert np.allclose(ned.twist, [2, 0, 0, 0.1, -0.2, -0.3])
    assert np.allclose(np.diag(ned.pose_covariance), [2, 1, 3, 8, 7, 9])
    assert ned.pose_covariance[1, 2] == pytest.approx(-0.5), "east against down"
    assert np.allclose([swap_yaw(yaw) for yaw in (0, np.pi / 2, -3 * np.pi / 4)], [np.pi / 2, 0, -3 * np.pi / 4])


@pytest.mark.parametrize("rpy_rad", [(0.5, -0.7, 2.0), (-0.9, 0.4, -0.6)])
def test_covariances_are_those_of_samples(rpy_rad):
    rng, attitude, velocity_mps = np.random.default_rng(0), Rotation.from_euler("xyz", rpy_rad), np.array([3.0, -2, 1])
    root = rng.normal(0, 0.003, (9, 9))
    belief = Belief(0.0, np.array([4.0, 5, 6]), velocity_mps, np.roll(attitude.as_quat(), 1), root @ root.T)
    errors = rng.standard_normal((40_000, 9)) @ root.T
    attitudes = Rotation.from_rotvec(errors[:, 6:]) * attitude
    in_body_mps = attitudes.inv().apply(velocity_mps + errors[:, 3:6])
    east, north, up = (belief.position_m + errors[:, :3]).T
    nose, wing = (attitudes.apply(axis) for axis in ([1, 0, 0], [0, -1, 0]))
    belly = np.cross(nose, wing)
    # As a pilot reads them: right wing down, nose up, and the compass.
    angles = np.arctan2(-wing[:, 2], -belly[:, 2]), np.arcsin(nose[:, 2]), np.arctan2(nose[:, 0], nose[:, 1])
    ros = Odometry.of(belief, np.zeros(3), 1.0)
    ned = ros.in_ned()
    ned_pose = [*ned.position_m, *Rotation.from_quat(np.roll(ned.quaternion_wxyz, -1)).as_euler("xyz")]
    for mean, covariance, samples in [
        (ros.twist[:3], ros.twist_covariance[:3, :3], in_body_mps),
        (ned.twist[:3], ned.twist_covariance[:3, :3], in_body_mps * [1, -1, -1]),
        (ned_pose, ned.pose_covariance, np.column_stack([north, east, -up, *angles])),
    ]:
        assert np.allclose(mean, samples.mean(0), atol=2e-3)
        assert np.abs((covariance - np.cov(samples.T)) / np.outer(samples.std(0), samples.std(0))).max() < 0.03


@pytest.fixture(scope="module")
def plan(planner):
    """Its yaw wraps on the way."""
    start, goal = Belief.at_rest([0, 0, 2], yaw_rad=3.0), Goal(np.array([3.0, 2, 3]), -2.5, stop=True)
    return planner.plan(PlanRequest(start, (goal,), start_delay_s=0.5))


def test_setpoints_are_each_others_derivatives(plan):
    stamps_s = np.arange(0.5, plan.trajectory.stamps_s[-1] + 0.5, 0.005)
    setpoints = [setpoint_at(plan, stamp_s) for stamp_s in stamps_s]
    column = {name: np.array([getattr(s, name) for s in setpoints]) for name in vars(setpoints[0])}
    assert column["yaw_rad"][[0, -1]] == pytest.approx([3.0, -2.5], abs=0.05)
    for value, rate in [
        (column["position_m"], column["velocity_mps"]),
        (column["velocity_mps"], column["acceleration_mps2"]),
        (np.unwrap(column["yaw_rad"]), column["yaw_rate_radps"]),
    ]:
        assert np.abs(value[0] + 0.005 * rate.cumsum(0) - value).max() < 0.03 * np.ptp(value, axis=0).max()


def test_nothing_moves_before_a_plan_begins(plan):
    early = setpoint_at(plan, 0.2)
    assert not np.any([*early.velocity_mps, *early.acceleration_mps2, early.yaw_rate_radps])
    assert early.yaw_rad == pytest.approx(Setpoint.hover(Belief.at_rest([0, 0, 2], yaw_rad=3.0)).yaw_rad, abs=0.01)


def test_a_follower_refuses_a_plan_that_begins_far_from_its_setpoint(plan):
    follower = Follower(Setpoint(np.array([20.0, 20, 2]), 0.0))
    assert not follower.follow(plan, now_s=0.1)
    assert follower.setpoint(1.0).position_m.tolist() == [20, 20, 2]


def test_a_follower_waits_for_a_plan_and_hovers_after_it(plan):
    follower = Follower(Setpoint(np.array([0.0, 0, 1]), 0.0))
    assert not follower.follow(plan, now_s=0.6), "it would jump"
    assert follower.follow(plan, now_s=0.1)
    assert [follower.setpoint(now_s).position_m[2] for now_s in (0.4, 0.5)] == pytest.approx([1, 2], abs=0.01)
    expired = follower.setpoint(plan.validity_s[1] + 1000)
    assert np.allclose(expired.position_m, [3, 2, 3], atol=0.01)
    assert not np.any([*expired.velocity_mps, *expired.acceleration_mps2, expired.yaw_rate_radps])
    infeasible = Plan(PlanStatus.INFEASIBLE, "walled in", None, np.zeros(0), np.zeros(0), 9.0, "", 0.0)
    assert not follower.follow(infeasible, now_s=0.0)
    with pytest.raises(InputError, match="walled in"):
        setpoint_at(infeasible, 0.0)
