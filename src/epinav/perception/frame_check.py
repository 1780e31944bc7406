"""Judge a frame from its pixels alone, whatever it shows and wherever it was taken."""

from collections.abc import Iterable

import numpy as np

from epinav.core.geometry import Array
from epinav.core.sensors import FrameQuality
from epinav.jit import jit
from epinav.models.manifest import FrameLimits

_BLOCKS_ACROSS = 32


def judge(pixels: Array, limits: FrameLimits) -> FrameQuality:
    brightness, contrast, colour, haze = _statistics(pixels)
    if brightness < limits.min_brightness:
        return FrameQuality.DARK
    if brightness > limits.max_brightness:
        return FrameQuality.GLARE
    if haze > limits.max_haze or colour < limits.min_colour:
        return FrameQuality.FOGGED
    if contrast < limits.min_contrast:
        return FrameQuality.FLAT
    return FrameQuality.USABLE


def fit_limits(clean_frames: Iterable[Array]) -> FrameLimits:
    """Limits that leave a margin beyond all but one in a thousand clean frames."""
    brightness, contrast, colour, haze = np.array([_statistics(frame) for frame in clean_frames]).T
    return FrameLimits(
        min_brightness=0.6 * np.quantile(brightness, 0.001),
        max_brightness=0.3 + 0.7 * np.quantile(brightness, 0.999),
        min_contrast=0.6 * np.quantile(contrast, 0.001),
        min_colour=0.75 * np.quantile(colour, 0.001),
        max_haze=0.3 + 0.7 * np.quantile(haze, 0.999),
    )


@jit
def _statistics(pixels: Array) -> tuple[float, float, float, float]:
    """Mean and sd of block brightness, colour, and haze. Blocks average pixel noise away.

    Fog turns most of a frame grey, which lowers colour: the median spread of a block's channels. It
    also lifts haze, the darkest channel of any block, which is all that a grey camera can go by.
    """
    height, width, channels = pixels.shape
    side = max(min(width // _BLOCKS_ACROSS, height), 1)
    rows, columns = height // side, width // side
    brightness, colour, haze = np.zeros((rows, columns)), np.empty((rows, columns)), 1.0
    strip = np.empty(width * channels, np.int32)
    flat = pixels.reshape(height, width * channels)
    for row in range(rows):
        strip[:] = 0
        for line in range(row * side, (row + 1) * side):
            for i in range(width * channels):
                strip[i] += flat[line, i]
        for column in range(columns):
            darkest, lightest = 1.0, 0.0
            for channel in range(channels):
                block = 0
                for x in range(column * side, (column + 1) * side):
                    block += strip[x * channels + channel]
                level = block / (255.0 * side * side)
                darkest, lightest = min(darkest, level), max(lightest, level)
                brightness[row, column] += level / channels
            colour[row, column], haze = lightest - darkest, min(haze, darkest)
    return float(brightness.mean()), float(brightness.std()), float(np.median(colour)), haze
