"""A long run of images, in files or in a bag, read as it is needed."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol, TypeAlias

import numpy as np
from PIL import Image

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.formats.bag import messages, naming, open_bag
from epinav.formats.bag_topics import image_name, picture_of
from epinav.formats.image_file import decode, distortion, scaled

Shape: TypeAlias = tuple[int, int, int]
Opener: TypeAlias = Callable[[tuple[int, int] | None], Image.Image]
_SAMPLED, _MOST_THREADS, _WORTH_A_THREAD_PX = 12, 8, 50_000
_MOST_DISTORTION = 0.01


class Source(Protocol):
    def __len__(self) -> int: ...

    def openers(self, rows: Array) -> Iterator[tuple[str, Opener]]:
        """For each of these rows, which rise, a name for messages and a function that decodes the image."""


@dataclass(frozen=True, eq=False)
class ImageFiles:
    """Raises `InputError` unless all of them exist. `listed_in` is the file that names them."""

    folder: Path
    names: Sequence[str]
    listed_in: Path

    def __post_init__(self) -> None:
        folder = str(self.folder)  # pathlib would take several times as long
        missing = [name for name in self.names if not os.path.isfile(os.path.join(folder, name))]  # noqa: PTH113, PTH118
        if missing:
            raise InputError(
                f"{self.listed_in}: {len(missing)} of its {len(self.names)} images "
                f"{'is' if len(missing) == 1 else 'are'} missing from {self.folder}: "
                f"{', '.join(name[:120] for name in missing[:3])}{', ...' if len(missing) > 3 else ''}"
            )

    def __len__(self) -> int:
        return len(self.names)

    def openers(self, rows: Array) -> Iterator[tuple[str, Opener]]:
        for path in (self.folder / self.names[row] for row in rows):
            yield str(path), partial(decode, path, str(path))


@dataclass(frozen=True, eq=False)
class BagImages:
    """The messages at these places among a topic's."""

    path: Path
    topic: str
    places: Array

    def __len__(self) -> int:
        return len(self.places)

    def openers(self, rows: Array) -> Iterator[tuple[str, Opener]]:
        with naming(self.path), open_bag(self.path) as bag:
            for message in messages(bag, self.topic, set(self.places[rows].tolist())):
                name = f"{self.path}, {self.topic}: {image_name(message)}"
                yield name, partial(picture_of, message, name)


def shape_of(source: Source) -> Shape:
    """The first image's size. It has one channel if a sample of the images is all grey, however they were saved."""
    rows = np.unique(np.linspace(0, len(source) - 1, _SAMPLED).astype(int))
    pictures = (open_at(None if index == 0 else (64, 64)) for index, (_, open_at) in enumerate(source.openers(rows)))
    first = next(pictures)
    is_grey = all(np.ptp(scaled(each, (64, 64, 3)), axis=2).max() <= 1 for each in itertools.chain([first], pictures))
    return first.height, first.width, 1 if is_grey else 3


def stream(source: Source, own_shape: Shape, shape: Shape) -> Iterator[Array]:
    """Every image in order, scaled to `shape`. A few are decoded at once, and no more are held."""

    def frame(named: tuple[str, Opener]) -> Array:
        name, open_at = named
        image = open_at((shape[1], shape[0]))
        if distortion(image.size, own_shape) > _MOST_DISTORTION:
            image = open_at(None)
            raise InputError(
                f"{name} is {image.width} x {image.height}, "
                f"not in the proportions of the first image, {own_shape[1]} x {own_shape[0]}"
            )
        return scaled(image, shape)

    openers, threads = source.openers(np.arange(len(source))), min(os.cpu_count() or 1, _MOST_THREADS)
    if own_shape[0] * own_shape[1] < _WORTH_A_THREAD_PX:
        yield from map(frame, openers)
        return
    with ThreadPoolExecutor(threads) as pool:
        while batch := list(itertools.islice(openers, 4 * threads)):
            yield from pool.map(frame, batch)
