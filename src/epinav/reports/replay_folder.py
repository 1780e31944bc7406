"""Write a replay's folder: the trajectory, its covariances, the summary and the report."""

from pathlib import Path

import numpy as np

from epinav.formats.output_folder import REPORT_FILE, SUMMARY_FILE
from epinav.formats.tum import write_tum
from epinav.replay.run import Replay
from epinav.replay.scoring import Score
from epinav.replay.summary import ReplaySummary
from epinav.reports import replay_plots
from epinav.reports.page import write_page

TUM_FILE, COVARIANCES_FILE = "trajectory.tum", "covariances.csv"
_ERRORS = ("x", "y", "z", "rx", "ry", "rz")


def write_replay(folder: Path, result: Replay, scored: Score | None, wall_time_s: float) -> ReplaySummary:
    found, (rows, columns) = result.estimates, np.triu_indices(6)
    write_tum(folder / TUM_FILE, found.poses)
    header = ",".join(["t", *(f"cov_{_ERRORS[i]}{_ERRORS[j]}" for i, j in zip(rows, columns, strict=True))])
    table = np.column_stack([found.stamps_s, found.covariances[:, rows, columns]])
    np.savetxt(folder / COVARIANCES_FILE, table, ["%.6f"] + ["%.8g"] * len(rows), ",", header=header, comments="")
    summary = ReplaySummary.of(result, scored.accuracy if scored else None, wall_time_s)
    (folder / SUMMARY_FILE).write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
    write_page(
        folder / REPORT_FILE,
        "replay.html.j2",
        summary=summary,
        innovations=replay_plots.innovations(result),
        from_above=replay_plots.from_above(result, scored),
        bounds=replay_plots.bounds(result, scored),
    )
    return summary
