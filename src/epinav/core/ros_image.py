"""The pixels of a ROS `sensor_msgs/Image`, whether rclpy, rospy or a bag reader made the message."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array

# By encoding: bytes a sample, samples a pixel, and which of them are grey, or red, green and blue.
# OpenCV's own types name no colours, and OpenCV keeps blue first.
_LAYOUTS: dict[str, tuple[int, int, tuple[int, ...]]] = {
    f"{name}{8 * size}": (size, samples, kept)
    for size in (1, 2)
    for name, samples, kept in (
        ("mono", 1, (0,)),
        ("rgb", 3, (0, 1, 2)),
        ("bgr", 3, (2, 1, 0)),
        ("rgba", 4, (0, 1, 2)),
        ("bgra", 4, (2, 1, 0)),
    )
} | {"8uc1": (1, 1, (0,)), "8uc3": (1, 3, (2, 1, 0)), "8uc4": (1, 4, (2, 1, 0))}
_BAYER = {f"bayer_{tile}{8 * size}": (size, tile) for size in (1, 2) for tile in ("rggb", "bggr", "gbrg", "grbg")}
_YUV = {"yuv422": "uyvy", "uyvy": "uyvy", "yuv422_yuy2": "yuyv", "yuyv": "yuyv"}


def pixels_from_image(message: Any) -> Array:
    """Shape (height, width, 1 or 3) uint8: grey, or red, green and blue. It may share the message's memory.

    Raises:
        InputError: If the encoding is no picture's, such as depth, or the data is shorter than the size says.
    """
    encoding = message.encoding.lower()
    if encoding in _LAYOUTS:
        size, samples, kept = _LAYOUTS[encoding]
        values = _samples(message, size, samples)
        return np.ascontiguousarray(values) if kept == tuple(range(samples)) else picked_channels(values, kept)
    if encoding in _BAYER:
        size, tile = _BAYER[encoding]
        return _from_bayer(_samples(message, size, 1)[..., 0], tile)
    if encoding in _YUV:
        return _from_yuv(_samples(message, 1, 2), _YUV[encoding])
    raise InputError(
        f"images encoded as {message.encoding[:40]!r} are not supported; use mono, rgb, bgr, rgba, bgra or bayer "
        "of 8 or 16 bits, 8UC1, 8UC3, 8UC4, yuv422 or yuyv"
    )


def picked_channels(values: Array, channels: Sequence[int]) -> Array:
    """A contiguous `values[..., channels]`, several times sooner."""
    return np.stack([values[..., channel] for channel in channels], axis=-1)


def _samples(message: Any, size: int, samples: int) -> Array:
    """The high byte of each sample, shape (height, width, samples), without the rows' padding."""
    height, width, step = int(message.height), int(message.width), int(message.step)
    data = np.asarray(message.data, np.uint8) if isinstance(message.data, list) else np.frombuffer(message.data, "u1")
    row_bytes = width * samples * size
    if not (height > 0 and 0 < row_bytes <= step and height * step <= len(data)):
        raise InputError(
            f"a {message.encoding} image of {width} x {height} cannot have a step of {step} and {len(data)} bytes"
        )
    rows = data[: height * step].reshape(height, step)[:, :row_bytes]
    return rows.reshape(height, width, samples, size)[..., 0 if message.is_bigendian else -1]


def _from_bayer(mosaic: Array, tile: str) -> Array:
    """Each pixel takes the colours of its own 2 x 2 tile, which is enough for a frame that will be scaled down."""
    height, width = mosaic.shape
    if height % 2 or width % 2:
        raise InputError(f"a Bayer image must have an even size, got {width} x {height}")
    corners = [mosaic[row::2, column::2] for row in (0, 1) for column in (0, 1)]
    green = (corners[tile.index("g")].astype(np.uint16) + corners[tile.rindex("g")] + 1) // 2
    colours = [corners[tile.index("r")], green.astype(np.uint8), corners[tile.index("b")]]
    return np.stack(colours * 2, axis=-1).reshape(-1, width, 3).repeat(2, 0)


def _from_yuv(pairs: Array, order: str) -> Array:
    height, width, _ = pairs.shape
    if width % 2:
        raise InputError(f"a YUV 4:2:2 image must have an even width, got {width}")
    packed = pairs.reshape(height, width // 2, 4)
    u, v = (packed[..., order.index(name)].astype(np.float32) - 128 for name in "uv")
    chromas = 1.596 * v, -0.392 * u - 0.813 * v, 2.017 * u  # BT.601
    lumas = (1.164 * (packed[..., at].astype(np.float32) - 16) + 0.5 for at in (order.index("y"), order.rindex("y")))
    planes = [(luma + chroma).clip(0, 255).astype(np.uint8) for luma in lumas for chroma in chromas]
    return np.stack(planes, axis=-1).reshape(height, width, 3)
