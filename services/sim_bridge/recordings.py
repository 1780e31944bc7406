"""The recordings that the bridge was started with. Each reader plays one from its beginning."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from epinav.core.errors import InputError
from epinav.core.feed import Backlog, Feed, Picture, RobotState
from epinav.formats.playback import play
from epinav.rpc.feed import STATES_A_MESSAGE, feed_fields, picture_fields, write_state
from epinav.v1.sim_bridge_pb2 import WatchRequest, WatchResponse

from .exchange import WAIT_S, FeedCounts


def by_name(paths: Sequence[Path]) -> dict[str, Path]:
    """A recording is named for its folder, or for its file if that has a name of its own."""
    named: dict[str, Path] = {}
    for path in paths:
        next(play(path), None)  # so that a wrong one is refused now
        whole = path.resolve()
        name = (
            whole.name if whole.is_dir() else whole.parent.name if whole.stem in ("run", "airsim_rec") else whole.stem
        )
        if named.setdefault(name, path) != path:
            raise InputError(f"{named[name]} and {path} would both be the source {name}")
    return named


class Player:
    def __init__(self, path: Path, asked: WatchRequest, counts: FeedCounts) -> None:
        if asked.env:
            raise InputError(f"a recording has only environment 0, and no {asked.env}")
        self._feeds, self._asked, self._counts = play(path), asked, counts
        self._backlog, self._next = Backlog[RobotState, Picture](), next(self._feeds, None)
        self._wall_ahead_s = time.monotonic() - (_stamp_s(self._next) if self._next else 0)

    def answer(self, request: WatchRequest) -> WatchResponse:
        if request.HasField("command"):
            raise InputError("a recording takes no commands")
        if self._asked.realtime:
            time.sleep(0 if self._backlog else min(max(self._wait_s(), 0), WAIT_S))
            while self._next is not None and self._wait_s() <= 0:
                self._advance(self._next)
        else:
            for _ in range(STATES_A_MESSAGE):
                if self._next is None or self._advance(self._next).picture is not None:
                    break
        feed = self._backlog.take(STATES_A_MESSAGE)
        written = Feed(
            list(map(write_state, feed.states)),
            feed.picture and picture_fields(feed.picture),
            feed.dropped_states,
            feed.dropped_pictures,
        )
        return WatchResponse(
            feed=feed_fields(written, 0), connected=True, ended=self._next is None and not self._backlog
        )

    def _advance(self, feed: Feed[RobotState, Picture]) -> Feed[RobotState, Picture]:
        feed = feed if self._asked.pictures else replace(feed, picture=None, dropped_pictures=0)
        self._counts.drop("bridge", *self._backlog.put(feed))
        self._next = next(self._feeds, None)
        return feed

    def _wait_s(self) -> float:
        return 0.0 if self._next is None else _stamp_s(self._next) + self._wall_ahead_s - time.monotonic()


def _stamp_s(feed: Feed[RobotState, Picture]) -> float:
    return feed.states[-1].stamp_s if feed.picture is None else feed.picture.stamp_s
