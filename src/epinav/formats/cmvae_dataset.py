"""The CM-VAE layout: `images/`, and a table with no header whose row i is `r theta psi phi` for the i-th image."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.formats.image_file import by_number
from epinav.formats.text_file import read_bare_rows

TABLE_FILE, IMAGES_FOLDER = "gate_training_data.csv", "images"
MAX_IMAGES = 400_000
_SUFFIXES = (".png", ".jpg", ".jpeg", ".ppm", ".bmp")
_LIMITS = {"r": (0.01, 100.0), "theta": (-math.pi / 2, math.pi / 2), "psi": (0.0, math.pi), "phi": (-3.15, 0.01)}


@dataclass(frozen=True, eq=False)
class GateImages:
    """`poses` has shape (images, 4)."""

    paths: list[Path]
    poses: Array


def read_gate_images(folder: Path) -> GateImages:
    """Pair the images with their rows, without opening them.

    Raises:
        InputError: Naming the file, the line and the cause.
    """
    poses, images = read_gate_poses(folder / TABLE_FILE), folder / IMAGES_FOLDER
    if not images.is_dir():
        raise InputError(f"{folder} has no {IMAGES_FOLDER} folder")
    paths = [path for path in images.iterdir() if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")]
    if len(paths) != len(poses):
        raise InputError(f"{folder}: {TABLE_FILE} has {len(poses)} rows, but {IMAGES_FOLDER} holds {len(paths)} images")
    paths.sort(key=lambda path: by_number(path.name))
    return GateImages(paths, poses)


def read_gate_poses(path: Path) -> Array:
    rows = read_bare_rows(path, list(_LIMITS))
    if not 0 < len(rows) <= MAX_IMAGES:
        raise InputError(f"{path} must have from 1 to {MAX_IMAGES} rows, and has {len(rows)}")
    return np.array([_pose(f"{path}, line {number}", cells) for number, cells in rows.items()])


def _pose(where: str, cells: list[str]) -> list[float]:
    if len(cells) != len(_LIMITS):
        found = " ".join(cells)[:60]
        raise InputError(f"{where}: expected four numbers with decimal points, r theta psi phi; got {found!r}")
    pose = []
    for cell, (name, (low, high)) in zip(cells, _LIMITS.items(), strict=True):
        try:
            pose.append(float(cell))
        except ValueError:
            raise InputError(f"{where}: {name} is {cell[:40]!r}, not a number") from None
        if not low <= pose[-1] <= high:
            unit = {"r": "metres", "phi": "radians, where -pi/2 is head-on"}.get(name, "radians")
            raise InputError(f"{where}: {name} is {cell[:40]}; it must be from {low:.3g} to {high:.3g} {unit}")
    return pose
