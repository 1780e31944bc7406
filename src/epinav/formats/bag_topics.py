"""The images, poses and IMU samples of a bag, in the order of their stamps."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image
from rosbags.highlevel import AnyReader

from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.pose_track import PoseTrack
from epinav.core.ros_image import pixels_from_image
from epinav.core.ros_message import stamp_of, wxyz, xyz
from epinav.formats.bag import kind_of, messages, naming, topics_of
from epinav.formats.image_file import decode

IMAGE_KINDS = ("Image", "CompressedImage")
POSE_KINDS = ("PoseStamped", "PoseWithCovarianceStamped", "Odometry", "TransformStamped")
POINT_KINDS, IMU_KINDS = ("PointStamped",), ("Imu",)
MAX_MESSAGES = 2_000_000
_MOST_DISORDER_S, _MOST_REPEATED = 1.0, 0.1


def read_pose_track(bag: AnyReader, topic: str) -> PoseTrack:
    """Messages with no pose, which a tracker sends as NaN or a quaternion of zeros while lost, are left out."""
    is_point = kind_of(bag, topic) in POINT_KINDS
    rows = _stamped_rows(bag, topic, _point if is_point else _pose)
    lengths = np.linalg.norm(rows[:, 4:8].clip(-1e6, 1e6), axis=1)
    known = np.isfinite(rows[:, :8]).all(1) & (lengths > 0)
    if not known.any():
        raise InputError(f"{topic} holds no finite pose with a quaternion")
    rows, lengths = rows[known], lengths[known]
    if (wrong := np.abs(lengths - 1) > 0.01).any():
        row = wrong.argmax()
        raise InputError(f"{topic} at {rows[row, 0]:.3f} s: the quaternion has length {lengths[row]:.3g}, not 1")
    return PoseTrack(rows[:, 0], rows[:, 1:4], None if is_point else rows[:, 4:8] / lengths[:, None], rows[:, 8:])


def read_imu_rows(bag: AnyReader, topic: str) -> Array:
    """Rows of stamp, specific force and body rate."""
    return _stamped_rows(bag, topic, lambda imu: (*xyz(imu.linear_acceleration), *xyz(imu.angular_velocity)))


def image_stamps(bag: AnyReader, topic: str) -> tuple[Array, Array]:
    """The stamps of the images that are newer than all before them, and their places among the topic's messages."""
    stamps_s = _rows(bag, topic, lambda _: ())[:, 0]
    kept = np.flatnonzero(np.diff(np.maximum.accumulate(stamps_s), prepend=-np.inf) > 0)
    return stamps_s[kept], kept


def picture_of(message: Any, name: str, least_size: tuple[int, int] | None = None) -> Image.Image:
    """An Image or CompressedImage. The other arguments are those of `decode`."""
    if hasattr(message, "encoding"):
        with naming(name):
            pixels = pixels_from_image(message)
        return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    return decode(io.BytesIO(message.data), name, least_size)


def image_name(message: Any) -> str:
    return f"the image at {stamp_of(message.header):.3f} s"


def camera_of(bag: AnyReader, image_topic: str) -> Camera | None:
    """From the CameraInfo beside the images, if it is calibrated. Its mounting is not stated, and is left level."""
    beside = [name for name in topics_of(bag, ["CameraInfo"]) if image_topic.startswith(name.rpartition("/")[0] + "/")]
    if not beside:
        return None
    info = next(messages(bag, max(beside, key=len)))
    focal_px = float((info.k if hasattr(info, "k") else info.K)[0])  # ROS 1 spells it in capitals
    if not (focal_px > 0 and info.width and info.height):
        return None
    return Camera(int(info.width), int(info.height), float(2 * np.arctan(info.width / 2 / focal_px)), uptilt_rad=0.0)


def _stamped_rows(bag: AnyReader, topic: str, values_of: Callable[[Any], tuple[float, ...]]) -> Array:
    """Messages arrive a little out of order, or twice. They are sorted, and the first of each stamp is kept."""
    rows = _rows(bag, topic, values_of)
    return np.asarray(rows[np.unique(rows[:, 0], return_index=True)[1]])


def _rows(bag: AnyReader, topic: str, values_of: Callable[[Any], tuple[float, ...]]) -> Array:
    if bag.topics[topic].msgcount > MAX_MESSAGES:
        raise InputError(f"{topic} has {bag.topics[topic].msgcount:,} messages, over the limit of {MAX_MESSAGES:,}")
    each = ((stamp_of(message.header), *values_of(message)) for message in messages(bag, topic))
    first = next(each, None)
    if first is None:
        raise InputError(f"{topic} holds none of the messages that the bag's index lists")
    rows = np.vstack([first, np.fromiter(each, (float, (len(first),)))])
    stamps_s = rows[:, 0]
    behind_s = np.maximum.accumulate(stamps_s) - stamps_s
    if (back := behind_s > _MOST_DISORDER_S).any():
        row = back.argmax()
        raise InputError(f"{topic}, message {row + 1}: the stamp goes back by {behind_s[row]:.3g} s")
    distinct = len(np.unique(stamps_s))
    if distinct < len(rows) and (distinct == 1 or distinct < (1 - _MOST_REPEATED) * len(np.unique(rows, axis=0))):
        raise InputError(f"{topic} repeats its stamps: {len(rows)} messages share {distinct} in their headers")
    return rows


def _point(message: Any) -> tuple[float, ...]:
    return (*xyz(message.point), 1, 0, 0, 0, 0, 0)


def _pose(message: Any) -> tuple[float, ...]:
    """Position, quaternion, and the largest sd of position and of attitude, or zeros."""
    variances = [0.0] * 6
    if hasattr(message, "transform"):
        position, turn = message.transform.translation, message.transform.rotation
    elif hasattr(message.pose, "covariance"):
        position, turn = message.pose.pose.position, message.pose.pose.orientation
        variances = message.pose.covariance[::7].tolist()
    else:
        position, turn = message.pose.position, message.pose.orientation
    return (*xyz(position), *wxyz(turn), max(0, *variances[:3]) ** 0.5, max(0, *variances[3:]) ** 0.5)
