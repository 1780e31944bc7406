"""A bag's tf tree."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from epinav.core.geometry import Array, rotation_from_quaternion
from epinav.core.ros_message import stamp_of, wxyz, xyz

TF_TYPE = "tf2_msgs/msg/TFMessage"
_MOST_GAP_S = 0.5


class Transforms:
    """Each link is rows of stamp, position and quaternion (w, x, y, z), in order of time."""

    def __init__(self, messages_by_topic: Mapping[str, Iterable[Any]]) -> None:
        rows: dict[str, list[list[float]]] = {}
        self._parents: dict[str, str] = {}
        self._static: set[str] = set()
        for topic, messages in messages_by_topic.items():
            for link in (link for message in messages for link in message.transforms):
                child, move, turn = link.child_frame_id.lstrip("/"), link.transform.translation, link.transform.rotation
                self._parents[child] = link.header.frame_id.lstrip("/")
                rows.setdefault(child, []).append([stamp_of(link.header), *xyz(move), *wxyz(turn)])
                if topic.endswith("tf_static"):
                    self._static.add(child)
        self._links = {child: np.array(sorted(each)) for child, each in rows.items()}

    def chain(self, frame: str) -> list[str]:
        """The frame and its ancestors."""
        frames = [frame]
        while frames[-1] in self._parents and self._parents[frames[-1]] not in frames:
            frames.append(self._parents[frames[-1]])
        return frames

    def move(self, points_m: Array, frame: str, ancestor: str, stamp_s: float) -> Array | None:
        """Points of `frame` in its `ancestor`, or None if a link is not known at that time."""
        chain = self.chain(frame)
        for child in chain[: chain.index(ancestor)]:
            link = self._links[child][-1] if child in self._static else _between(self._links[child], stamp_s)
            if link is None:
                return None
            points_m = points_m @ rotation_from_quaternion(link[4:] / np.linalg.norm(link[4:])).T + link[1:4]
        return points_m


def _between(rows: Array, stamp_s: float) -> Array | None:
    before = rows[max(int(np.searchsorted(rows[:, 0], stamp_s, "right")) - 1, 0)]
    after = rows[min(int(np.searchsorted(rows[:, 0], stamp_s)), len(rows) - 1)].copy()
    if not before[0] <= stamp_s <= after[0] or (after[0] - before[0] > _MOST_GAP_S and (before[1:] != after[1:]).any()):
        return None
    after[4:] *= 1 if before[4:] @ after[4:] > 0 else -1
    return np.asarray(before + (after - before) * (stamp_s - before[0]) / max(after[0] - before[0], 1e-9))
