"""Walk, and leave the whole run folder."""

import csv
import json
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from epinav.core.stop import Stop
from epinav.core.walk import TICK_S
from epinav.formats.foothold_log import write_log
from epinav.formats.nav2_map import occupancy
from epinav.formats.output_folder import LOG_FILE, REPORT_FILE, SUMMARY_FILE, TRAJECTORY_FILE
from epinav.formats.walk_log import WalkLog
from epinav.runs.walk import Walk, WalkResult, WalkTick
from epinav.runs.walk_scorer import WalkSummary

FOOTHOLDS_FILE = "footholds.npz"
_COLUMNS = "t,x,y,z,yaw,est_x,est_y,est_yaw,cmd_vx,cmd_vy,cmd_wz,uncertainty"


def walk_into(
    folder: Path, walk: Walk, stop: Stop | None = None, on_progress: Callable[[str, float], None] = lambda *_: None
) -> WalkSummary:
    """Write `trajectory.csv` and `run.mcap` on the way, then `footholds.npz`, `summary.json` and `report.html`."""

    def record(tick: WalkTick) -> None:
        truth, score = tick.truth, tick.score
        log.tick(truth, tick.pose, tick.command, tick.steps.poses)
        true_pose = *truth.pose[:2], truth.height_m, truth.pose[2]
        rows.writerow(np.round([truth.stamp_s, *true_pose, *tick.pose, *tick.command, score.uncertainty], 6).tolist())
        on_progress(f"{score.to_goal_m:.1f} m to go", score.walked_m / (score.walked_m + score.to_goal_m))

    with (
        (folder / TRAJECTORY_FILE).open("x", buffering=1, newline="") as trajectory,
        (folder / LOG_FILE).open("xb") as log_file,
        closing(WalkLog(log_file, {"settings": json.dumps(walk.setup.describe())})) as log,
    ):
        rows = csv.writer(trajectory, lineterminator="\n")
        rows.writerow(_COLUMNS.split(","))
        log.maps(first := walk.elevation, occupancy(walk.layers))
        result = walk.run([record], stop)
        if result.elevation is not first:
            log.maps(result.elevation, occupancy(result.layers), result.summary.walk_time_s)
    write_log(folder / FOOTHOLDS_FILE, result.footfalls.log)
    (folder / SUMMARY_FILE).write_text(result.summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
    on_progress("Writing the report", 1)
    _write_report(folder / REPORT_FILE, result, walk.setup.model.manifest.threshold_m)
    return result.summary


def _write_report(path: Path, result: WalkResult, threshold_m: float) -> None:
    from epinav.reports import terrain_plots  # matplotlib is slow to load, so walk first
    from epinav.reports.page import write_page

    summary, ticks, footfalls, history = result.summary, result.ticks, result.footfalls, None
    poses = np.array([summary.start, *(tick.truth.pose for tick in ticks)])
    feet_m = np.array([stride.footholds_m for stride in footfalls.strides])
    if footfalls.strides:
        landed_s = {id(stride): tick.truth.stamp_s for tick in ticks for stride in tick.truth.strides}
        by_stride = {
            "epistemic uncertainty; above 1 is unfamiliar": footfalls.prediction.uncertainty_m / threshold_m,
            "aleatoric scatter [m]": footfalls.prediction.scatter_m,
            "foothold error [m]": footfalls.errors_m,
        }
        speeds_mps, stamps_s = np.array([tick.command[0] for tick in ticks]), TICK_S * np.arange(len(ticks))
        strides_s = np.array([landed_s[id(stride)] for stride in footfalls.strides])
        history = terrain_plots.walk_history(stamps_s, speeds_mps, strides_s, by_stride)
    walk_map = terrain_plots.walk_map(result.elevation, result.layers, poses, feet_m, summary.goal_m)
    write_page(path, "walk.html.j2", summary=summary, walk_map=walk_map, history=history)
