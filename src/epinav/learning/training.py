"""Train a pose model on a user's files."""

import dataclasses
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from epinav.core.dataset import Dataset, Domain, StoredShots
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.formats.output_folder import require_free, writing_to
from epinav.learning.domains import domain_around, domain_of
from epinav.learning.scratch import scratch_in
from epinav.learning.source import DatasetOptions, Source, open_source
from epinav.learning.user_network import open_network
from epinav.models.conventions import Conventions
from epinav.models.folder import Model
from epinav.perception.convention_check import check_conventions, completed
from epinav.perception.frame_file import FrameFile
from epinav.perception.frozen import FrozenNetwork
from epinav.perception.splits import require_enough

Progress = Callable[[str, float], None]

_STEPS_AN_IMAGE, _STEP_RANGE = 0.8, (3000, 12_000)
_MOSTLY_VIEWS = 0.8
_CHECKED_IMAGES, _EXAMPLES = 192, 64


def train_model(
    dataset: str | Path,
    out: str | Path,
    minutes: float = math.inf,
    perception: Any = None,
    conventions: Conventions | None = None,
    options: DatasetOptions | None = None,
    seed: int = 0,
    overwrite: bool = False,
    on_progress: Progress = lambda *_: None,
    steps: int | None = None,
) -> Model:
    """Write a model and its report to `out`. After an interruption, the same call carries on.

    Args:
        perception: Your own pose network, as an ONNX file or a torch module. It is kept as it is.
        conventions: What that network takes and gives.
        steps: For the pose network, from which the other stages scale. By default the dataset's size sets it.

    Returns:
        The model, even if its calibration failed: see `Model.failures`.

    Raises:
        InputError: The dataset cannot be used, or the network does not match its labels.
    """
    started_s, out = time.perf_counter(), Path(out)
    if not minutes > 0:
        raise InputError(f"--minutes must be positive, got {minutes}")
    if steps is not None and steps < 1:
        raise InputError(f"--steps must be positive, got {steps}")
    if conventions is not None and perception is None:
        raise InputError("conventions describe your own network, so they need --perception")
    options = options or DatasetOptions()
    source = open_source(Path(dataset), options)
    require_enough(len(source.images))
    domain, graph, network = _with_network(source, perception, conventions or Conventions())
    labels, given = list(source.images.labels), filter(None, (steps, options.image_topic))
    order = (source.images.poses.tobytes(), labels, domain, seed, graph, network and network.conventions, *given)
    require_free(out, overwrite)
    with scratch_in(out, overwrite, *order) as scratch, writing_to(out, overwrite) as folder:
        served = None if network is None else _checked_dataset(source, network, scratch, on_progress)
        studied = _dataset(source, domain, scratch, on_progress)
        from epinav.perception import training  # these take seconds, which a refusal should not wait for
        from epinav.reports.model_report import write_model_report

        frozen = None if network is None or served is None else training.Frozen(network, graph, served)
        effort = training.Effort(steps or _steps_for(source, minutes), minutes, time.perf_counter() - started_s)
        trained = training.train_and_assess(studied, folder, effort, seed, on_progress, frozen, scratch)
        examples = (served or studied).shots[trained.testing[:_EXAMPLES]]
        write_model_report(folder, trained.model, out.resolve().name, trained.assessment, examples)
    return Model(out, allow_failed=True)


def _with_network(source: Source, perception: Any, declared: Conventions) -> tuple[Domain, bytes, FrozenNetwork | None]:
    """The domain of our own networks, and the user's graph and network if there is one."""
    if perception is None:
        return domain_of(source), b"", None
    graph, session = open_network(perception, declared, source.images.shape)
    conventions = completed(declared, session, source.images.axes)
    domain = domain_of(source, conventions.observed_axes)
    return domain, graph, FrozenNetwork(session, conventions, domain_around(domain, source, conventions.input_size))


def _checked_dataset(source: Source, network: FrozenNetwork, scratch: Path, on_progress: Progress) -> Dataset:
    """At the size that the user's network is given, once it has been found to match the labels."""
    served = _dataset(source, network.domain, scratch, on_progress)
    on_progress("checking the network against the labels", 0)
    check_conventions(network, served.shots[np.random.default_rng(0).permutation(len(served.shots))[:_CHECKED_IMAGES]])
    return served


def _steps_for(source: Source, minutes: float) -> int:
    """A large dataset can use any number of minutes. With none given, it should not take all day."""
    least, most = _STEP_RANGE
    steps = max(round(_STEPS_AN_IMAGE * len(source.images)), least)
    return min(steps, most) if minutes == math.inf else steps


def _dataset(source: Source, domain: Domain, scratch: Path, on_progress: Progress) -> Dataset:
    """Where most rows are independent views, the few videos are kept whole, to show how errors drift."""
    images, shape = source.images, domain.frame_shape
    frames = FrameFile(scratch / "frames-{}x{}x{}".format(*shape), np.arange(len(images)), shape)
    frames.fill(lambda: images.frames(shape), lambda done: on_progress("reading images", done))
    poses, order, videos = source.poses_in(domain.space), source.order, source.videos

    def shots(rows: Array) -> StoredShots:
        return StoredShots(dataclasses.replace(frames, rows=rows), poses[rows])

    if np.mean(videos < 0) < _MOSTLY_VIEWS:
        return Dataset(images.name, domain, shots(order), (), videos)
    clips = np.split(order, np.flatnonzero(np.diff(videos)) + 1)[1:]
    return Dataset(images.name, domain, shots(order[videos < 0]), tuple(map(shots, clips)))
