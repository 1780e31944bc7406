"""`summary.json` of a replay."""

from collections import Counter
from typing import Literal, Self

from epinav.core.belief import Outcome, Sensor, Verdict
from epinav.models.bundle import Record
from epinav.replay.consistency import Check
from epinav.replay.run import Replay
from epinav.replay.scoring import Accuracy
from epinav.runs.figures import as_text


class ReplaySummary(Record):
    """`poses` and `frames` count what became of each. `accuracy` is None unless there was a truth."""

    format_version: Literal[1] = 1
    log: str
    status: str
    verdict: str
    hints: list[str]
    duration_s: float
    imu_samples: int
    poses: dict[str, int]
    frames: dict[str, int]
    checks: dict[str, Check]
    unaided_share: float
    accuracy: Accuracy | None
    settings: dict[str, str]
    wall_time_s: float

    @classmethod
    def of(cls, result: Replay, accuracy: Accuracy | None, wall_time_s: float) -> Self:
        poses, frames = (
            Counter(_fate(outcome, result.is_of_scene) for outcome in result.outcomes if outcome.sensor is sensor)
            for sensor in (Sensor.GPS, Sensor.CAMERA)
        )
        stamps_s = result.log.imu.stamps_s
        return cls(
            **dict(result.consistency),
            log=result.log.name.encode(errors="replace").decode(),
            hints=result.hints,
            duration_s=float(stamps_s[-1] - stamps_s[0]),
            imu_samples=len(stamps_s),
            poses=poses,
            frames=frames,
            accuracy=accuracy,
            settings={name: text.encode(errors="replace").decode() for name, text in result.used.items()},
            wall_time_s=wall_time_s,
        )

    def figures(self) -> dict[str, str]:
        accuracy = self.accuracy
        counts = {"Poses fused": self.poses, "Frames fused": self.frames}
        fused = {
            name: f"{each.get('fused', 0) + each.get('recovered', 0)} of {sum(each.values())}"
            for name, each in counts.items()
            if each
        }
        rows = [(f"NIS of {name}", check.nis, "{:.2f}") for name, check in self.checks.items()]
        if accuracy is not None:
            rows += [("RMSE against the truth", accuracy.rmse_m, "{:.3f} m"), ("NEES", accuracy.nees, "{:.2f}")]
        return {"Duration": f"{self.duration_s:.1f} s", **fused, **as_text(rows)}


def _fate(outcome: Outcome, is_of_scene: bool) -> str:
    if outcome.is_blind:
        return "no_information"
    return "estimate_out_of_range" if is_of_scene and outcome.verdict is Verdict.NO_LANDMARK else outcome.verdict.value
