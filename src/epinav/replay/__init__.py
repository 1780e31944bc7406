"""Run the filter over a recording, and say whether its covariance can be believed.

Example:
    >>> result = replay(read_log("flight.csv"), Settings(position_sd_m=0.1))
    >>> print(result.consistency.verdict, result.estimates.positions_m[-1])
"""

from epinav.core.imu_track import ImuTrack
from epinav.core.pose_track import PoseTrack
from epinav.filtering.drag import RotorDrag
from epinav.formats.log_file import read_log, read_truth
from epinav.formats.sensor_log import LogOptions, SensorLog
from epinav.replay.run import Replay, replay
from epinav.replay.scoring import score
from epinav.replay.settings import ImuTuning, Settings

__all__ = [
    "ImuTrack",
    "ImuTuning",
    "LogOptions",
    "PoseTrack",
    "Replay",
    "RotorDrag",
    "SensorLog",
    "Settings",
    "read_log",
    "read_truth",
    "replay",
    "score",
]
