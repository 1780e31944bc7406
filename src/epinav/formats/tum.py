"""The TUM trajectory format: a line of stamp, position and quaternion for each pose, with spaces between."""

import re
from pathlib import Path

import numpy as np

from epinav.core.pose_track import PoseTrack

TUM_HEADER = "timestamp tx ty tz qx qy qz qw"
_FIRST_ROW = re.compile(r"\s*(#.*\s+)*+([-+.\deE]+[ \t]+){7}[-+.\deE]+[ \t]*(\n|$)")


def is_tum(path: Path) -> bool:
    """It has no header to tell by, so it must be named .tum, or be a .txt that begins with a row of eight numbers."""
    if path.suffix.lower() != ".txt" or not path.is_file():
        return path.suffix.lower() == ".tum"
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        start = file.read(4096)
    return _FIRST_ROW.match(start) is not None and not re.search(r"\bq_?w\b.*\bq_?x\b", start, re.IGNORECASE)


def write_tum(path: Path, track: PoseTrack) -> None:
    assert track.quaternions_wxyz is not None
    rows = np.column_stack([track.stamps_s, track.positions_m, np.roll(track.quaternions_wxyz, -1, axis=1)])
    np.savetxt(path, rows, ["%.6f"] * 4 + ["%.9f"] * 4, header=TUM_HEADER)
