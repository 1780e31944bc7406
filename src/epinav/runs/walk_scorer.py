"""Judge a walk from the truth, and put it in figures."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel

from epinav.core.footholds import FootholdLog, Stride
from epinav.core.geometry import Array
from epinav.core.grid import Grid
from epinav.core.walk import TICK_S, WalkTruth
from epinav.runs.figures import as_text
from epinav.terrain.model import FootholdModel, Prediction
from epinav.terrain.stability import feasibility_errors_m

REACHED, FELL, STUCK, TOO_SLOW = "reached the goal", "fell", "got stuck", "ran out of time"
_GOAL_M, _STUCK_M, _STUCK_TICKS = 0.25, 0.3, round(8 / TICK_S)


class WalkSummary(BaseModel):
    """`stuck` includes running out of time. `progress` is the share gained of the straight line to the goal."""

    format_version: Literal[1] = 1
    ended: str
    reached: bool
    fell: bool
    stuck: bool
    progress: float
    walk_time_s: float
    path_length_m: float
    mean_speed_mps: float
    feasibility_error_m: float | None
    foothold_error_m: float | None
    unfamiliar_share: float | None
    costmap_ms: float
    plan_ms_p50: float | None
    plan_ms_p95: float | None
    wall_time_s: float
    start: list[float]
    goal_m: list[float]
    settings: dict[str, str | int | float]

    @property
    def is_clean(self) -> bool:
        return self.reached

    @property
    def was_judged(self) -> bool:
        return self.reached or self.fell or self.stuck

    @property
    def verdict(self) -> str:
        ending = self.ended if self.was_judged else f"ended early ({self.ended})"
        return f"{ending[0].upper()}{ending[1:]} after {self.path_length_m:.1f} m and {self.walk_time_s:.1f} s"

    def figures(self) -> dict[str, str]:
        """The headline figures, as people read them."""
        rows = [
            ("Mean speed", self.mean_speed_mps, "{:.2f} m/s"),
            ("Feasibility error", self.feasibility_error_m, "{:.4f} m"),
            ("Mean foothold error", self.foothold_error_m, "{:.3f} m"),
            ("Unfamiliar strides", self.unfamiliar_share, "{:.0%}"),
            ("Costmap", self.costmap_ms, "{:.0f} ms"),
            ("Plan, median", self.plan_ms_p50, "{:.1f} ms"),
        ]
        return as_text(rows)


@dataclass(frozen=True, eq=False)
class Footfalls:
    """Each stride of a walk against the model's prediction of it. `errors_m` are level, and the mean of four feet."""

    strides: list[Stride]
    log: FootholdLog
    prediction: Prediction
    errors_m: Array
    feasibility_errors_m: Array

    @classmethod
    def judged(cls, strides: list[Stride], elevation: Grid, model: FootholdModel) -> "Footfalls":
        log = FootholdLog.of_strides(strides, elevation)
        scanned = np.flatnonzero(np.isfinite(log.scans_m).any(axis=(1, 2)))
        strides, log = [strides[index] for index in scanned], log[scanned]
        prediction = model.predict(log.scans_m, log.commands)
        errors_m = np.linalg.norm((prediction.footholds_m - log.footholds_m)[..., :2], axis=2).mean(1)
        return cls(strides, log, prediction, errors_m, feasibility_errors_m(strides, log, prediction.footholds_m))


class WalkScorer:
    def __init__(self, first: WalkTruth, goal_m: Array, allowed_s: float) -> None:
        self.truths, self.goal_m, self._allowed_s = [first], goal_m, allowed_s
        self.strides: list[Stride] = []
        self.walked_m = 0.0

    def record(self, truth: WalkTruth) -> str:
        """Returns why the walk has ended, if it has."""
        self.walked_m += float(np.linalg.norm(truth.pose[:2] - self.truths[-1].pose[:2]))
        self.truths.append(truth)
        self.strides += truth.strides
        if truth.fallen:
            return FELL
        if self.to_goal_m(-1) < _GOAL_M:
            return REACHED
        lately = np.array([each.pose[:2] for each in self.truths[-_STUCK_TICKS::10]])
        if len(self.truths) > _STUCK_TICKS and np.linalg.norm(lately - truth.pose[:2], axis=1).max() < _STUCK_M:
            return STUCK
        return TOO_SLOW if truth.stamp_s > self._allowed_s else ""

    def to_goal_m(self, tick: int) -> float:
        return float(np.linalg.norm(self.truths[tick].pose[:2] - self.goal_m))
