"""Real ROS 1 and ROS 2 bags, written by rosbags."""

import io
from contextlib import contextmanager

import numpy as np
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore


class BagWriter:
    def __init__(self, writer, is_ros1):
        self._writer, self._is_ros1, self._connections = writer, is_ros1, {}
        self._store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
        self._types = {name.rpartition("/")[2]: kind for name, kind in self._store.types.items()}
        self._logged_ns = 0

    def pose(self, topic, stamp_s, position, wxyz, kind="PoseStamped", variance=0.0):
        make = self._types
        turn = make["Quaternion"](*wxyz[1:], wxyz[0])
        pose, still = make["Pose"](make["Point"](*position), turn), make["Vector3"](0.0, 0.0, 0.0)
        uncertain = make["PoseWithCovariance"](pose, variance * np.eye(6).ravel())
        fields = {
            "PoseStamped": [pose],
            "PointStamped": [pose.position],
            "PoseWithCovarianceStamped": [uncertain],
            "Odometry": ["body", uncertain, make["TwistWithCovariance"](make["Twist"](still, still), np.zeros(36))],
            "TransformStamped": ["body", make["Transform"](make["Vector3"](*position), turn)],
        }
        self._write(topic, kind, stamp_s, *fields[kind])

    def imu(self, topic, stamp_s, force, rate):
        vector, unknown = self._types["Vector3"], np.zeros(9)
        level = self._types["Quaternion"](0.0, 0.0, 0.0, 1.0)
        self._write(topic, "Imu", stamp_s, level, unknown, vector(*rate), unknown, vector(*force), unknown)

    def image(self, topic, stamp_s, rgb, compressed=False):
        if compressed:
            Image.fromarray(rgb).save(packed := io.BytesIO(), "PNG")
            self._write(topic, "CompressedImage", stamp_s, "png", np.frombuffer(packed.getvalue(), np.uint8))
        else:
            self._write(topic, "Image", stamp_s, *rgb.shape[:2], "bgr8", 0, 3 * rgb.shape[1], rgb[..., ::-1].flatten())

    def camera_info(self, topic, width, height, focal):
        K = np.array([focal, 0, width / 2, 0, focal, height / 2, 0, 0, 1.0])
        whole = self._types["RegionOfInterest"](0, 0, 0, 0, False)
        self._write(topic, "CameraInfo", 0, height, width, "", np.zeros(5), K, np.zeros(9), np.zeros(12), 0, 0, whole)

    def _write(self, topic, kind, stamp_s, *fields):
        stamp = self._store.types["builtin_interfaces/msg/Time"](*divmod(round(stamp_s * 1e9), 10**9))
        message = self._types[kind](self._types["Header"](*[0] * self._is_ros1, stamp, "world"), *fields)
        name = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, name, typestore=self._store)
        serialize = self._store.serialize_ros1 if self._is_ros1 else self._store.serialize_cdr
        self._logged_ns += 1000
        self._writer.write(self._connections[topic], self._logged_ns, serialize(message, name))


@contextmanager
def writing_bag(path, mcap=False):
    """ROS 1 if the path ends in .bag, or else a ROS 2 folder."""
    is_ros1 = path.suffix == ".bag"
    storage = rosbag2.StoragePlugin.MCAP if mcap else rosbag2.StoragePlugin.SQLITE3
    with rosbag1.Writer(path) if is_ros1 else rosbag2.Writer(path, version=9, storage_plugin=storage) as writer:
        yield BagWriter(writer, is_ros1)
