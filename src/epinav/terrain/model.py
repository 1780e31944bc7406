"""The foothold model: an ensemble that predicts the next four footholds from a scan and a command. Needs no torch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import safetensors.numpy
from pydantic import PositiveFloat

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.scan import SCAN_SHAPE
from epinav.models.bundle import Bundle, Record
from epinav.terrain.ensemble import LEAST_SD_M, Ensemble, ensemble_of, outputs_of, summarise
from epinav.terrain.scan_inputs import UNDER_BODY, ScanInput, filled

WEIGHTS_FILE = "ensemble.safetensors"
_BATCH = 1024


class Training(Record):
    dataset: str
    samples: int
    steps: int
    seed: int
    minutes: float
    device: str


class Accuracy(Record):
    """On held-out training data: the median distance to the real foothold, and the share of 95% intervals that held."""

    samples: int
    median_error_m: float
    coverage_95: float


class FootholdManifest(Record):
    """`threshold_m` is the epistemic sd that 99% of held-out training samples stay under.

    `calm_scatter_m` is the aleatoric sd of the calmest tenth of them.
    """

    format_version: Literal[1] = 1
    kind: Literal["foothold"] = "foothold"
    scan_input: ScanInput
    least_command: tuple[float, float, float]
    most_command: tuple[float, float, float]
    threshold_m: PositiveFloat
    calm_scatter_m: PositiveFloat
    training: Training
    accuracy: Accuracy
    sha256: dict[str, str]


@dataclass(frozen=True, eq=False)
class Prediction:
    """For each scan.

    Attributes:
        footholds_m: Forward and left of the body, and height on the scan's datum, shape (count, 4, 3).
        aleatoric_sds_m: How much real footholds scatter there, in the same shape.
        epistemic_sds_m: How much the members disagree, in the same shape.
        uncertainty_m: The root mean square of the epistemic sds, shape (count,).
        scatter_m: That of the level aleatoric sds.
    """

    footholds_m: Array
    aleatoric_sds_m: Array
    epistemic_sds_m: Array
    uncertainty_m: Array
    scatter_m: Array


def predict(ensemble: Ensemble, scans_m: Array, commands: Array) -> Prediction:
    starts = range(0, max(len(commands), 1), _BATCH)
    parts = [_predict_batch(ensemble, scans_m[at : at + _BATCH], commands[at : at + _BATCH]) for at in starts]
    return Prediction(*(np.concatenate(each, dtype=float) for each in zip(*parts, strict=True)))


def _predict_batch(ensemble: Ensemble, scans_m: Array, commands: Array) -> tuple[Array, ...]:
    heights_m = filled(scans_m)
    ground_m = heights_m[:, UNDER_BODY].mean(1, keepdims=True)
    heights_m = np.subtract(heights_m.T, ground_m.T, out=np.empty(heights_m.T.shape, np.float32))
    base, members = (outputs_of(stack, heights_m[stack.points], commands.T[None]) for stack in ensemble)
    unknown = np.isnan(ground_m[:, 0] + commands.sum(1))  # a rectifier may turn NaN into 0
    base[..., unknown] = members[..., unknown] = np.nan
    sds_m = np.sqrt(np.mean(members[0, :, 12:] ** 2, axis=0) + LEAST_SD_M**2)
    footholds_m, *by_foot = (each.T.reshape(-1, 4, 3) for each in (base[0, 0], sds_m, members[0, :, :12].std(0)))
    return footholds_m + ground_m[..., None] * [0, 0, 1], *by_foot, *summarise(members)[:, 0]


class FootholdModel(Bundle[FootholdManifest]):
    """A bundled foothold model (`broad`, `flat`) by name, or a folder by path."""

    kind = "foothold"

    def __init__(self, name_or_folder: str | Path = "broad") -> None:
        super().__init__(name_or_folder, FootholdManifest)

    @cached_property
    def ensemble(self) -> Ensemble:
        return ensemble_of(safetensors.numpy.load(self.read(WEIGHTS_FILE)), self.manifest.scan_input)

    def predict(self, scans_m: Array, commands: Array) -> Prediction:
        """For scans of shape (count, 6, 17) and commands of shape (count, 3). A wholly unknown scan gives NaN."""
        scans_m, commands = np.asarray(scans_m, float), np.asarray(commands, float)
        if scans_m.shape[1:] != SCAN_SHAPE or commands.shape != (len(scans_m), 3):
            raise InputError(
                f"scans must have shape (count, 6, 17) and commands (count, 3), "
                f"got {scans_m.shape} and {commands.shape}"
            )
        return predict(self.ensemble, scans_m, commands)
