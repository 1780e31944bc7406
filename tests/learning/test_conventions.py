"""A user's network is read as declared, and a wrong declaration is named."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from scipy.spatial.transform import Rotation

from epinav.core.camera import Camera
from epinav.core.dataset import Domain, Shots
from epinav.core.errors import InputError
from epinav.core.pose_space import CARTESIAN_AXES, PoseSpace
from epinav.models.conventions import Conventions
from epinav.models.runtime import onnx_session
from epinav.perception.convention_check import check_conventions, completed
from epinav.perception.frozen import FrozenNetwork

SPACE = PoseSpace(CARTESIAN_AXES)
DOMAIN = Domain(SPACE, Camera(7, 1, uptilt_rad=0.0), 3, -np.ones(6), np.ones(6))
THEIRS = {
    "outputs": ("x", "y", "z", "qx", "qy", "qz", "qw"),
    "channel_order": "bgr",
    "normalise": "signed",
    "pose": "scene-in-camera",
    "camera_axes": "rdf",
}


@pytest.fixture(scope="module")
def session():
    """It takes one image at a time, and gives the seven pixels of its first channel."""
    first = helper.make_node("Constant", [], ["first"], value_int=0)
    graph = helper.make_graph(
        [first, helper.make_node("Gather", ["image", "first"], ["pose"], axis=1)],
        "theirs",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 1, 7])],
        [helper.make_tensor_value_info("pose", TensorProto.FLOAT, [1, 1, 7])],
    )
    return onnx_session(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()
    )


@pytest.fixture(scope="module")
def shots():
    """The blue channel holds what OpenCV's solvePnP would give: the scene in a right-down-forward camera."""
    rng = np.random.default_rng(0)
    poses = rng.uniform(-0.5, 0.5, (64, 6))
    optical = Rotation.from_euler("xyz", poses[:, 3:]) * Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    frames = rng.integers(0, 256, (64, 1, 7, 3), np.uint8)
    frames[:, 0, :, 2] = np.round(
        127.5 * (1 + np.hstack([optical.inv().apply(-poses[:, :3]), optical.inv().as_quat()]))
    )
    return Shots(frames, poses)


def network_of(session, domain=DOMAIN, **changes):
    return FrozenNetwork(session, completed(Conventions.declared(**THEIRS | changes), session, SPACE.axes), domain)


def test_the_right_declaration_gives_our_poses(session, shots):
    check_conventions(network_of(session), shots)
    assert np.abs(network_of(session)(shots.frames) - shots.poses).max() < 0.03


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ({"channel_order": "rgb"}, "smaller with --channel-order bgr"),
        ({"normalise": "imagenet"}, "smaller with --normalise signed"),
        ({"outputs": ("x", "y", "z", "qw", "qx", "qy", "qz")}, "smaller with --outputs x,y,z,qx,qy,qz,qw"),
        ({"pose": "camera-in-scene"}, "smaller with --pose scene-in-camera"),
        ({"camera_axes": "flu"}, "smaller with --camera-axes rdf"),
        ({"scene_axes": "frd", "pose": "camera-in-scene"}, "smaller with --pose scene-in-camera --scene-axes flu"),
        ({"output_scale": (100.0,)}, "--output-scale"),
        ({"input_size": (64, 64)}, "the network takes 7 x 1"),
        ({"channel_order": "grey"}, "takes 3 channels"),
        ({"outputs": ("x", "y", "z", "rx", "ry", "rz")}, "gives 7 values"),
        ({"outputs": ("x", "y", "z", "qx", "qy", "qz", "w")}, "no whole rotation"),
        ({"camera_axes": "flb"}, "right-handed"),
        ({"pose": "inverse"}, "--pose"),
    ],
)
def test_a_wrong_declaration_is_refused_by_name(session, shots, mistake, named):
    with pytest.raises(InputError, match=named):
        check_conventions(network_of(session, **mistake), shots)


def test_a_wrong_mounting_is_refused_with_the_right_one(session, shots):
    camera = Camera(7, 1, uptilt_rad=np.radians(20), offset_m=(0.2, 0.0, 0.0))
    of_the_camera = Shots(shots.frames, SPACE.encode(*camera.pose_on(*SPACE.decode(shots.poses))))
    with pytest.raises(InputError, match=r"about 0\.20,-?0\.00,-?0\.00,-?0,-20,-?0 .*--camera-mount"):
        check_conventions(network_of(session, pose="scene-in-body"), of_the_camera)
    mounted = Domain(SPACE, camera, 3, DOMAIN.lower, DOMAIN.upper)
    check_conventions(network_of(session, mounted, pose="scene-in-body"), of_the_camera)


def test_a_network_for_another_scene_is_refused(session, shots):
    with pytest.raises(InputError, match="little better than a guess"):
        check_conventions(network_of(session), Shots(shots.frames, shots.poses[::-1]))


@pytest.mark.parametrize(
    ("names", "encode"),
    [
        ("qw,qx,qy,qz", lambda turn: 3 * turn.as_quat(scalar_first=True)),
        ("rx,ry,rz", Rotation.as_rotvec),
        ("yaw_deg,pitch_deg,roll_deg", lambda turn: turn.as_euler("ZYX", degrees=True)),
        ("r00,r10,r20,r01,r11,r21", lambda turn: turn.as_matrix().swapaxes(1, 2)[:, :2].reshape(-1, 6)),
        ("r00,r01,r02,r10,r11,r12", lambda turn: turn.as_matrix()[:, :2].reshape(-1, 6)),
        ("r00,r01,r02,r10,r11,r12,r20,r21,r22", lambda turn: turn.as_matrix().reshape(-1, 9)),
    ],
)
def test_every_rotation_encoding_agrees_with_scipy(names, encode):
    turns = Rotation.random(20, 0)
    rotations = Conventions(outputs=names.split(",")).camera_pose(encode(turns), Camera())[1]
    assert np.allclose(rotations, turns.as_matrix())


def test_a_heading_in_north_east_down_turns_the_other_way():
    theirs = Conventions(outputs=("y", "_", "sin_yaw", "cos_yaw"), scene_axes="frd", camera_axes="frd")
    assert theirs.observed_axes == ("y", "yaw")
    pose = theirs.camera_pose(np.array([[2.0, 9.0, np.sin(0.3), np.cos(0.3)]]), Camera())
    assert np.allclose(PoseSpace(theirs.observed_axes).encode(*pose), [[-2.0, -0.3]])
