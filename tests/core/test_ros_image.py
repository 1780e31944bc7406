import array
from types import SimpleNamespace

import numpy as np
import pytest

from epinav.core.errors import InputError
from epinav.core.ros_image import pixels_from_image

RGB = np.random.default_rng(0).integers(0, 256, (4, 6, 3), dtype=np.uint8)


def message(encoding, values, padding=0, container=bytes):
    rows = np.pad(np.ascontiguousarray(values).view(np.uint8).reshape(len(values), -1), ((0, 0), (0, padding)))
    height, width = values.shape[:2]
    return SimpleNamespace(
        encoding=encoding,
        height=height,
        width=width,
        step=rows.shape[1],
        is_bigendian=values.dtype.byteorder == ">",
        data=container(rows.tobytes()),
    )


@pytest.mark.parametrize("container", [bytes, list, lambda b: array.array("B", b), lambda b: np.frombuffer(b, "u1")])
@pytest.mark.parametrize(
    ("encoding", "values", "expected"),
    [
        ("rgb8", RGB, RGB),
        ("bgr8", RGB[..., ::-1], RGB),
        ("bgra8", np.dstack([RGB[..., ::-1], RGB[..., 0]]), RGB),
        ("8UC1", RGB[..., :1], RGB[..., :1]),
        ("mono16", (RGB[..., :1].astype(int) * 256 + 7).astype("<u2"), RGB[..., :1]),
        ("rgb16", (RGB.astype(int) * 256 + 7).astype(">u2"), RGB),
    ],
)
def test_padded_rows_give_the_picture(encoding, values, expected, container):
    np.testing.assert_array_equal(pixels_from_image(message(encoding, values, 5, container)), expected)


@pytest.mark.parametrize(
    ("encoding", "tile"),
    [
        ("bayer_grbg8", [[40, 200], [90, 40]]),
        ("bayer_bggr8", [[90, 40], [40, 200]]),
        ("yuv422", [[[127, 97], [195, 97]]]),
        ("yuyv", [[[97, 127], [97, 195]]]),
    ],
)
def test_mosaics_and_yuv_give_their_colour(encoding, tile):
    pixels = pixels_from_image(message(encoding, np.array(tile, np.uint8)))
    np.testing.assert_allclose(pixels.reshape(-1, 3).astype(int) - [200, 40, 90], 0, atol=2)


def test_depth_and_short_data_are_refused():
    with pytest.raises(InputError, match="'32FC1' are not supported"):
        pixels_from_image(message("32FC1", np.zeros((2, 2), np.float32)))
    with pytest.raises(InputError, match="6 x 4 cannot have a step of 18 and 71 bytes"):
        pixels_from_image(message("rgb8", RGB, container=lambda data: data[:-1]))
