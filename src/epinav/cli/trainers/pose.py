"""Train a pose model, on rendered views of a gate or on the user's images."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from epinav.cli.trainers import TrainingOrder

if TYPE_CHECKING:
    from epinav.models.bundle import Record
    from epinav.models.folder import Model

BUILT_IN = ("sim:epistemic", "sim:epistemic-right", "sim:aleatoric", "sim:full")
FOLDER = "images and poses.csv, an AirSim recording, a ROS bag"
LEVELLED = "These angles are about the axis that the camera mostly turns around, and not those of your table."
FEWEST_IMAGES, _USUAL_IMAGES, MOST_IMAGES = 2000, 80_000, 400_000
_IMAGES_PER_MINUTE = 8000
"""Rendering this many takes about an eighth of the minute."""


def reads(path: Path) -> bool:
    from epinav.formats.posed_images import holds_posed_images

    return holds_posed_images(path)


def train(order: TrainingOrder, show: Callable[[str, float], None]) -> tuple[Record, list[str]]:
    """On one of `BUILT_IN`. The user's files go to `epinav.learning`."""
    started_s = time.perf_counter()
    from epinav.perception import training
    from epinav.reports.model_report import write_model_report
    from epinav.sim.gate_views import collect, examples

    images = order.images or round(min(max(_IMAGES_PER_MINUTE * order.minutes, FEWEST_IMAGES), _USUAL_IMAGES))
    views = collect(order.dataset.removeprefix("sim:"), images, order.seed, lambda done: show("rendering", done))
    effort = training.Effort(minutes=order.minutes, spent_s=time.perf_counter() - started_s)
    trained = training.train_and_assess(views, order.folder, effort, order.seed, show)
    write_model_report(order.folder, trained.model, order.name, trained.assessment, examples(order.seed))
    return trained.model.manifest, summary_of(trained.model)


def summary_of(model: Model) -> list[str]:
    accuracy, calibration = model.manifest.accuracy, model.manifest.calibration
    lines = [
        f"Calibration FAILED: {'; '.join(model.failures)}" if model.failures else "Calibration passed",
        "Median error on each axis that it reads [m, rad]: "
        + ", ".join(f"{axis} {error:.4f}" for axis, error in accuracy.median_error.items()),
        f"Inside the 95% region: {accuracy.coverage_95:.1%} of {accuracy.images} held-out images",
    ]
    lines += [LEVELLED] * (model.space.level is not None)
    if calibration and calibration.without_cycle:
        lines.append(
            f"No usable generator: {calibration.without_cycle}. The field is from held-out errors and distance."
        )
    return lines
