"""Write sensors, beliefs and plans to MCAP as ROS 2 messages, which Foxglove and `ros2 bag` open."""

from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from mcap.writer import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from epinav.core.belief import Belief
from epinav.core.camera import Camera
from epinav.core.geometry import Array, quaternion_from_rpy, rotation_from_quaternion
from epinav.core.plan import Trajectory
from epinav.core.sensors import Fix, Frame, Motion
from epinav.core.track import Track
from epinav.core.vehicle import Command

FORMAT_VERSION = 1
_COMMAND_TYPE = "epinav_msgs/msg/Command"
_COMMAND_FIELDS = "std_msgs/Header header\nfloat64 thrust_n\ngeometry_msgs/Vector3 body_rate_radps\n"
_POSE_ERRORS = np.ix_([0, 1, 2, 6, 7, 8], [0, 1, 2, 6, 7, 8])
_UNKNOWN, _NOT_MEASURED = np.zeros(9), -np.eye(9)[0]
_PATH_STRIDE = 4


class RosLog:
    """Chunks reach the file as they fill, so a killed process loses only the last."""

    def __init__(
        self, file: BinaryIO, metadata: Mapping[str, str], more_types: Mapping[str, Any] | None = None
    ) -> None:
        self._store = get_typestore(Stores.ROS2_JAZZY)
        self._store.register({**get_types_from_msg(_COMMAND_FIELDS, _COMMAND_TYPE), **(more_types or {})})
        self._types: dict[str, Any] = {name.rpartition("/")[2]: kind for name, kind in self._store.types.items()}
        self._writer = Writer(file)
        self._writer.start("ros2", "epinav")
        self._writer.add_metadata("epinav", {"format_version": str(FORMAT_VERSION), **metadata})
        self._channels: dict[str, int] = {}
        self._no_attitude = self._types["Quaternion"](0.0, 0.0, 0.0, 1.0)

    def close(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]

    def track(self, track: Track) -> None:
        poses = [self._pose(gate.position_m, quaternion_from_rpy([0, 0, gate.yaw_rad])) for gate in track.gates]
        self._write("/gates", "PoseArray", 0.0, "world", poses)

    def camera(self, camera: Camera) -> None:
        width, height, focal = camera.width_px, camera.height_px, camera.focal_px
        K = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        whole = self._types["RegionOfInterest"](0, 0, 0, 0, False)
        lens = ("plumb_bob", np.zeros(5), K.ravel(), np.eye(3).ravel(), (K @ np.eye(3, 4)).ravel())
        self._write("/camera/camera_info", "CameraInfo", 0.0, "camera", height, width, *lens, 0, 0, whole)

    def frame(self, frame: Frame, received_s: float) -> None:
        (height, width, channels), data = frame.pixels.shape, frame.pixels.ravel()
        layout = (height, width, "rgb8" if channels == 3 else "mono8", 0, width * channels)
        self._write("/camera/image_raw", "Image", frame.stamp_s, "camera", *layout, data, logged_s=received_s)

    def motion(self, motion: Motion) -> None:
        rate, force = self._vector(motion.body_rate_radps), self._vector(motion.specific_force_mps2)
        fields = (self._no_attitude, _NOT_MEASURED, rate, _UNKNOWN, force, _UNKNOWN)
        self._write("/imu", "Imu", motion.stamp_s, "body", *fields)

    def fix(self, fix: Fix) -> None:
        covariance = np.diag(np.repeat([fix.position_sd_m, fix.attitude_sd_rad], 3) ** 2).ravel()
        pose = self._types["PoseWithCovariance"](self._pose(fix.position_m, fix.quaternion_wxyz), covariance)
        self._write("/gps", "PoseWithCovarianceStamped", fix.stamp_s, "world", pose)

    def belief(self, belief: Belief) -> None:
        """As ROS expects, the twist is in the body's frame."""
        types, R = self._types, rotation_from_quaternion(belief.quaternion_wxyz)
        pose = self._pose(belief.position_m, belief.quaternion_wxyz)
        twist = types["Twist"](self._vector(belief.velocity_mps @ R), types["Vector3"](0.0, 0.0, 0.0))
        twist_covariance = 1e6 * np.eye(6)  # the belief has no body rates
        twist_covariance[:3, :3] = R.T @ belief.covariance[3:6, 3:6] @ R
        self._write(
            "/belief",
            "Odometry",
            belief.stamp_s,
            "world",
            "body",
            types["PoseWithCovariance"](pose, belief.covariance[_POSE_ERRORS].ravel()),
            types["TwistWithCovariance"](twist, twist_covariance.ravel()),
        )

    def truth(self, stamp_s: float, state: Array) -> None:
        self._write("/truth", "PoseStamped", stamp_s, "world", self._pose(state[:3], state[6:]))

    def plan(self, stamp_s: float, trajectory: Trajectory) -> None:
        rows = zip(trajectory.stamps_s[::_PATH_STRIDE].tolist(), trajectory.states[::_PATH_STRIDE], strict=True)
        poses = [self._types["PoseStamped"](self._header(t, "world"), self._pose(s[:3], s[6:])) for t, s in rows]
        self._write("/plan", "Path", stamp_s, "world", poses)

    def command(self, stamp_s: float, command: Command) -> None:
        self._write("/command", "Command", stamp_s, "body", command.thrust_n, self._vector(command.body_rate_radps))

    def _write(
        self, topic: str, kind: str, stamp_s: float, frame: str, *fields: Any, logged_s: float | None = None
    ) -> None:
        message = self._types[kind](self._header(stamp_s, frame), *fields)
        name = message.__msgtype__
        if topic not in self._channels:
            definition = self._store.generate_msgdef(name, ros_version=2)[0]
            schema = self._writer.register_schema(name, "ros2msg", definition.encode())
            self._channels[topic] = self._writer.register_channel(topic, "cdr", schema)
        data = bytes(self._store.serialize_cdr(message, name))
        self._writer.add_message(self._channels[topic], round(1e9 * (logged_s or stamp_s)), data, round(1e9 * stamp_s))

    def _header(self, stamp_s: float, frame: str) -> Any:
        return self._types["Header"](self._types["Time"](*divmod(round(1e9 * stamp_s), 10**9)), frame)

    def _vector(self, values: Array) -> Any:
        return self._types["Vector3"](*values.tolist())

    def _pose(self, position_m: Array, quaternion_wxyz: Array) -> Any:
        w, x, y, z = quaternion_wxyz.tolist()
        return self._types["Pose"](self._types["Point"](*position_m.tolist()), self._types["Quaternion"](x, y, z, w))
