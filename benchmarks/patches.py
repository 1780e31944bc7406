"""Patches of a satellite image, written as a user would have them, and how to score a model of them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates
from scipy.stats import spearmanr

from benchmarks import common
from epinav.core.geometry import Array
from epinav.models.folder import Model
from epinav.perception.perceiver import Perceiver

MAP_PX, PATCH_PX, CELLS, IMAGES = 256, 32, 16, 12_000
LOW, HIGH = PATCH_PX / 2, MAP_PX - PATCH_PX / 2
_NOISE_SD, _TESTS_A_CELL = 0.02, 40

WITHHELD: dict[str, Callable[[Array], Array]] = {
    "right": lambda centres: centres[:, 0] > HIGH - 0.35 * (HIGH - LOW),
    "centre": lambda centres: np.abs(centres - MAP_PX / 2).max(1) < 0.2 * (HIGH - LOW),
}


def read_picture(path: Path) -> Array:
    return np.asarray(Image.open(path).convert("RGB").resize((MAP_PX, MAP_PX)), np.float32)


def patches(picture: Array, centres_px: Array, rng: np.random.Generator) -> Array:
    rows, columns = np.mgrid[:PATCH_PX, :PATCH_PX] - PATCH_PX / 2
    places = [centres_px[:, 1, None, None] + rows, centres_px[:, 0, None, None] + columns]
    frames = np.stack([map_coordinates(picture[..., c], places, order=1, mode="nearest") for c in range(3)], -1)
    frames += 255 * _NOISE_SD * rng.standard_normal(frames.shape, np.float32)
    return np.asarray(frames.round().clip(0, 255).astype(np.uint8))


def seen_centres(withheld: str, rng: np.random.Generator, count: int = IMAGES) -> Array:
    centres = rng.uniform(LOW, HIGH, (2 * count, 2))
    return np.asarray(centres[~WITHHELD[withheld](centres)][:count])


def write_dataset(folder: Path, frames: Array, centres_px: Array) -> Path:
    folder.mkdir(parents=True)
    for row, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f"{row}.png", compress_level=0)
    lines = (f"{row}.png,{x},{y}\n" for row, (x, y) in enumerate(centres_px.tolist()))
    (folder / "poses.csv").write_text("file,x,y\n" + "".join(lines))
    return folder


@dataclass(frozen=True, eq=False)
class Trial:
    """New patches from all over the map, in the order of its cells, with a model's errors and sds on each axis."""

    centres_px: Array
    errors_px: Array
    sds_px: Array

    @classmethod
    def of(cls, model: Model, picture: Array, rng: np.random.Generator) -> "Trial":
        corners = np.repeat(np.stack(np.meshgrid(*[np.arange(CELLS)] * 2), -1).reshape(-1, 2), _TESTS_A_CELL, axis=0)
        centres = LOW + (corners + rng.random(corners.shape)) * (HIGH - LOW) / CELLS
        read = Perceiver(model).read(patches(picture, centres, rng))[0]
        return cls(centres, read - centres, model.cartesian_sd(centres))

    def figures(self, withheld: str) -> dict[str, float]:
        unseen, covered = WITHHELD[withheld](self.centres_px), np.abs(self.errors_px) < 1.96 * self.sds_px
        return {
            "Rank": spearmanr(by_cell(self.sds_px).ravel(), by_cell(self.errors_px).ravel()).statistic,
            "Covered, with data": covered[~unseen].mean(),
            "Covered, withheld": covered[unseen].mean(),
            "sd / error, with data": common.rms(self.sds_px[~unseen]) / common.rms(self.errors_px[~unseen]),
            "sd / error, withheld": common.rms(self.sds_px[unseen]) / common.rms(self.errors_px[unseen]),
        }


def by_cell(values_px: Array) -> Array:
    """The RMS length in each cell."""
    return np.asarray(np.sqrt(np.square(values_px).sum(1).reshape(CELLS, CELLS, -1).mean(2)))
