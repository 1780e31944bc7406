"""Views and clips of a gate, and the simulators that render them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from epinav.core.camera import Camera
from epinav.core.dataset import Shots
from epinav.core.geometry import Array
from epinav.core.region import Region
from epinav.core.sim_address import BUILTIN, AirSimAddress
from epinav.core.stop import Stop
from epinav.formats.dataset_writer import DatasetWriter
from epinav.sim import gate_views
from epinav.sim.airsim.studio import AirSimStudio
from epinav.sim.gate_views import CLIP_FRAMES, HEAVY_NOISE_SD, Coverage

_VIEWS_A_CLIP = 12 * CLIP_FRAMES


class Studio(Protocol):
    """`film` renders sight poses of one gate in one place. It returns the poses that the frames really have."""

    @property
    def camera(self) -> Camera: ...

    @property
    def rendered_by(self) -> dict[str, str | float]:
        """What its frames depend on, besides the camera and the gate's size."""

    def film(self, poses: Array, rng: np.random.Generator) -> Shots: ...


@dataclass(frozen=True)
class BuiltinStudio:
    camera: Camera
    opening_m: tuple[float, float]

    @property
    def rendered_by(self) -> dict[str, str | float]:
        return {"simulator": BUILTIN}

    def film(self, poses: Array, rng: np.random.Generator) -> Shots:
        return gate_views.film(poses, self.camera, Coverage(), rng, self.opening_m)


def open_studio(sim: str, camera: Camera | None, opening_m: tuple[float, float]) -> AbstractContextManager[Studio]:
    """With no `camera`, the simulator's own."""
    if sim == BUILTIN:
        return nullcontext(BuiltinStudio(camera or Camera(), opening_m))
    return AirSimStudio(AirSimAddress.parse(sim), camera, opening_m)


@dataclass(frozen=True)
class Take:
    """One view or one clip. Its name, made from the recipe and its number, fixes its poses and its scenery."""

    name: str
    draw: Callable[[np.random.Generator], Array]


def drawn_takes(count: int, camera: Camera, coverage: Coverage, recipe: object) -> Iterator[Take]:
    """A few clips, then `count` views with more clips among them."""
    view, clip = partial(gate_views.sample_poses, 1, camera, coverage), partial(gate_views.approach, camera, coverage)
    stem = stem_of(recipe)
    for number in range(count):
        if number < 4 or number % _VIEWS_A_CLIP == 0:
            yield Take(f"{stem}-clip{number:06d}", clip)
        yield Take(f"{stem}-{number:06d}", view)


def given_takes(poses: Array, recipe: object) -> Iterator[Take]:
    stem = stem_of((recipe, poses.tolist()))
    for number, pose in enumerate(poses):
        yield Take(f"{stem}-{number:06d}", partial(lambda given, _: given[None], pose))


def rendering(
    takes: Iterable[Take], studio: Studio, dataset: DatasetWriter, noisy: Sequence[Region], stop: Stop | None
) -> Iterator[Take]:
    """Add those that the dataset lacks, and yield each take once it is there."""
    for take in takes:
        if stop is not None and stop.is_set():
            return
        rng = np.random.default_rng(list(take.name.encode()))
        if not dataset.has(take.name) and (len(poses := take.draw(rng)) == 1 or dataset.takes_clips):
            dataset.add(take.name, _spoiled(studio.film(poses, rng), noisy, rng))
        yield take


def stem_of(recipe: object) -> str:
    return hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]


def _spoiled(shots: Shots, noisy: Sequence[Region], rng: np.random.Generator) -> Shots:
    rows = np.flatnonzero(np.any([region.holds(shots.poses) for region in noisy], axis=0))
    frames = shots.frames.copy()
    frames[rows] = np.clip(rng.normal(frames[rows], 255 * HEAVY_NOISE_SD).round(), 0, 255)
    return replace(shots, frames=frames)
