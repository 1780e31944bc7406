"""Whether a message is in the frame and on the clock that a node expects."""

from collections.abc import Sequence
from typing import Any

from epinav.core.errors import InputError
from epinav.core.ros_message import stamp_of


def require_frame(header: Any, frames: Sequence[str], parameter: str) -> None:
    if header.frame_id not in frames:
        raise InputError(f"its frame is {header.frame_id[:80]!r}, but {parameter} is {', '.join(frames)}")


def require_recent(header: Any, now_s: float, within_s: float) -> None:
    age_s = now_s - stamp_of(header)
    if abs(age_s) > within_s:
        raise InputError(
            f"its stamp is {abs(age_s):.3g} s {'behind' if age_s > 0 else 'ahead of'} the node's clock: "
            "it is late, a clock has jumped, or use_sim_time is wrong"
        )
