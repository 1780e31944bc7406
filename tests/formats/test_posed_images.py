import json

import numpy as np
import pytest
from PIL import Image

from epinav.core.errors import InputError
from epinav.core.geometry import quaternion_from_rpy, rotation_from_rpy
from epinav.formats import table, text_file
from epinav.formats.pose_table import read_poses
from epinav.formats.posed_images import holds_posed_images, read_posed_images
from support.bags import writing_bag

CLEAN = "file,x,yaw\na.png,500000.25,0.5\nsub/b #½.png,5400000.5,-3\n"
EPOCH_S = 1.7e9


def picture(level, size=(12, 16)):
    return np.full((*size, 3), [level, 20, 40], np.uint8)


@pytest.fixture
def read(tmp_path):
    (tmp_path / "sub").mkdir()
    for level, name in enumerate(["a.png", "sub/b #½.png", "c.png", "d.png"]):
        Image.fromarray(picture(level)).save(tmp_path / name)

    def read(text):
        (tmp_path / "poses.csv").write_bytes(text.encode())
        assert holds_posed_images(tmp_path)
        return read_posed_images(tmp_path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffFile list with x and yaw\r\n\r\n" + CLEAN.replace("\n", "\r\n\r\n").replace("/", "\\"),
        "Yaw (deg);X;Filename\n28,64789;500000,25;a.png\n-171,887339;5400000,5;sub/b #½.png\n;;\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    found = read(text)
    assert (found.axes, found.shape, found.clips, found.stamps_s) == (("x", "yaw"), (12, 16, 3), None, None)
    np.testing.assert_allclose(found.poses, [[500000.25, 0.5], [5400000.5, -3]], rtol=0, atol=1e-6)
    np.testing.assert_array_equal(list(found.frames((5, 5, 3))), [picture(0, (5, 5)), picture(1, (5, 5))])


def test_clips_have_their_own_clocks(read):
    found = read("file,x,t,clip\na.png,0,5,walk\nc.png,1,,\nd.png,2,0,run\nsub/b #½.png,3,6,walk\n")
    assert found.clips.tolist() == [0, -1, 1, 0]


@pytest.mark.parametrize("rpy", [(2.5, -0.4, -3), (0.3, np.pi / 2, 1), (0.3, -np.pi / 2, 1)])
def test_quaternions_stand_in_for_angles(tmp_path, rpy):
    w, x, y, z = quaternion_from_rpy(rpy)
    (tmp_path / "p.csv").write_text(f"qx,qy,qz,qw,z\n{x},{y},{z},{w},7\n")
    [pose] = read_poses(tmp_path / "p.csv", ("z", "roll", "pitch", "yaw"))
    assert pose[0] == 7
    np.testing.assert_allclose(rotation_from_rpy(pose[1:]), rotation_from_rpy(rpy), atol=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "e.png,0,0\nf.png,0,0\n", r"2 of its 4 images are missing .*e\.png, f\.png"),
        (CLEAN + "./a.png,0,0\n", r"line 4: \./a\.png is already on line 2"),
        (CLEAN + "c.png,0,45\n", "line 4: yaw is 45.*yaw_deg"),
        (CLEAN + ",0,0\n", "line 4: file is missing"),
        ("file,note\na.png,1\n", "no pose column"),
        ("file,qx,qy,qz\na.png,0,0,0\n", "no qw"),
        ("file,qx,qy,qz,qw\na.png,0,0,1,1\n", "line 2: the quaternion has length 1.41"),
        ("file,x,t\na.png,0,1\nc.png,0,1\n", "line 3: the time repeats that of line 2"),
        ("file,x,t,clip\na.png,0,2,v\nc.png,0,0,\nd.png,0,1.5,v\n", "line 4: the time goes back by 0.5 s from line 2"),
        ("file,x,timestamp\na.png,0,1700000000000\n", "t_ms"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_bad_image_is_named(read, tmp_path):
    found = read(CLEAN + "c.png,0,0\n")
    Image.fromarray(picture(0, (12, 12))).save(tmp_path / "c.png")
    with pytest.raises(InputError, match=r"c\.png is 12 x 12"):
        list(found.frames((6, 8, 3)))
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:50])
    with pytest.raises(InputError, match=r"a\.png cannot be read"):
        list(found.frames((6, 8, 3)))


def test_a_large_grey_jpeg_scales_as_if_decoded_whole(read, tmp_path):
    ramp = np.add.outer(np.arange(600) // 6, np.arange(804) // 6).astype(np.uint8)
    Image.fromarray(ramp).convert("RGB").save(tmp_path / "g.jpg", quality=95)
    found = read("file,x\ng.jpg,0\n")
    assert found.shape == (600, 804, 1)
    whole = np.asarray(Image.fromarray(ramp).resize((32, 24), Image.Resampling.BOX), int)
    assert np.abs(next(found.frames((24, 32, 1)))[..., 0] - whole).max() <= 1


def test_blocks_of_plain_and_odd_rows_keep_their_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "_BLOCK_CHARACTERS", 64)
    rows = [f'{n},"two\nlines"' if n % 41 == 0 else f"{n},plain" for n in range(1, 300)]
    (tmp_path / "t.csv").write_text("x,note\n" + "\n".join(rows))
    found = table.read_table(tmp_path / "t.csv", ["x"])
    np.testing.assert_array_equal(found.columns["x"], np.arange(1, 300))
    np.testing.assert_array_equal(found.lines, [n + 1 + (n - 1) // 41 for n in range(1, 300)])


def test_the_limits_are_refused_before_any_row_is_read(tmp_path):
    (tmp_path / "poses.csv").write_bytes(b"file,x\n" + b"a,bad\n" * text_file.MAX_LINES)
    with pytest.raises(InputError, match="limit of 2,000,000"):
        read_posed_images(tmp_path)
    with (tmp_path / "poses.csv").open("wb") as file:
        file.truncate(text_file.MAX_LONG_BYTES + 1)
    with pytest.raises(InputError, match="limit of 1024 MB"):
        read_posed_images(tmp_path)


@pytest.mark.parametrize(
    ("name", "kind", "compressed"),
    [
        ("one.bag", "TransformStamped", False),
        ("two", "Odometry", True),
        ("mcap", "PoseWithCovarianceStamped", False),
        ("other.bag", "PoseStamped", True),
    ],
)
def test_a_bags_poses_are_interpolated_but_not_across_a_gap(tmp_path, name, kind, compressed):
    with writing_bag(tmp_path / name, mcap=name == "mcap") as bag:
        bag.camera_info("/cam/camera_info", 16, 12, 8.0)
        for step in (0, 1, 3, 2, 2, 20, 21):
            turn = quaternion_from_rpy([0, 0, 3 + step / 10]) * (-1) ** step
            bag.pose("/pose", EPOCH_S + step / 10, [step, 0, 1], turn, kind)
        for level, step in enumerate((-0.5, 0.5, 2.25, 10, 20.5, 22)):
            bag.image("/cam/image", EPOCH_S + step / 10, picture(level), compressed)
    found = read_posed_images(tmp_path / "mcap/mcap.mcap" if name == "mcap" else tmp_path / name)
    steps = np.array([0.5, 2.25, 20.5])
    np.testing.assert_allclose(found.poses[:, 0], steps, atol=1e-4)
    np.testing.assert_allclose(found.poses[:, 5] % (2 * np.pi), 3 + steps / 10, atol=1e-4)
    np.testing.assert_array_equal(list(found.frames(found.shape)), [picture(1), picture(2), picture(4)])
    assert found.is_body_pose
    assert found.facts.camera.horizontal_fov_rad == pytest.approx(np.pi / 2)


def test_a_choice_of_topics_is_listed_and_bad_stamps_are_named(tmp_path):
    with writing_bag(tmp_path / "a.bag") as bag:
        for step in range(5):
            bag.image("/image", 10 + step, picture(0))
            bag.pose("/unstamped", 0, [step, 0, 0], [1, 0, 0, 0])
            bag.pose("/reset", 10 + 5 * (step % 3), [step, 0, 0], [1, 0, 0, 0])
            bag.pose("/later", 100 + step, [step, 0, 0], [1, 0, 0, 0])
    for topic, cause in [
        (None, "--pose-topic from /later, /reset, /unstamped"),
        ("unstamped", "repeats its stamps"),
        ("reset", "message 4: the stamp goes back by 10 s"),
        ("later", "no image has a pose"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_posed_images(tmp_path / "a.bag", pose_topic=topic)


def test_an_airsim_recording_is_turned_upright(tmp_path):
    (tmp_path / "images").mkdir()
    Image.fromarray(picture(9)).save(tmp_path / "images/img_Drone__0_5.png")
    header = "VehicleName TimeStamp POS_X POS_Y POS_Z Q_W Q_X Q_Y Q_Z ImageFile"
    rows = "Drone 1500 1 2 -3 0.968912 0 0 0.247404 img_Drone__0_5.png\nDrone 1600 1 2 -3 1 0 0 0 "
    (tmp_path / "airsim_rec.txt").write_text(f"{header}\n{rows}\n".replace(" ", "\t"))
    found = read_posed_images(tmp_path)
    np.testing.assert_allclose(found.poses, [[1, -2, 3, 0, 0, -0.5]], atol=1e-5)
    np.testing.assert_array_equal(next(found.frames(found.shape)), picture(9))
    assert found.facts.camera is None
    front = {"X": 0.3, "Z": 0.1, "Pitch": -90, "CaptureSettings": [{"FOV_Degrees": 60}]}
    (tmp_path / "settings.json").write_text(json.dumps({"Vehicles": {"Drone": {"Cameras": {"front_center": front}}}}))
    camera = read_posed_images(tmp_path).facts.camera
    found = (camera.horizontal_fov_rad, camera.uptilt_rad, *camera.offset_m)
    assert found == pytest.approx((np.pi / 3, -np.pi / 2, 0.3, 0, -0.1))
    front["Gimbal"] = {"Stabilization": 1}
    (tmp_path / "settings.json").write_text(json.dumps({"Vehicles": {"Drone": {"Cameras": {"front_center": front}}}}))
    with pytest.raises(InputError, match="does not turn with the body"):
        read_posed_images(tmp_path)
    (tmp_path / "settings.json").write_text("{}")
    with pytest.raises(InputError, match="no camera '0' on 'Drone'"):
        read_posed_images(tmp_path)
