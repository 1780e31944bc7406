"""Share a training run's time among its stages, and keep what is needed to resume it."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from epinav.perception.optimise import Budget, Progress

StageProgress = Callable[[str, float], None]

_SAVING_S, _LEAST_STAGE_S = 12.0, 1.0
_SPENT_FILE = "seconds-spent"


@dataclass(frozen=True)
class Effort:
    """Steps for the pose network, from which the other stages scale, and a cap on the time of them all.

    `spent_s` of that time has already gone on the data.
    """

    steps: int = 12_000
    minutes: float = math.inf
    spent_s: float = 0.0


@dataclass(frozen=True)
class Share:
    of_steps: float
    of_time: float
    least_steps: int = 20


class Schedule:
    """What a stage leaves of its time, or takes beyond it, is made up by the stages that follow.

    With a `scratch` folder, stages are saved as they go, and a later run carries on with the time that is left.
    """

    def __init__(
        self, effort: Effort, shares: Mapping[str, Share], on_progress: StageProgress, scratch: Path | None
    ) -> None:
        self._effort, self._to_come, self._on_progress, self._scratch = effort, dict(shares), on_progress, scratch
        self._started_s = self._noted_s = time.perf_counter() - effort.spent_s
        if scratch is not None and (scratch / _SPENT_FILE).is_file():
            self._started_s -= float((scratch / _SPENT_FILE).read_text() or 0)

    @property
    def spent_s(self) -> float:
        return time.perf_counter() - self._started_s

    def stage(self, name: str) -> tuple[Budget, Progress]:
        left_s = 60 * self._effort.minutes - _SAVING_S - self.spent_s
        weight = sum(share.of_time for share in self._to_come.values())
        share = self._to_come.pop(name)
        steps = max(round(self._effort.steps * share.of_steps), share.least_steps)
        checkpoint = None if self._scratch is None else self._scratch / f"{name}.safetensors"

        def progress(done: float) -> None:
            self._on_progress(name, done)
            if self._scratch is not None and time.perf_counter() > self._noted_s + 1:
                self._noted_s = time.perf_counter()
                (self._scratch / _SPENT_FILE).write_text(f"{self.spent_s:.0f}")

        progress(0)
        return Budget(steps, max(left_s * share.of_time / weight, _LEAST_STAGE_S), checkpoint), progress
