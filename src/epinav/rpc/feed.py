"""Feeds of states and pictures."""

from __future__ import annotations

from typing import Any

import numpy as np

from epinav.core.checks import require_few, require_finite, require_stamp, require_unit_quaternion
from epinav.core.errors import InputError
from epinav.core.feed import MAX_PICTURE_BYTES, MAX_RAYS, Feed, Picture, RobotState
from epinav.core.geometry import Array
from epinav.rpc import sensing, values
from epinav.rpc.legged import read_velocities, write_velocities
from epinav.v1 import feed_pb2

STATES_A_MESSAGE = 60
"""With the most rays and the largest picture, this many still fit."""
_FLOATS = np.dtype("<f4")


def write_state(state: RobotState) -> feed_pb2.RobotState:
    hits_m = np.zeros((0, 3)) if state.hits_m is None else state.hits_m
    if hits_m.shape[1:] != (3,):
        raise InputError(f"state.hits_m must have shape (rays, 3), got {hits_m.shape}")
    missed = ~np.isfinite(hits_m[:, 0] + hits_m[:, 1] + hits_m[:, 2])
    hits_m = hits_m.astype(_FLOATS)
    hits_m[missed] = np.nan
    return feed_pb2.RobotState(
        stamp_s=state.stamp_s,
        episode=state.episode,
        after_fall=state.after_fall,
        position_m=values.write_vector(state.position_m, "state.position_m"),
        attitude=values.write_quaternion(state.quaternion_wxyz, "state.quaternion_wxyz"),
        hits_m=hits_m.tobytes(),
        feet_m=None if state.feet_m is None else map(values.write_vector, state.feet_m),
        foot_forces_n=None if state.foot_forces_n is None else state.foot_forces_n.tolist(),
        command=None if state.command is None else write_velocities([state.command])[0],
        motions=map(sensing.write_motion, state.motions),
        fixes=map(sensing.write_fix, state.fixes),
    )


def check_state(message: feed_pb2.RobotState) -> None:
    require_stamp("state.stamp_s", message.stamp_s)
    require_finite("state.position_m", values.read_vector(message.position_m), (3,))
    require_unit_quaternion("state.attitude", values.read_quaternion(message.attitude))
    rays, spare = divmod(len(message.hits_m), 3 * _FLOATS.itemsize)
    if spare or rays > MAX_RAYS:
        raise InputError(f"state.hits_m must hold three float32 for each of {MAX_RAYS} rays at most, got {rays} rays")
    if (len(message.feet_m), len(message.foot_forces_n)) not in ((0, 0), (4, 4)):
        raise InputError("state.feet_m and state.foot_forces_n must both hold four, or none")
    require_few("state.motions", message.motions, 200)
    require_few("state.fixes", message.fixes, 200)


def read_state(message: feed_pb2.RobotState) -> RobotState:
    hits, has_feet = message.hits_m, bool(message.feet_m)
    return RobotState(
        message.stamp_s,
        values.read_vector(message.position_m),
        values.read_quaternion(message.attitude),
        message.episode,
        message.after_fall,
        np.frombuffer(hits, _FLOATS).reshape(-1, 3) if hits else None,
        np.array([values.read_vector(foot) for foot in message.feet_m]) if has_feet else None,
        np.array(message.foot_forces_n) if has_feet else None,
        read_velocities([message.command])[0] if message.HasField("command") else None,
        tuple(map(sensing.read_motion, message.motions)),
        tuple(map(sensing.read_fix, message.fixes)),
    )


def picture_fields(picture: Picture) -> dict[str, Any]:
    """They hold copies of the pixels. A message is made from them where it is needed, which saves a second copy."""
    colour, depth_m = picture.colour, picture.depth_m
    if colour is not None and (colour.dtype != np.uint8 or colour.ndim != 3 or colour.shape[2] != 3):
        raise InputError(
            f"picture.colour must be uint8 with shape (height, width, 3), got {colour.dtype} {colour.shape}"
        )
    sizes = {each for each in (colour is not None and colour.shape[:2], depth_m is not None and depth_m.shape) if each}
    if [len(size) for size in sizes] != [2]:
        raise InputError(f"a picture needs colour, depth_m or both, of one height and width; got {sorted(sizes)}")
    ((height, width),) = sizes
    _require_small(height * width * (3 * (colour is not None) + 4 * (depth_m is not None)))
    return {
        "stamp_s": picture.stamp_s,
        "sequence": picture.sequence,
        "width_px": width,
        "height_px": height,
        "colour": b"" if colour is None else colour.tobytes(),
        "depth_m": b"" if depth_m is None else depth_m.astype(_FLOATS, copy=False).tobytes(),
        "intrinsics": None if picture.intrinsics is None else picture.intrinsics.ravel().tolist(),
    }


def check_picture(message: feed_pb2.Picture) -> None:
    pixels, colour, depth = message.width_px * message.height_px, len(message.colour), len(message.depth_m)
    if not colour + depth or colour not in (0, 3 * pixels) or depth not in (0, 4 * pixels):
        raise InputError(f"picture.colour and picture.depth_m hold {colour} and {depth} bytes, for {pixels} pixels")
    if len(message.intrinsics) not in (0, 9):
        raise InputError(f"picture.intrinsics must hold nine numbers or none, got {len(message.intrinsics)}")
    _require_small(colour + depth)


def read_picture(message: feed_pb2.Picture) -> Picture:
    """Its arrays are read-only."""

    def image(content: bytes, kind: Any, *channels: int) -> Array | None:
        return np.frombuffer(content, kind).reshape(message.height_px, message.width_px, *channels) if content else None

    intrinsics = np.reshape(message.intrinsics, (3, 3)) if message.intrinsics else None
    colour, depth_m = image(message.colour, np.uint8, 3), image(message.depth_m, _FLOATS)
    return Picture(message.stamp_s, message.sequence, colour, depth_m, intrinsics)


def feed_fields(feed: Feed[Any, Any], env: int) -> dict[str, Any]:
    """Of a feed whose states and picture are messages, or their fields."""
    return vars(feed) | {"env": env}


def read_feed(message: feed_pb2.Feed) -> Feed[RobotState, Picture]:
    picture = read_picture(message.picture) if message.HasField("picture") else None
    return Feed(list(map(read_state, message.states)), picture, message.dropped_states, message.dropped_pictures)


def _require_small(size_bytes: int) -> None:
    if size_bytes > MAX_PICTURE_BYTES:
        raise InputError(f"a picture may take {MAX_PICTURE_BYTES >> 20} MB at most, got {size_bytes >> 20} MB")
