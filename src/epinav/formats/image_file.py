"""Users' pictures, as frames for a model."""

import math
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from epinav.core.errors import InputError
from epinav.core.geometry import Array

_OF_A_MODEL = 0.016
"""A model's frames are whole strides wide and high, so their proportions miss its images' own by up to 1.55%."""


def read_frame(path: Path, shape: tuple[int, int, int]) -> Array:
    """The picture scaled to a model's (height, width, channels), exactly as a dataset's is for training."""
    image = decode(path, str(path), (shape[1], shape[0]))
    if distortion(image.size, shape) > _OF_A_MODEL:
        require_fit(f"{path} is", decode(path, str(path)).size, shape)  # its own size, which a JPEG's may not be here
    return scaled(image, shape)


def require_fit(subject: str, size: tuple[int, int], shape: tuple[int, int, int]) -> None:
    """Refuse a width and height in other proportions than a model's frames: they would bend every pose."""
    if distortion(size, shape) > _OF_A_MODEL:
        raise InputError(
            f"{subject} {size[0]} x {size[1]}, not in the proportions of the model's {shape[1]} x {shape[0]} camera"
        )


def distortion(size: tuple[int, int], shape: tuple[int, int, int]) -> float:
    """The share by which a picture of this width and height is stretched in scaling it to `shape`."""
    return abs(size[0] * shape[0] / (size[1] * shape[1]) - 1)


def by_number(name: str) -> str:
    """A key that sorts 9.png before 10.png."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), name)


def read_fitted_frame(path: Path, shape: tuple[int, int, int]) -> Array:
    """A picture of any proportions, scaled to the frame's width, and cropped or barred in black above and below.

    Pixels stay square and the optical axis stays in the middle, so angles are as the picture had them.
    """
    height, width, channels = shape
    image = _with_channels(decode(path, str(path)), channels)
    scale = image.width / width
    # Whole rows, and as many bars above as below: half a row of shift would be a degree of elevation.
    bar_px = max(int(np.ceil((height - image.height / scale) / 2 - 1e-9)), 0)
    rows, frame = height - 2 * bar_px, np.zeros(shape, np.uint8)
    if rows <= 0:
        raise InputError(f"{path} is {image.width} x {image.height}, too thin a strip to read")
    margin = max((image.height - rows * scale) / 2, 0)
    fitted = image.resize((width, rows), Image.Resampling.BOX, (0, margin, image.width, image.height - margin))
    frame[bar_px : bar_px + rows] = np.asarray(fitted).reshape(rows, width, channels)
    return frame


def scaled(image: Image.Image, shape: tuple[int, int, int]) -> Array:
    """A decoded picture as (height, width, channels), whatever its proportions."""
    height, width, channels = shape
    return np.asarray(_with_channels(image, channels).resize((width, height), Image.Resampling.BOX)).reshape(shape)


def decode(source: Path | BinaryIO, name: str, least_size: tuple[int, int] | None = None) -> Image.Image:
    """The picture upright, with eight bits a sample.

    Args:
        least_size: The width and height it will be scaled to. A JPEG far larger is decoded small, which is quicker.
    """
    try:
        with Image.open(source) as image:
            if least_size and image.format == "JPEG":
                shrink = math.gcd(*image.size, 8)  # a remainder would shift the picture
                while shrink > 1 and min(image.size) < 2 * shrink * max(least_size):
                    shrink //= 2
                image.draft(None, (image.width // shrink, image.height // shrink))
            ImageOps.exif_transpose(image, in_place=True)
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name} cannot be read as a picture: it is in no known format") from error
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{name} cannot be read as a picture: {error}") from error
    if image.mode == "F":
        raise InputError(f"{name} holds floating-point values, which have no set range; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # Pillow would clip these to white
        return Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    return image


def _with_channels(image: Image.Image, channels: int) -> Image.Image:
    mode = "RGB" if channels == 3 else "L"
    return image if image.mode == mode else image.convert(mode)
