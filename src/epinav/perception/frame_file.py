"""Frames kept on disk, so that a dataset may be larger than memory."""

import math
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array


@dataclass(frozen=True, eq=False)
class FrameFile:
    """Raw uint8 frames of one shape. They are read and not mapped, so the process never holds more than a batch.

    `rows` are the places in the file of the frames that it gives.
    """

    path: Path
    rows: Array
    shape: tuple[int, int, int]

    def fill(self, frames: Callable[[], Iterable[Array]], progress: Callable[[float], None] = lambda _: None) -> None:
        """Write the frames, unless an earlier run has."""
        size = len(self.rows) * math.prod(self.shape)
        if self.path.is_file() and self.path.stat().st_size == size:
            return
        self.path.unlink(missing_ok=True)
        if size > shutil.disk_usage(self.path.parent).free:
            raise InputError(f"training needs {size / 1e9:.1f} GB free in {self.path.parent} for the scaled images")
        with self.path.open("wb") as file:
            for index, frame in enumerate(frames()):
                file.write(frame.tobytes())
                progress(index / len(self.rows))

    def __getitem__(self, rows: slice | Array) -> Array:
        numbers = self.rows[rows].tolist()
        frames = np.empty((len(numbers), *self.shape), np.uint8)
        with self.path.open("rb", buffering=0) as file:
            for frame, row in zip(frames, numbers, strict=True):
                file.seek(row * frame.size)
                file.readinto(frame.data)
        return frames
