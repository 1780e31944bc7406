"""Hold out parts of a dataset in blocks, so that no held-out frame has its neighbour in the training data."""

from dataclasses import dataclass

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array

FEWEST_IMAGES = 200
_BLOCKS, _BLOCK_FRAMES = 100, (8, 150)
_GUARD_SHARE = 0.25
"""Of a block's length: this many training frames on each side of a held-out block are dropped."""
_SMALL_SHARE, _ENOUGH = (0.025, 0.08), 1000
_FITTING_SHARE = 0.125


@dataclass(frozen=True, eq=False)
class Splits:
    """Rows of a dataset, each part in random order.

    Attributes:
        training: For the networks.
        fitting: For the field's shape.
        scaling: For the field's scale.
        testing: For the verdict alone.
        blocks: The block of every row. Rows of one block are not independent.
    """

    training: Array
    fitting: Array
    scaling: Array
    testing: Array
    blocks: Array


def require_enough(count: int) -> None:
    if count < FEWEST_IMAGES:
        raise InputError(f"the dataset is too small to train on: it has {count} images, and needs {FEWEST_IMAGES}")


def split(count: int, videos: Array | None, rng: np.random.Generator) -> Splits:
    """`videos` is as in `Dataset`."""
    require_enough(count)
    videos = np.full(count, -1) if videos is None else videos
    blocks = blocks_of(videos)
    order = rng.permutation(blocks[-1] + 1)
    sizes = np.bincount(blocks)[order]
    small = np.clip(_ENOUGH / count, *_SMALL_SHARE)
    ends = count * np.cumsum([small, small, _FITTING_SHARE])
    parts = np.searchsorted(ends, np.cumsum(sizes) - sizes / 2)[np.argsort(order)][blocks]
    held_out, guarded = parts < len(ends), np.zeros(count, bool)
    for gap in range(1, round(_GUARD_SHARE * _block_frames(count)) + 1):
        same_video = (videos[gap:] == videos[:-gap]) & (videos[gap:] >= 0)
        guarded[gap:] |= same_video & held_out[:-gap]
        guarded[:-gap] |= same_video & held_out[gap:]
    parts[guarded & ~held_out] = -1
    testing, scaling, fitting, training = (rng.permutation(np.flatnonzero(parts == part)) for part in range(4))
    return Splits(training, fitting, scaling, testing, blocks)


def blocks_of(videos: Array) -> Array:
    """A block is an independent view, or a stretch of one video."""
    rows = np.arange(len(videos))
    starts_video = (np.diff(videos, prepend=-2) != 0) | (videos < 0)
    within = rows - np.maximum.accumulate(rows * starts_video)
    return np.asarray(np.cumsum(within % _block_frames(len(videos)) == 0) - 1)


def _block_frames(count: int) -> int:
    return int(np.clip(count // _BLOCKS, *_BLOCK_FRAMES))
