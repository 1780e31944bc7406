"""Judge a frame from its pixels alone, whatever it shows and wherever it was taken."""

import numpy as np

from epinav.core.geometry import Array
from epinav.core.sensors import FrameQuality
from epinav.jit import jit
from epinav.models.manifest import FrameLimits

_BLOCKS_ACROSS = 32


def judge(pixels: Array, limits: FrameLimits) -> FrameQuality:
    brightness, contrast, haze = _statistics(pixels)
    if brightness < limits.min_brightness:
        return FrameQuality.DARK
    if brightness > limits.max_brightness:
        return FrameQuality.GLARE
    if haze > limits.max_haze:
        return FrameQuality.FOGGED
    if contrast < limits.min_contrast:
        return FrameQuality.FLAT
    return FrameQuality.USABLE


def fit_limits(clean_frames: Array) -> FrameLimits:
    """Limits that all but a few in a thousand clean frames pass."""
    brightness, contrast, haze = np.array([_statistics(frame) for frame in clean_frames]).T
    return FrameLimits(
        min_brightness=0.6 * np.quantile(brightness, 0.001),
        max_brightness=0.3 + 0.7 * np.quantile(brightness, 0.999),
        min_contrast=0.6 * np.quantile(contrast, 0.001),
        max_haze=np.quantile(haze, 0.996),
    )


@jit
def _statistics(pixels: Array) -> tuple[float, float, float]:
    """Mean and sd of block brightness, and haze.

    Haze is the darkest colour channel of any block: a clear scene has something dark or strongly
    coloured somewhere, and fog lifts it. Blocks average pixel noise away.
    """
    height, width, channels = pixels.shape
    side = max(min(width // _BLOCKS_ACROSS, height), 1)
    rows, columns = height // side, width // side
    total, squares, darkest = 0.0, 0.0, 1.0
    strip = np.empty(width * channels, np.int32)
    flat = pixels.reshape(height, width * channels)
    for row in range(rows):
        strip[:] = 0
        for line in range(row * side, (row + 1) * side):
            for i in range(width * channels):
                strip[i] += flat[line, i]
        for column in range(columns):
            brightness = 0.0
            for channel in range(channels):
                block = 0
                for x in range(column * side, (column + 1) * side):
                    block += strip[x * channels + channel]
                level = block / (255.0 * side * side)
                darkest = min(darkest, level)
                brightness += level / channels
            total += brightness
            squares += brightness * brightness
    mean = total / (rows * columns)
    return mean, max(squares / (rows * columns) - mean * mean, 0.0) ** 0.5, darkest
