"""Users' elevation maps: height images, NumPy arrays and ROS bags."""

import dataclasses
import math
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np
from PIL import Image, ImageOps

from epinav.core.elevation import check_elevation, check_size
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid

_BAG_SUFFIXES = (".bag", ".mcap", ".db3")
_WHITE = {"L": 255, "I;16": 65535, "I;16B": 65535, "I;16L": 65535, "I": 65535}
_ROUNDING_LEVELS = 2
"""An image editor can leave the channels of a grey picture this far apart."""


@dataclass(frozen=True)
class MapOptions:
    """What a file does not say for itself. Each is the command-line option of the same name.

    Attributes:
        resolution: A cell's side [m], for images, arrays and point clouds.
        height_range: The heights of black and of white in an image, or the heights to keep of a point cloud [m].
        origin: The world position of an image's or array's lower left corner [m].
        unknown_value: The grey level or array value that marks a cell with no height.
        topic, layer: Which of a bag's topics, and of a GridMap's layers.
        frame: The fixed, level frame to put point clouds into.
    """

    resolution: float | None = None
    height_range: tuple[float, float] | None = None
    origin: tuple[float, float] | None = None
    unknown_value: float | None = None
    topic: str | None = None
    layer: str | None = None
    frame: str | None = None

    def __post_init__(self) -> None:
        if self.height_range is not None and not -math.inf < self.height_range[0] < self.height_range[1] < math.inf:
            raise InputError(
                "--height-range needs the low height and then a greater one, got {:g} {:g}".format(*self.height_range)
            )
        if self.resolution is not None and not 0 < self.resolution < math.inf:
            raise InputError(f"--resolution must be a positive number of metres, got {self.resolution}")

    def allow(self, what: str, *names: str) -> None:
        """An option that would have no effect is a misunderstanding, so it is refused."""
        for name, value in dataclasses.asdict(self).items():
            if value is not None and name not in names:
                raise InputError(f"--{name.replace('_', '-')} does not apply to {what}")


def read_elevation(path: str | Path, options: MapOptions | None = None) -> Grid:
    """Heights in metres, with NaN where they are unknown.

    Raises:
        InputError: Naming the file and the cause.
    """
    path, options = Path(path), options or MapOptions()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    try:
        if path.is_dir() or path.suffix.lower() in _BAG_SUFFIXES:
            from epinav.formats.elevation_bag import read_bag  # rosbags is slow to load

            elevation = read_bag(path, options)
        else:
            elevation = _read_array(path, options) if path.suffix.lower() == ".npy" else _read_image(path, options)
        check_elevation(elevation)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return elevation


def _read_array(path: Path, options: MapOptions) -> Grid:
    options.allow("an array, which holds metres", "resolution", "origin", "unknown_value")
    try:
        values = np.load(path, mmap_mode="r")
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(f"it is damaged, or is not a NumPy array of numbers ({str(error).split('.')[0]})") from None
    if not isinstance(values, np.ndarray) or values.ndim != 2 or values.dtype.kind != "f":
        found = f"{values.dtype} of shape {values.shape}" if isinstance(values, np.ndarray) else "an archive"
        raise InputError(f"it must hold a 2-D array of floats, in metres, and holds {found}")
    return Grid(_extent(len(values), values.shape[1], options), _known(values, options.unknown_value))


def _read_image(path: Path, options: MapOptions) -> Grid:
    options.allow("an image", "resolution", "height_range", "origin", "unknown_value")
    try:
        with Image.open(path) as image:
            in_metres = image.mode == "F"
            if options.resolution is None or (options.height_range is None and not in_metres):
                raise InputError(
                    "an image has no scale: give --resolution, the metres across a pixel"
                    + ("" if in_metres else ", and --height-range, the heights of black and of white")
                )
            _extent(image.height, image.width, options)  # refuses one past the limits before it is decoded
            stored_white = _stored_white(image)
            levels, white, is_hole = _levels(ImageOps.exif_transpose(image))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"it is damaged, or is not a height image, a .npy array or a ROS bag ({error})") from None
    extent, unknown = _extent(len(levels), levels.shape[1], options), options.unknown_value
    if white is not None and unknown is not None:
        if not (0 <= unknown <= (stored_white or white) and unknown == int(unknown)):
            raise InputError(f"--unknown-value must be a grey level from 0 to {stored_white or white}, got {unknown:g}")
        unknown = round(unknown / (stored_white or white) * white)
    heights_m = _known(levels, unknown)
    heights_m[is_hole] = np.nan
    if white is None:
        options.allow("an image of floats, which holds metres", "resolution", "origin", "unknown_value")
    elif options.height_range is not None:
        low_m, high_m = options.height_range
        heights_m = low_m + heights_m * np.float32((high_m - low_m) / white)
    return Grid(extent, np.ascontiguousarray(heights_m[::-1]))


def _stored_white(image: Image.Image) -> int | None:
    """A PGM's own white, if Pillow will rescale it. Files that would lose heights on the way are refused."""
    if image.format in ("JPEG", "MPO"):
        raise InputError("JPEG's artefacts would become steps: save the map from its source as PNG, PGM or TIFF")
    tiles = getattr(image, "tile", ())
    if image.mode not in _WHITE and any(";16" in str(tile[3]) for tile in tiles):
        raise InputError(
            "16 bits with colour or alpha would be cut to 8: save it as plain grey, and use --unknown-value"
        )
    return next((tile[3][-1] for tile in tiles if tile[0] in ("ppm", "ppm_plain")), None)


def _levels(image: Image.Image) -> tuple[Array, int | None, Array]:
    """Grey levels, the level of white unless they are metres, and which pixels are transparent."""
    if image.mode == "F" or image.mode in _WHITE:
        levels, white = np.asarray(image), _WHITE.get(image.mode)
        if white is not None and not 0 <= levels.min() <= levels.max() <= white:
            raise InputError(f"its values run from {levels.min()} to {levels.max()}, beyond 16 bits")
        return levels, white, levels == image.info.get("transparency", np.nan)
    pixels = np.asarray(image.convert("RGBA"))
    is_hole = pixels[..., 3] < 128
    if (np.ptp(pixels[..., :3], axis=2)[~is_hole] > _ROUNDING_LEVELS).any():
        raise InputError("it is in colour, and heights must be shades of grey")
    return pixels[..., 1], 255, is_hole


def _extent(rows: int, columns: int, options: MapOptions) -> Extent:
    if options.resolution is None:
        raise InputError("an array has no scale: give --resolution, the metres across a cell")
    extent = Extent(options.origin or (0.0, 0.0), options.resolution, rows, columns)
    check_size(extent)
    return extent


def _known(values: Array, unknown_value: float | None) -> Array:
    heights = np.array(np.clip(values, -1e30, 1e30) if values.itemsize > 4 else values, np.float32)
    heights[~np.isfinite(values) | (values == (np.nan if unknown_value is None else unknown_value))] = np.nan
    return heights
