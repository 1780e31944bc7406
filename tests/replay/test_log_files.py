import numpy as np
import pytest

from epinav.core.errors import InputError
from epinav.core.frames import rpy_of
from epinav.core.geometry import rotation_from_quaternion
from epinav.replay import LogOptions, read_log, read_truth
from support.bags import writing_bag
from support.flight_logs import flight, imu_rows, pose_rows, write_merged, write_rows

LOG, TRUTH = flight(1.0)
IMU, POSES = imu_rows(LOG), pose_rows(LOG.poses)


def assert_is_the_log(found):
    np.testing.assert_allclose(imu_rows(found), IMU, rtol=0, atol=1e-6)
    np.testing.assert_allclose(pose_rows(found.poses)[:, :4], POSES[:, :4], rtol=0, atol=1e-6)
    np.testing.assert_allclose(
        *(rotation_from_quaternion(log.poses.quaternions_wxyz) for log in (found, LOG)), atol=1e-6
    )


def test_one_file_with_blanks_or_rows_written_twice(tmp_path):
    path = write_merged(tmp_path / "log.csv", LOG)
    lines = path.read_text().splitlines()
    path.write_text("\n".join(["Flight 7", "", *lines[:12], *lines[11:]]).replace(",", ";").replace(".", ","))
    assert_is_the_log(read_log(path))


def test_blank_poses_are_read_without_going_cell_by_cell(tmp_path, monkeypatch):
    monkeypatch.delattr("epinav.formats.table._Rows._add_any")
    assert_is_the_log(read_log(write_merged(tmp_path / "log.csv", LOG)))


def test_a_pose_held_on_every_row_counts_once(tmp_path):
    header = "time,acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z,px,py,pz,qx,qy,qz,qw"
    assert_is_the_log(read_log(write_rows(tmp_path / "log.csv", header, np.hstack([IMU, POSES[:, 1:].repeat(10, 0)]))))


def test_eurocs_imu_with_a_tum_file(tmp_path):
    names = [f"{name}_RS_S_{axis} [{unit}]" for name, unit in (("w", "rad s^-1"), ("a", "m s^-2")) for axis in "xyz"]
    rows = IMU[:, [0, 4, 5, 6, 1, 2, 3]] * [1e9, 1, 1, 1, 1, 1, 1]
    path = write_rows(tmp_path / "data.csv", ",".join(["#timestamp [ns]", *names]), rows)
    assert_is_the_log(read_log(path, LogOptions(poses=write_rows(tmp_path / "poses.txt", "", POSES, " "))))


def test_columns_units_frames_and_clocks_given_by_options(tmp_path):
    flip = np.array([1, -1, -1])
    rows = np.hstack([1e3 * IMU[:, :1], IMU[:, 1:4] * flip / 9.80665, np.degrees(IMU[:, 4:]) * flip])
    path = write_rows(tmp_path / "imu.csv", "Clock,A0,A1,A2,gx,gy,gz", rows)
    angles_deg = np.degrees(rpy_of(LOG.poses.quaternions_wxyz))
    rows = np.hstack([1e3 * (POSES[:, :1] - 5), 100 * POSES[:, 1:4] * flip, angles_deg * flip])
    options = LogOptions(
        poses=write_rows(tmp_path / "poses.csv", "t,north,y,z,roll,pitch,yaw", rows),
        columns={"t": "clock", "ax": "A0", "ay": "A1", "az": "A2", "x": "north"},
        units={"time": "ms", "accel": "g", "gyro": "deg/s", "length": "cm", "angle": "deg"},
        imu_axes="x,-y,-z",
        ned=True,
        time_offset_s=5,
    )
    assert_is_the_log(read_log(path, options))


@pytest.mark.parametrize(("name", "kind"), [("one.bag", "Odometry"), ("two", "PoseStamped")])
def test_a_bags_truth_is_not_taken_for_its_poses(tmp_path, name, kind):
    with writing_bag(tmp_path / name) as bag:
        for row in IMU[[1, 0, 1, *range(2, len(IMU))]]:
            bag.imu("/imu", row[0], row[1:4], row[4:])
        for topic, track in (("/slam", LOG.poses), ("/vicon", TRUTH)):
            for pose in zip(track.stamps_s, track.positions_m, track.quaternions_wxyz, strict=True):
                bag.pose(topic, *pose, kind)
    with pytest.raises(InputError, match="--pose-topic from /slam, /vicon"):
        read_log(tmp_path / name)
    options = LogOptions(truth="vicon")
    assert_is_the_log(read_log(tmp_path / name, options))
    np.testing.assert_allclose(read_truth(tmp_path / name, options).positions_m, TRUTH.positions_m)


def test_a_bags_length_unit_holds_for_its_covariances_too(tmp_path):
    with writing_bag(tmp_path / "one.bag") as bag:
        for row in IMU:
            bag.imu("/imu", row[0], row[1:4], row[4:])
        bag.pose("/slam", IMU[0, 0], (100.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0), "Odometry", variance=4.0)
    poses = read_log(tmp_path / "one.bag", LogOptions(units={"length": "cm"})).poses
    assert (poses.positions_m[0, 0], *poses.sds[0]) == pytest.approx((1, 0.02, 2))


def test_a_bag_whose_only_poses_are_the_truth_says_so(tmp_path):
    with writing_bag(tmp_path / "one.bag") as bag:
        for row in IMU:
            bag.imu("/imu", row[0], row[1:4], row[4:])
        bag.pose("/rtk", TRUTH.stamps_s[0], TRUTH.positions_m[0], TRUTH.quaternions_wxyz[0], "PoseStamped")
    with pytest.raises(InputError, match=r"/rtk, is set aside as the truth.*--model"):
        read_log(tmp_path / "one.bag", LogOptions(truth="/rtk"))


@pytest.mark.parametrize("name", ["one.bag", "two/two.db3"])
def test_a_damaged_bag_is_refused(tmp_path, name):
    with writing_bag(tmp_path / name.partition("/")[0]) as bag:
        for row in IMU:
            bag.imu("/imu", row[0], row[1:4], row[4:])
    whole, refusals = (tmp_path / name).read_bytes(), []
    for start in range(0, len(whole), len(whole) // 8):
        (tmp_path / name).write_bytes(whole[:start] + b"\xfe" * 600 + whole[start + 600 :])
        with pytest.raises(InputError) as refusal:
            read_log(tmp_path / name)
        refusals.append(str(refusal.value))
    assert sum("not a readable ROS bag" in each for each in refusals) > 4


@pytest.mark.parametrize(
    ("where", "change", "cause"),
    [
        (np.s_[:, 1:4], lambda values: values / 9.81, "--accel-unit g"),
        (np.s_[:, 3], lambda values: values - 9.81, "must include gravity"),
        (np.s_[:, 0], lambda values: values * 1e9, "t_ns"),
        (np.s_[:, 0], lambda values: (values - values[0]) * 1e3, "10 s apart.*--time-unit"),
        (np.s_[5, 0], lambda _: IMU[4, 0], "line 7: the time repeats that of line 6"),
        (np.s_[50:, 0], lambda values: values - 3, "line 52: the time goes back by 2.99 s"),
        (np.s_[5, 5], lambda _: np.nan, "line 7: gy is missing"),
    ],
)
def test_a_bad_imu_file_is_refused_with_its_cause(tmp_path, where, change, cause):
    rows = IMU.copy()
    rows[where] = change(rows[where])
    path, poses = write_rows(tmp_path / "imu.csv", "t,ax,ay,az,gx,gy,gz", rows), tmp_path / "poses.tum"
    with pytest.raises(InputError, match=cause):
        read_log(path, LogOptions(poses=write_rows(poses, "", POSES, " ")))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": {"speed": "v"}}, "--column cannot name 'speed'"),
        ({"columns": {"ax": "acc0"}}, "no column acc0"),
        ({"units": {"accel": "furlongs"}}, "--accel-unit must be one of"),
        ({"imu_axes": "x,y,-z"}, "right-handed"),
        ({"pose_topic": "/pose"}, "not a ROS bag"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        read_log(write_merged(tmp_path / "log.csv", LOG), LogOptions(**options))
