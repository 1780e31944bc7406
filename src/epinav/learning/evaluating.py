"""Judge a pose model on a dataset."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np

from epinav.core.dataset import Shots
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.formats.image_file import require_fit
from epinav.formats.output_folder import SUMMARY_FILE, require_free, writing_to
from epinav.learning.source import DatasetOptions, Source, open_source
from epinav.models.bundle import Record
from epinav.models.folder import Model
from epinav.perception.perceiver import Perceiver
from epinav.perception.splits import blocks_of
from epinav.perception.verdict import Assessment

_FRAMES_AT_ONCE, _EXAMPLES = 64, 64


class Evaluation(Record):
    """`summary.json` of an evaluation. Each dictionary is by the model's pose axes, in metres and radians.

    Attributes:
        failures: Why the model's covariances cannot be trusted. Empty if they can.
        coverage_95: The share of errors within 1.96 sds.
        rank_correlation: Of each image's error with the sd expected of it.
    """

    format_version: Literal[1] = 1
    model_hash: str
    dataset: str
    images: int
    passed: bool
    failures: tuple[str, ...]
    median_error: dict[str, float]
    rms_error: dict[str, float]
    rms_sd: dict[str, float]
    coverage_95: dict[str, float]
    rank_correlation: float


def evaluate_model(
    model: Model,
    dataset: str | Path,
    out: str | Path | None = None,
    options: DatasetOptions | None = None,
    overwrite: bool = False,
    on_progress: Callable[[str, float], None] = lambda *_: None,
) -> Evaluation:
    """Read every image of `dataset`, which the model should not have been trained on.

    With `out`, write `report.html` and `summary.json` there.
    """
    if out is not None:
        require_free(Path(out), overwrite)
    source = open_source(Path(dataset), options or DatasetOptions(), model.manifest.camera)
    assessment, examples = _assessed(model, source, on_progress)
    failures = (*assessment.failures(), *(f"in training, {failure}" for failure in model.failures))

    def by_axis(values: Array) -> dict[str, float]:
        return dict(zip(model.space.axes, values.tolist(), strict=True))

    evaluation = Evaluation(
        model_hash=model.hash,
        dataset=source.images.name,
        images=len(source.images),
        passed=not failures,
        failures=failures,
        median_error=by_axis(np.median(np.abs(assessment.errors), axis=0)),
        rms_error=by_axis(assessment.rms_error),
        rms_sd=by_axis(assessment.rms_sd),
        coverage_95=by_axis(assessment.coverage()),
        rank_correlation=assessment.rank_correlation,
    )
    if out is not None:
        from epinav.reports.model_report import write_model_report  # matplotlib is slow to import

        with writing_to(Path(out), overwrite) as folder:
            (folder / SUMMARY_FILE).write_text(evaluation.model_dump_json(indent=2) + "\n", encoding="utf-8")
            write_model_report(folder, model, model.name, assessment, examples, source.images.name, failures)
    return evaluation


def _assessed(model: Model, source: Source, on_progress: Callable[[str, float], None]) -> tuple[Assessment, Shots]:
    images, perceiver = source.images, Perceiver(model)
    require_fit(f"the images of {images.name} are", (images.shape[1], images.shape[0]), perceiver.frame_shape)
    poses, stream, read, kept = source.poses_in(model.space), images.frames(perceiver.frame_shape), [], []
    shown = np.arange(0, len(poses), -(-len(poses) // _EXAMPLES))
    for start in range(0, len(poses), _FRAMES_AT_ONCE):
        on_progress("reading images", start / len(poses))
        frames = np.array(list(itertools.islice(stream, _FRAMES_AT_ONCE)))
        read.append(perceiver.read(frames)[0])
        kept.append(frames[shown[(shown >= start) & (shown < start + len(frames))] - start])
    errors = model.space.residual(np.vstack(read), poses)
    if (unread := ~np.isfinite(errors).all(1)).any():
        raise InputError(f"the network gives NaN or infinity for {images.labels[int(unread.argmax())]}")
    blocks = blocks_of(source.videos)[np.argsort(source.order)]
    return Assessment(model.space, model.field, poses, errors, blocks), Shots(np.concatenate(kept), poses[shown])
