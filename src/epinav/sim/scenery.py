"""The seeded look of a world: ground, skyline, sky and light."""

from functools import cache
from typing import NamedTuple

import numpy as np

from epinav.core.geometry import Array

TEXTURE_SIZE = 256


class Scenery(NamedTuple):
    """Colours are RGB in 0..1. A named tuple, so that the compiled renderer can take it whole."""

    texture: Array
    texture_offset: Array
    grass: Array
    soil: Array
    stripe_direction: Array
    trees: Array
    tree_height: float
    zenith: Array
    horizon: Array
    cloud_cover: float
    sun_direction: Array
    gate_colour: Array
    exposure: float
    fog_per_m: float


def random_scenery(rng: np.random.Generator) -> Scenery:
    """A playing field under some daylight or other."""

    def near(colour: tuple[float, float, float], tint: float, shade: float) -> Array:
        return np.asarray(np.array(colour) * rng.uniform(1 - shade, 1 + shade) + rng.uniform(-tint, tint, 3))

    stripe_rad, sun_azimuth_rad = rng.uniform(0, 2 * np.pi, 2)
    sun_elevation_rad = rng.uniform(0.35, 1.2)
    sun_level = np.cos(sun_elevation_rad) * np.array([np.cos(sun_azimuth_rad), np.sin(sun_azimuth_rad)])
    return Scenery(
        texture=_fractal_texture(),
        texture_offset=rng.uniform(0, TEXTURE_SIZE, 2),
        grass=near((0.25, 0.44, 0.24), 0.05, 0.2),
        soil=near((0.45, 0.46, 0.28), 0.05, 0.2),
        stripe_direction=np.array([np.cos(stripe_rad), np.sin(stripe_rad)]),
        trees=near((0.24, 0.31, 0.30), 0.04, 0.4),
        tree_height=rng.uniform(0.04, 0.16),
        zenith=near((0.36, 0.47, 0.68), 0.05, 0.2),
        horizon=near((0.80, 0.82, 0.88), 0.03, 0.08),
        cloud_cover=rng.uniform(-0.8, 0.8),
        sun_direction=np.append(sun_level, np.sin(sun_elevation_rad)),
        gate_colour=near((0.80, 0.03, 0.07), 0.03, 0.12),
        exposure=rng.uniform(0.8, 1.15),
        fog_per_m=rng.uniform(0.001, 0.008),
    )


@cache
def _fractal_texture() -> Array:
    """Tileable noise of unit variance with detail at every scale."""
    frequency = np.fft.fftfreq(TEXTURE_SIZE)
    amplitude = (np.hypot(frequency[:, None], frequency[None, :]) + 0.012) ** -1.5
    white = np.random.default_rng(0).standard_normal((TEXTURE_SIZE, TEXTURE_SIZE))
    texture = np.fft.ifft2(np.fft.fft2(white) * amplitude).real
    return np.asarray((texture - texture.mean()) / texture.std(), dtype=np.float32)
