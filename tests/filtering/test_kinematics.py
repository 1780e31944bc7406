import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from epinav.core.belief import Belief
from epinav.core.geometry import quaternion_from_rpy, rotation_from_quaternion
from epinav.core.sensors import Motion
from epinav.core.track import Landmark
from epinav.core.vehicle import Vehicle
from epinav.dynamics.inertial import Propagator
from epinav.dynamics.kernel import Kernel, function_of, symbols
from epinav.dynamics.observation import View
from epinav.filtering.landmark_map import LandmarkMap
from support.scenes import numeric_gradient


def tilted(rpy):
    propagator = Propagator(Vehicle())
    belief = Belief(0.0, np.array([-5.0, 1, 2]), np.array([3.0, 0, 1]), quaternion_from_rpy(rpy), np.eye(9))
    return propagator, *propagator.from_belief(belief)


@pytest.mark.parametrize("rpy", [(np.pi / 4, 0, 0), (0, np.pi / 2, 0), (np.pi, 0, 1)])
def test_body_rates_are_not_euler_rates(rpy):
    propagator, mean, covariance = tilted(rpy)
    rate = np.array([0.3, 1.0, -0.7])
    mean, _ = propagator.advance(mean, covariance, [(Motion(0, 0, np.zeros(3), rate), 0.005)] * 200)[-1]
    expected = Rotation.from_euler("xyz", rpy) * Rotation.from_rotvec(rate)
    assert np.allclose(rotation_from_quaternion(mean[6:10]), expected.as_matrix(), atol=1e-8)


def test_covariance_moves_as_small_errors_do():
    propagator, mean, _ = tilted((0.4, -0.3, 2.0))
    motion = Motion(0, 0, np.array([1.0, -2, 12]), np.array([1.0, 2, -1]))

    def ahead(start, covariance):
        return propagator.advance(start, covariance, [(motion, 0.01)])[0]

    reference, noise = ahead(mean, np.zeros((15, 15)))

    def error_ahead(error):
        moved = ahead(propagator.corrected(mean, error), noise)[0]
        turn = rotation_from_quaternion(moved[6:10]) @ rotation_from_quaternion(reference[6:10]).T
        return np.concatenate([(moved - reference)[:6], Rotation.from_matrix(turn).as_rotvec(), (moved - mean)[10:]])

    F = numeric_gradient(error_ahead, np.zeros(15))
    assert np.allclose(ahead(mean, np.eye(15))[1] - noise, F @ F.T, atol=1e-5)


def test_the_measurement_jacobian_covers_robot_and_landmark(model):
    propagator, mean, _ = tilted((0.3, 0.2, -0.3))
    view, inputs = View.of(model.domain), symbols(10, 4)
    expect = Kernel(function_of(inputs, [view.expected_pose(*inputs), view.jacobian(*inputs)]))
    landmarks = LandmarkMap([Landmark(np.array([1.0, 0.5, 2.5]), 0.3, position_sd_m=0.1, yaw_sd_rad=0.1)], first=0)

    def pose(error):
        return expect(propagator.corrected(mean, error)[:10], landmarks.rows(error[15:])[0])[0]

    row = landmarks.rows(np.zeros(4))[0]
    H = landmarks.jacobian(0, mean[:3] - row[:3], expect(mean[:10], row)[1])
    assert np.allclose(H, numeric_gradient(pose, np.zeros(19)), atol=1e-6)
