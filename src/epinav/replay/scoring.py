"""A replay's error against a truth that the filter never saw."""

import math
from dataclasses import dataclass

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.pose_track import PoseTrack
from epinav.models.bundle import Record
from epinav.replay.measurements import rotations_of
from epinav.replay.run import Replay


class Accuracy(Record):
    """Over the axes of position that the sensors observe. `nees` is per axis, and 1 is honest."""

    samples: int
    rmse_m: float
    mean_error_m: float
    max_error_m: float
    nees: float
    attitude_rmse_rad: float | None


@dataclass(frozen=True, eq=False)
class Score:
    """`rows` are those of the estimates that were scored, and `truth` is at their stamps."""

    accuracy: Accuracy
    rows: Array
    truth: PoseTrack


def score(result: Replay, truth: PoseTrack, above_m: float = -math.inf) -> Score:
    """Wherever the truth is known and higher than `above_m`. The two are not aligned first."""
    found, axes = result.estimates, np.array(result.observed_axes or [0, 1, 2])
    known, there = truth.at(found.stamps_s)
    is_high = there.positions_m[:, 2] > above_m
    rows, there = np.flatnonzero(known)[is_high], there[is_high]
    if not len(rows):
        span = f"it runs from {truth.stamps_s[0]:.1f} to {truth.stamps_s[-1]:.1f} s"
        why = (
            f"it is never above {above_m:g} m" if known.any() else f"{span}, and the log from {found.stamps_s[0]:.1f} s"
        )
        raise InputError(f"there is no truth to score against: {why}")
    errors_m = (found.positions_m[rows] - there.positions_m)[:, axes]
    weighted = np.linalg.solve(found.covariances[np.ix_(rows, axes, axes)], errors_m[..., None])[..., 0]
    distances_m, attitude_rmse_rad = np.linalg.norm(errors_m, axis=1), None
    if there.quaternions_wxyz is not None:
        turns = rotations_of(found.quaternions_wxyz[rows]) * rotations_of(there.quaternions_wxyz).inv()
        attitude_rmse_rad = float(np.sqrt(np.mean(turns.magnitude() ** 2)))
    accuracy = Accuracy(
        samples=len(rows),
        rmse_m=float(np.sqrt(np.mean(distances_m**2))),
        mean_error_m=float(distances_m.mean()),
        max_error_m=float(distances_m.max()),
        nees=float((errors_m * weighted).mean()),
        attitude_rmse_rad=attitude_rmse_rad,
    )
    return Score(accuracy, rows, there)
