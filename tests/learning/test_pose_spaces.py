"""Any rotations, origin and scale become a space, a range and a code that networks can learn."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.spatial.transform import Rotation

from epinav.core.camera import Camera
from epinav.core.dataset import Domain
from epinav.core.errors import InputError
from epinav.core.pose_space import CARTESIAN_AXES, PoseSpace
from epinav.formats.image_file import read_frame
from epinav.learning.domains import domain_of
from epinav.learning.source import DatasetOptions, open_source
from epinav.perception.pose_code import PoseCode
from epinav.perception.splits import split

COUNT = 120


def source_of(folder, columns, size=(16, 12), names=None, **options):
    names = names or [f"{row}.png" for row in range(COUNT)]
    Image.new("L", size).save(folder / "blank.png")
    for name in names:
        (folder / name).hardlink_to(folder / "blank.png")
    rows = zip(names, *(np.broadcast_to(values, COUNT).tolist() for values in columns.values()), strict=True)
    (folder / "poses.csv").write_text("\n".join(",".join(map(str, row)) for row in [("file", *columns), *rows]))
    return open_source(folder, DatasetOptions(**options))


def quaternion_columns(rotations):
    return dict(zip(("qx", "qy", "qz", "qw"), rotations.as_quat().T, strict=True))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("axes", [("yaw",), ("x", "pitch", "yaw"), CARTESIAN_AXES, ("yaw", "z", "roll", "pitch")])
def test_the_code_gives_back_any_pose_and_has_no_seam(rng, axes):
    space = PoseSpace(axes)
    upper = np.where(np.array(axes) == "pitch", 1.5, np.pi)
    code, poses = PoseCode(Domain(space, Camera(), 3, -upper, upper)), rng.uniform(-upper, upper, (200, space.size))
    back = code.from_unit(code.to_unit(torch.tensor(poses).float())).numpy()
    assert np.abs(space.residual(back, poses)).max() < 1e-4
    seam = np.zeros((2, space.size), np.float32)
    seam[:, axes.index("yaw")] = np.pi - 1e-4, 1e-4 - np.pi
    assert torch.allclose(*code.to_unit(torch.tensor(seam)), atol=1e-3)


@pytest.mark.parametrize(("axis", "tilt"), [("z", [0, np.pi / 2, 0]), ("y", [0, 0, 0])], ids=["looks down", "y is up"])
def test_a_camera_that_passes_gimbal_lock_is_measured_away_from_it(tmp_path, rng, axis, tilt):
    wobble = Rotation.from_rotvec(rng.normal(0, 0.05, (COUNT, 3)))
    rotations = Rotation.from_euler(axis, rng.uniform(-np.pi, np.pi, (COUNT, 1))) * Rotation.from_rotvec(tilt) * wobble
    source = source_of(tmp_path, {"x": rng.random(COUNT), **quaternion_columns(rotations)})
    domain = domain_of(source)
    poses = source.poses_in(domain.space)
    assert np.abs(poses[:, 1:3]).max() < 0.3
    assert np.allclose(domain.upper[3] - domain.lower[3], 2 * np.pi)
    for_users = Rotation.from_euler("xyz", domain.space.to_cartesian(poses)[:, 1:])
    assert (for_users.inv() * rotations).magnitude().max() < 1e-5


def test_a_camera_fixed_straight_down_keeps_only_its_heading(tmp_path, rng):
    rotations = Rotation.from_euler("ZY", np.column_stack([rng.uniform(-3, 3, COUNT), np.full(COUNT, np.pi / 2)]))
    source = source_of(tmp_path, {"x": rng.random(COUNT), "z": 5.0, **quaternion_columns(rotations)})
    space = domain_of(source).space
    assert space.axes == ("x", "yaw")
    for_users = Rotation.from_euler("xyz", space.to_cartesian(source.poses_in(space))[:, 1:])
    assert (for_users.inv() * rotations).magnitude().max() < 1e-3


def test_a_model_takes_the_images_that_it_was_sized_for(tmp_path, rng):
    """Proportions just off square are the ones that whole strides miss by most."""
    columns = dict(zip(CARTESIAN_AXES, rng.uniform(-1, -0.5, (6, COUNT)), strict=True))
    shape = domain_of(source_of(tmp_path, columns, (1015, 1000), gate_size_m=(1, 1), horizontal_fov_rad=1)).frame_shape
    assert read_frame(tmp_path / "0.png", shape).shape == shape


@pytest.mark.parametrize(("stated", "offset_m"), [({"offset_m": [0.3, 0, 0]}, 0.3), ({"horizontal_fov_rad": 1}, 0.1)])
def test_a_datasets_own_mounting_comes_before_a_models(tmp_path, rng, stated, offset_m):
    source_of(tmp_path, {"x": rng.random(COUNT)})
    (tmp_path / "dataset.json").write_text(json.dumps({"camera": stated}))
    assert open_source(tmp_path, DatasetOptions(), Camera(offset_m=(0.1, 0, 0))).camera.offset_m[0] == offset_m


def test_a_range_of_headings_across_pi_is_the_short_way_round(tmp_path, rng):
    yaws = np.angle(np.exp(1j * rng.uniform(2.8, 3.6, COUNT)))
    domain = domain_of(source_of(tmp_path, {"y": 5e6 + rng.random(COUNT), "yaw": yaws}, ranges={"y": (5e6 - 9, 5e6)}))
    assert np.allclose([domain.lower - (5e6, 0), domain.upper - (5e6, 0)], [[-9, 2.8], [1, 3.6]], atol=0.05)


@pytest.mark.parametrize("size", [(1241, 376), (752, 480), (33, 900), (32, 32), (3, 2)])
def test_frames_are_small_and_keep_their_proportions(tmp_path, rng, size):
    height, width, channels = domain_of(source_of(tmp_path, {"x": rng.random(COUNT)}, size)).frame_shape
    assert width / height == pytest.approx(size[0] / size[1], rel=0.01)
    assert (channels, min(width, height) >= 6, width * height < 7000) == (1, True, True)


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"x": 1.0}, {}, "same pose"),
        ({"x": np.arange(COUNT)}, {"ranges": {"z": (0, 1)}}, "one of x"),
        ({"x": np.arange(COUNT)}, {"gate_size_m": (1, 1)}, "--fov"),
        ({"x": np.arange(COUNT)}, {"gate_size_m": (1, 1), "horizontal_fov_rad": 1.0}, "needs all of"),
    ],
)
def test_what_cannot_be_learned_is_refused(tmp_path, columns, options, cause):
    with pytest.raises(InputError, match=cause):
        domain_of(source_of(tmp_path, columns, **options))


def test_a_shuffled_video_is_recognised_by_its_file_names(tmp_path, rng):
    numbers = rng.permutation(COUNT)
    source = source_of(tmp_path, {"x": np.sin(numbers / 20)}, names=[f"frame{number}.png" for number in numbers])
    assert np.array_equal(numbers[source.order], np.arange(COUNT))
    assert not source.videos.any()


def test_separate_views_are_no_video(tmp_path, rng):
    assert np.all(source_of(tmp_path, {"x": rng.random(COUNT)}).videos == -1)


@pytest.mark.parametrize("count", [200, 5000, 60_000])
def test_no_held_out_frame_of_a_video_has_a_training_frame_beside_it(rng, count):
    splits = split(count, np.zeros(count, int), rng)
    parts = (splits.fitting, splits.scaling, splits.testing)
    assert all(len(part) >= 8 for part in parts)
    assert len(splits.training) > 0.5 * count
    assert len(np.unique(np.concatenate([splits.training, *parts]))) == len(splits.training) + sum(map(len, parts))
    assert not np.isin(np.concatenate(parts)[:, None] + np.arange(-2, 3), splits.training).any()
