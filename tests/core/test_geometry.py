import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from epinav.core import geometry
from epinav.core.errors import InputError
from epinav.core.pose_space import CARTESIAN_AXES, SIGHT_AXES, PoseSpace

# Zero, tiny turns and the poles are where rotation code breaks.
angles = st.floats(-np.pi, np.pi) | st.sampled_from([0.0, 1e-12, np.pi / 2, -np.pi / 2, np.pi])
triples = st.tuples(angles, angles, angles).map(np.array)


@given(triples)
def test_euler_angles_agree_with_scipy(rpy):
    assert np.allclose(geometry.rotation_from_rpy(rpy), Rotation.from_euler("xyz", rpy).as_matrix())


@given(triples, triples)
def test_quaternion_products_compose_rotations(a, b):
    product = geometry.quaternion_product(*map(geometry.quaternion_from_rotation_vector, (a, b)))
    expected = Rotation.from_rotvec(a) * Rotation.from_rotvec(b)
    assert np.allclose(geometry.rotation_from_quaternion(product), expected.as_matrix())


@given(st.floats(-100, 100))
def test_wrapping_keeps_the_direction(angle):
    wrapped = geometry.wrap_angle(angle)
    assert abs(wrapped) <= np.pi
    assert np.isclose(np.exp(1j * wrapped), np.exp(1j * angle))


@pytest.mark.parametrize("axes", [SIGHT_AXES, CARTESIAN_AXES, ("y", "x"), ("yaw",)])
@pytest.mark.parametrize("batch", [(), (5,), (2, 3)])
def test_a_pose_survives_decoding(axes, batch):
    space = PoseSpace(axes)
    poses = np.random.default_rng(0).uniform(-1, 1, (*batch, space.size))
    assert np.allclose(space.encode(*space.decode(poses)), poses)
    assert np.allclose(space.from_cartesian(space.to_cartesian(poses)), poses)


def test_residuals_wrap_angles_and_not_lengths():
    residual = PoseSpace(("x", "yaw")).residual(np.array([5, np.radians(179)]), np.array([-5, np.radians(-179)]))
    assert np.allclose(residual, [10, np.radians(-2)])


@pytest.mark.parametrize("axes", [(), ("x", "x"), ("x", "log_range"), ("height",)])
def test_unknown_axes_are_refused(axes):
    with pytest.raises(InputError, match="pose axes"):
        PoseSpace(axes)
