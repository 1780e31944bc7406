"""Seeded loops with varied turns and heights."""

import numpy as np

from epinav.core.track import Gate, Track


def random_track(seed: int, gates: int = 12) -> Track:
    """A loop with about 10 m between gates, anticlockwise for even seeds and clockwise for odd ones."""
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    waves = np.array([[2], [3], [4]])
    wobble = rng.uniform(0, [[0.25], [0.14], [0.07]]) * np.sin(waves * angles + rng.uniform(0, 2 * np.pi, (3, 1)))
    outline = (1 + wobble.sum(0)) * np.exp(1j * angles)
    steps = np.roll(outline, -1) - outline
    scale_m = rng.uniform(9, 12) * gates / np.abs(steps).sum()
    shares = (np.arange(gates) + rng.uniform(-0.12, 0.12, gates)) / gates % 1
    places = np.searchsorted(np.cumsum(np.abs(steps)) / np.abs(steps).sum(), shares)
    heights_m = 1.7 + rng.uniform(0, 2) * (1 + np.sin(rng.integers(1, 4) * angles[places])) + rng.uniform(0, 0.8, gates)
    yaws_rad = np.angle(steps[places]) + rng.uniform(-0.15, 0.15, gates)
    rows = zip(scale_m * outline[places], heights_m, yaws_rad, strict=True)
    loop = tuple(Gate(np.array([place.real, place.imag, z]), float(yaw)) for place, z, yaw in rows)
    return Track((Track(loop).mirrored() if seed % 2 else Track(loop)).gates, f"random:{seed}")
