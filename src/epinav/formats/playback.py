"""Recordings as the feeds that a live simulator would have sent."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from epinav.core.errors import InputError
from epinav.core.feed import Feed, Picture, RobotState
from epinav.core.geometry import Array
from epinav.core.ros_image import pixels_from_image
from epinav.core.ros_message import stamp_of, wxyz, xyz
from epinav.core.sensors import Fix, Motion
from epinav.formats.airsim_recording import is_airsim_recording, read_airsim_recording
from epinav.formats.bag import naming, open_bag
from epinav.formats.output_folder import LOG_FILE

Feeds = Iterator[Feed[RobotState, Picture]]
_TRUTH, _IMAGES, _INFO, _IMU, _GPS = "/truth", "/camera/image_raw", "/camera/camera_info", "/imu", "/gps"


def play(path: Path) -> Feeds:
    """An AirSim recording, or a run's folder or log. A feed has one state or one picture, or both."""
    if is_airsim_recording(path):
        return _airsim_feeds(path)
    log = path / LOG_FILE if path.is_dir() else path
    if not log.is_file():
        raise InputError(f"{path} is neither an AirSim recording, a run's folder nor its {LOG_FILE}")
    return _run_feeds(log)


def _airsim_feeds(path: Path) -> Feeds:
    """Its first camera. A picture whose file is missing or broken counts as dropped."""
    recording = read_airsim_recording(path)
    files = next(iter(recording.images.values()), [None] * len(recording.lines))
    rows = zip(recording.stamps_s.tolist(), recording.positions_m, recording.quaternions_wxyz, files, strict=True)
    for number, (stamp_s, position_m, attitude, file) in enumerate(rows, 1):
        colour = None if file is None else _colour(file)
        picture = None if colour is None else Picture(stamp_s, number, colour)
        yield Feed([RobotState(stamp_s, position_m, attitude)], picture, 0, int(file is not None and colour is None))


def _colour(file: Path) -> Array | None:
    try:
        with Image.open(file) as image:
            return np.asarray(image.convert("RGB"))
    except (OSError, Image.DecompressionBombError):
        return None


def _run_feeds(path: Path) -> Feeds:
    motions: list[Motion] = []
    fixes: list[Fix] = []
    counts, intrinsics = dict.fromkeys((_TRUTH, _IMAGES, _INFO, _IMU, _GPS), 0), None
    with naming(path), open_bag(path) as bag:
        if _TRUTH not in bag.topics:
            raise InputError(f"it has no {_TRUTH}, so it is not the log of a run")
        for connection, _, data in bag.messages([each for each in bag.connections if each.topic in counts]):
            topic = connection.topic
            message: Any = bag.deserialize(data, connection.msgtype)
            stamp_s, counts[topic] = stamp_of(message.header), counts[topic] + 1
            if topic == _TRUTH:
                yield Feed([RobotState(stamp_s, *_pose(message), motions=(*motions,), fixes=(*fixes,))])
                motions, fixes = [], []
            elif topic == _IMAGES:
                colour = np.broadcast_to(pixels_from_image(message), (message.height, message.width, 3))
                yield Feed((), Picture(stamp_s, counts[topic], colour, None, intrinsics))
            elif topic == _INFO:
                intrinsics = np.reshape(message.k, (3, 3))
            elif topic == _IMU:
                motions.append(_motion(stamp_s, counts[topic], message))
            else:
                fixes.append(_fix(stamp_s, counts[topic], message))


def _pose(holder: Any) -> tuple[Array, Array]:
    return np.array(xyz(holder.pose.position)), np.array(wxyz(holder.pose.orientation))


def _motion(stamp_s: float, number: int, message: Any) -> Motion:
    return Motion(stamp_s, number, np.array(xyz(message.linear_acceleration)), np.array(xyz(message.angular_velocity)))


def _fix(stamp_s: float, number: int, message: Any) -> Fix:
    position_sd_m, attitude_sd_rad = np.sqrt(message.pose.covariance[[0, 21]]).tolist()
    return Fix(stamp_s, number, *_pose(message.pose), position_sd_m, attitude_sd_rad)
