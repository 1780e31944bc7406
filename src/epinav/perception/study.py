"""The stages of training that a network of our own and a user's frozen one share."""

import dataclasses
import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from epinav.core.dataset import Dataset, Shots, StoredShots
from epinav.core.geometry import Array
from epinav.perception import network_fit
from epinav.perception.detail import detail_of
from epinav.perception.evidence import Cycle, Measurements, metric_for
from epinav.perception.field_fit import Errors
from epinav.perception.generator import Generator
from epinav.perception.novelty import Novelty, PoseMetric
from epinav.perception.optimise import evaluate, training_device
from epinav.perception.pose_network import PoseNetwork
from epinav.perception.schedule import Schedule
from epinav.perception.splits import split
from epinav.perception.unseen import Guessing, Reader, Rise, fit_rise
from epinav.perception.verdict import spread_of

_BLOCKS, _WITHHELD_BLOCKS = 12, 4
_FRAMES_AT_ONCE, _MOST_MEASURED, _FEWEST_MEASURED = 128, 16_000, 256
_GUESSES = 1024
_SPARSE_RANK, _MOST_REPEATS, _DRAWS = 12, 8.0, 400_000
_LEAST_DRAWN = 0.2
"""The share of the images' variance that a generator must explain."""
_CYCLE_SLACK, _CYCLE_TIMES, _MOST_MISREAD = 1.5, 9.0, 0.375
"""Generated images may be read `_CYCLE_SLACK` times worse than real ones, or up to `_CYCLE_TIMES` while their error
is under `_MOST_MISREAD` of the poses' spread."""


@dataclass(frozen=True, eq=False)
class Auxiliary:
    """A small network that was trained with blocks of the poses withheld, and how it failed there."""

    network: PoseNetwork
    rise: Rise


class Study:
    """A dataset with its splits. Poses are measured from `origin`, and `shots` are small enough for our networks."""

    def __init__(self, dataset: Dataset, schedule: Schedule, seed: int, is_hurried: bool) -> None:
        """Unless `is_hurried`, the clock has no say in how many frames are read, so a seed fixes the model."""
        torch.manual_seed(seed)
        self.schedule, self.rng, self.device = schedule, np.random.default_rng(seed), training_device()
        domain, self._is_hurried = dataset.domain, is_hurried
        self.space = domain.space
        self.origin = (domain.lower + domain.upper) / 2 * ~(domain.space.is_angle | domain.space.is_sight)
        self.domain = dataclasses.replace(domain, lower=domain.lower - self.origin, upper=domain.upper - self.origin)
        self.shots = StoredShots(dataset.shots.frames, dataset.shots.poses - self.origin)
        self.splits = split(len(self.shots), dataset.videos, self.rng)

    @cached_property
    def draws(self) -> Array:
        """Training rows, with those from sparse places repeated: a robot that lingered teaches little more."""
        rows, poses = self.splits.training, self.shots.poses[self.splits.training]
        if self.space.is_sight:
            return rows
        metric = PoseMetric((self.domain.upper - self.domain.lower) / 2, self.space.is_angle)
        gaps = metric.nearest(poses[:: 1 + len(poses) // _MOST_MEASURED], poses, _SPARSE_RANK)[0]
        weights = np.clip(gaps / (gaps.mean() + 1e-12), _MOST_REPEATS**-0.5, _MOST_REPEATS)
        return self.rng.choice(rows, max(_DRAWS, 4 * len(rows)), p=weights / weights.sum())

    @cached_property
    def detail(self) -> float:
        return detail_of(self.domain, self.shots, self.splits.training)

    def reader(self, network: PoseNetwork) -> Reader:
        return lambda frames: evaluate(lambda batch: network(batch)[0], frames, self.device).astype(float)

    def cycle(self, generator: Generator, read: Reader) -> Cycle:
        def cycle(poses: Array) -> Array:
            return np.vstack([read(evaluate(generator, some, self.device)) for some in _batches(poses)])

        return cycle

    def errors(self, read: Reader, rows: Array, shots: Shots | StoredShots | None = None) -> Errors:
        shots = self.shots if shots is None else shots
        poses = np.vstack([read(shots[some].frames) for some in _batches(rows)])
        return Errors(shots.poses[rows], self.space.residual(poses, shots.poses[rows]))

    def affordable(self, read: Reader, shots: Shots | StoredShots, seconds: float) -> int:
        """How many frames can be read in that time."""
        if not self._is_hurried:
            return 2 * _MOST_MEASURED
        frames, started = shots[self.splits.training[:32]].frames, time.perf_counter()
        read(frames)
        count = seconds * len(frames) / (time.perf_counter() - started)
        return int(np.clip(count, _FEWEST_MEASURED, 2 * _MOST_MEASURED))

    def fit_generator(self) -> Generator:
        stage = self.schedule.stage("generator")
        return network_fit.fit_generator(self.domain, self.shots, *stage, self.draws, self.detail, self.device)

    def generator_fault(self, generator: Generator, cycle: Cycle, real: Errors) -> str:
        """Why its cycle says nothing of the network, going by held-out images, or nothing."""
        shots = self.shots[self.splits.scaling[:_FEWEST_MEASURED]]
        frames = shots.frames.astype(np.float32)
        misdrawn = np.mean((evaluate(generator, shots.poses, self.device) - frames) ** 2)
        if misdrawn > (1 - _LEAST_DRAWN) * frames.var(0).mean() and not self.space.is_sight:
            return "the generator's images are hardly nearer the real ones than their average is"
        spread = spread_of(self.space, self.shots.poses)
        cycled, read = (
            np.median(np.abs(errors) / spread, axis=0).mean()
            for errors in (self.space.residual(cycle(shots.poses), shots.poses), real.errors)
        )
        if not cycled < max(_CYCLE_SLACK * read, min(_CYCLE_TIMES * read, _MOST_MISREAD)):
            return f"the network reads generated images {cycled / read:.0f} times worse than real ones"
        return ""

    def fit_auxiliary(self, metric: PoseMetric) -> Auxiliary:
        poses, splits = self.shots.poses, self.splits
        centres = poses[self.rng.choice(splits.training, _BLOCKS, replace=False)]
        kept = metric.nearest(centres, poses)[1] >= _WITHHELD_BLOCKS
        kept |= not kept[splits.training].any() or not kept[splits.fitting].any()
        stage, rows = self.schedule.stage("auxiliary network"), self.draws[kept[self.draws]]
        network = network_fit.fit_pose_network(self.domain, self.shots, None, *stage, rows, self.device)
        read, seen = self.reader(network), splits.fitting[kept[splits.fitting]][:2000]
        withheld = np.concatenate([splits.training[~kept[splits.training]][:2000], seen[:1]])
        novelty = Novelty.of(metric, poses[splits.training[kept[splits.training]]], poses[seen])
        guessing = Guessing(self.space, metric, read, map(self.shots.__getitem__, _batches(seen[:_GUESSES])))
        return Auxiliary(network, fit_rise(self.errors(read, seen), self.errors(read, withheld), novelty, guessing))

    def measure(self, read: Reader, shots: Shots | StoredShots, most: int) -> tuple[Measurements, Auxiliary]:
        """Reads about `most` frames of `shots`."""
        splits, most = self.splits, min(most, _MOST_MEASURED)
        fitting = self.errors(read, splits.fitting[: max(most // 2, _FEWEST_MEASURED)], shots)
        scaling = self.errors(read, splits.scaling[: max(most // 6, _FEWEST_MEASURED)], shots)
        practised = self.errors(read, splits.training[: max(most - len(fitting.poses), _FEWEST_MEASURED)], shots)
        metric = metric_for(self.domain, fitting)
        novelty = Novelty.of(metric, self.shots.poses[splits.training], fitting.poses)
        guessed = splits.training[: min(_GUESSES, max(most // 8, _FEWEST_MEASURED))]
        guessing = Guessing(self.space, metric, read, map(shots.__getitem__, _batches(guessed)))
        auxiliary = self.fit_auxiliary(metric)
        return Measurements(practised, fitting, scaling, novelty, guessing, auxiliary.rise), auxiliary


def _batches(rows: Array) -> list[Array]:
    return [rows[start : start + _FRAMES_AT_ONCE] for start in range(0, len(rows), _FRAMES_AT_ONCE)]
