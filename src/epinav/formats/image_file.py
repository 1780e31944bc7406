"""Users' pictures, as frames for a model."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from epinav.core.errors import InputError
from epinav.core.geometry import Array

_ASPECT_TOLERANCE = 0.01


def read_frame(path: Path, shape: tuple[int, int, int]) -> Array:
    """The picture scaled to (height, width, channels). Other proportions are refused: they would bend every pose."""
    height, width, channels = shape
    try:
        with Image.open(path) as opened:
            image = ImageOps.exif_transpose(opened)
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist") from error
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as a picture: {error}") from error
    if abs(image.width * height / (image.height * width) - 1) > _ASPECT_TOLERANCE:
        raise InputError(
            f"{path} is {image.width} x {image.height}, not in the proportions of the model's {width} x {height} camera"
        )
    if image.mode.startswith("I;16"):  # Pillow would clip these to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGB" if channels == 3 else "L").resize((width, height), Image.Resampling.BOX)
    return np.asarray(image).reshape(shape)
