"""What a simulator that runs by itself, or a recording, tells of one robot."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from epinav.core.geometry import Array
from epinav.core.sensors import Fix, Motion

MAX_STATES, MAX_RAYS, MAX_PICTURE_BYTES = 256, 20_000, 16 << 20
COMMAND_LIFE_S = 0.5
"""Simulated time, from the state that a command answers."""

State = TypeVar("State")
Seen = TypeVar("Seen")


@dataclass(frozen=True, eq=False, slots=True)
class RobotState:
    """One step, in the simulator's world frame with z up.

    Attributes:
        episode: Rises whenever the environment is reset. `after_fall` is whether the one before ended in failure.
        hits_m: Where each ray of a height scan met the ground, shape (rays, 3). Not finite for a miss.
        feet_m, foot_forces_n: The centre of each of `LEGS`, shape (4, 3), and the size of the force on it.
        command: The forward speed, left speed and yaw rate that the gait is following.
    """

    stamp_s: float
    position_m: Array
    quaternion_wxyz: Array
    episode: int = 0
    after_fall: bool = False
    hits_m: Array | None = None
    feet_m: Array | None = None
    foot_forces_n: Array | None = None
    command: Array | None = None
    motions: tuple[Motion, ...] = ()
    fixes: tuple[Fix, ...] = ()


@dataclass(frozen=True, eq=False, slots=True)
class Picture:
    """`colour` is uint8 RGB, shape (height, width, 3). `depth_m` is along the optical axis, shape (height, width)."""

    stamp_s: float
    sequence: int
    colour: Array | None = None
    depth_m: Array | None = None
    intrinsics: Array | None = None


@dataclass(frozen=True, eq=False)
class Feed(Generic[State, Seen]):
    """The states since the last feed, the newest picture, and how many of each were dropped meanwhile."""

    states: Sequence[State] = ()
    picture: Seen | None = None
    dropped_states: int = 0
    dropped_pictures: int = 0

    def __bool__(self) -> bool:
        return bool(self.states) or self.picture is not None


class Backlog(Generic[State, Seen]):
    """Feeds that wait for a slower reader, in bounded memory. The caller locks it."""

    def __init__(self) -> None:
        self._states: deque[State] = deque(maxlen=MAX_STATES)
        self._picture: Seen | None = None
        self._dropped_states = self._dropped_pictures = 0

    def __bool__(self) -> bool:
        return bool(self._states) or self._picture is not None

    def put(self, feed: Feed[State, Seen]) -> tuple[int, int]:
        """Returns how many states and pictures it displaced."""
        states = max(len(self._states) + len(feed.states) - MAX_STATES, 0)
        pictures = int(feed.picture is not None and self._picture is not None)
        self._states.extend(feed.states)
        self._picture = self._picture if feed.picture is None else feed.picture
        self._dropped_states += feed.dropped_states + states
        self._dropped_pictures += feed.dropped_pictures + pictures
        return states, pictures

    def take(self, most_states: int = MAX_STATES) -> Feed[State, Seen]:
        states = [self._states.popleft() for _ in range(min(len(self._states), most_states))]
        feed = Feed(states, self._picture, self._dropped_states, self._dropped_pictures)
        self._picture, self._dropped_states, self._dropped_pictures = None, 0, 0
        return feed
