"""`summary.json`: a race in figures."""

from collections import Counter
from typing import Literal

import numpy as np
from pydantic import BaseModel

from epinav.core.belief import Sensor, Verdict
from epinav.core.sim_address import BUILTIN
from epinav.core.stop import INTERRUPTED as INTERRUPTED
from epinav.runs.figures import as_text, mean_or_none, percentile_ms
from epinav.runs.scorer import Scorer
from epinav.runs.setup import RaceSetup

FINISHED = "finished"
_FEW_FUSED, _FRAMES_TO_JUDGE = 0.5, 20
"""A healthy race fuses about nine frames in ten."""


class Summary(BaseModel):
    """Error and NEES cover every step that was truly in the band with no GPS. None means no such step."""

    format_version: Literal[1] = 1
    ended: str
    gates_passed: int
    gates_total: int
    collisions: int
    race_time_s: float
    mean_error_m: float | None
    nees: float | None
    rms_error_whole_run_m: float | None
    simulated_s: float
    wall_time_s: float
    frame_ms_p50: float | None
    frame_ms_p99: float | None
    plan_ms_p95: float | None
    track_ms_p50: float | None
    frames: dict[str, int]
    fixes: dict[str, int]
    plans: dict[str, int]
    degraded_steps: dict[str, int]
    settings: dict[str, str | int | float | bool | list[str]]

    @property
    def is_clean(self) -> bool:
        return self.ended == FINISHED and self.gates_passed == self.gates_total and not self.collisions

    @property
    def was_judged(self) -> bool:
        return self.ended == FINISHED

    @property
    def verdict(self) -> str:
        collisions = collisions_in_words(self.collisions)
        ending = "" if self.ended == FINISHED else f"; ended early: {self.ended}"
        return f"{self.gates_passed} of {self.gates_total} gates in {self.race_time_s:.1f} s, {collisions}{ending}"

    @property
    def in_airsim(self) -> bool:
        return self.settings.get("sim", BUILTIN) != BUILTIN

    @property
    def fused_share(self) -> float | None:
        fused = sum(self.frames.get(verdict.value, 0) for verdict in Verdict if verdict.was_fused)
        return fused / total if (total := sum(self.frames.values())) else None

    @property
    def warning(self) -> str:
        """Why the camera may have been of little use, or nothing. A staged fault is meant to cost frames."""
        share, is_judged = self.fused_share, sum(self.frames.values()) >= _FRAMES_TO_JUDGE
        if share is None or share >= _FEW_FUSED or not is_judged or self.settings.get("faults"):
            return ""
        if 2 * self.frames.get(Verdict.AMBIGUOUS.value, 0) > (1 - share) * sum(self.frames.values()):
            return f"Only {share:.0%} of frames were fused: most of the rest show close gates that overlap."
        causes = ["a model trained on another renderer or gate"]
        if self.in_airsim:
            causes.append("a wrong pixels, asset or opening in the address")
        if self.settings.get("map_error_m"):
            causes.append("the map's error")
        causes.append("gates out of the camera's view or the model's range")
        return f"Only {share:.0%} of frames were fused, so the camera did little. Likely causes: {'; '.join(causes)}."

    def figures(self) -> dict[str, str]:
        """The headline figures, and then any warning."""
        return self.measures() | ({"Warning": self.warning} if self.warning else {})

    def measures(self) -> dict[str, str]:
        """The headline figures, as people read them."""
        rows = [
            ("Mean error before gates", self.mean_error_m, "{:.3f} m"),
            ("NEES (1 is honest)", self.nees, "{:.2f}"),
            ("Frames fused", self.fused_share, "{:.0%}"),
            ("Frame to belief, median", self.frame_ms_p50, "{:.2f} ms"),
            ("Plan, 95th percentile", self.plan_ms_p95, "{:.1f} ms"),
            ("Tracker step, median", self.track_ms_p50, "{:.2f} ms"),
            ("Speed", self.simulated_s / max(self.wall_time_s, 1e-9), "{:.1f}x real time"),
        ]
        return as_text(rows)


def summarise(setup: RaceSetup, scorer: Scorer, ended: str, wall_time_s: float) -> Summary:
    history, progress = scorer.history, scorer.progress
    in_band, errors_m = np.array(history.in_band, bool), np.linalg.norm(history.errors_m(), axis=1)
    simulated_s = history.stamps_s[-1] if history.stamps_s else 0.0
    mean_square_m2 = mean_or_none(errors_m**2)
    return Summary(
        ended=ended,
        gates_passed=sum(progress.passed),
        gates_total=len(progress.gates),
        collisions=len(history.collisions_m),
        race_time_s=progress.last_crossing_s if progress.next_gate is None else simulated_s,
        mean_error_m=mean_or_none(errors_m[in_band]),
        nees=mean_or_none(history.nees()[in_band]),
        rms_error_whole_run_m=None if mean_square_m2 is None else mean_square_m2**0.5,
        simulated_s=simulated_s,
        wall_time_s=wall_time_s,
        frame_ms_p50=percentile_ms(history.frame_s, 50),
        frame_ms_p99=percentile_ms(history.frame_s, 99),
        plan_ms_p95=percentile_ms([plan.solve_s for plan in history.plans], 95),
        track_ms_p50=percentile_ms(history.track_s, 50),
        frames=history.verdicts[Sensor.CAMERA],
        fixes=history.verdicts[Sensor.GPS],
        plans=Counter(plan.status.value for plan in history.plans),
        degraded_steps=history.degraded,
        settings=setup.describe(),
    )


def collisions_in_words(count: int) -> str:
    return {0: "no collisions", 1: "1 collision"}.get(count, f"{count} collisions")
