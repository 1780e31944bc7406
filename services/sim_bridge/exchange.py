"""Where publishers and readers meet. Feeds are kept only for a reader, and only its newest picture."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from prometheus_client import CollectorRegistry, Counter

from epinav.core.checks import require_few, require_finite
from epinav.core.errors import InputError, RobotTakenError
from epinav.core.feed import MAX_STATES, Backlog, Feed
from epinav.rpc.feed import STATES_A_MESSAGE, check_picture, check_state, feed_fields
from epinav.rpc.legged import read_velocities
from epinav.v1 import feed_pb2
from epinav.v1.sim_bridge_pb2 import WatchRequest, WatchResponse

WAIT_S = 0.2
_FASTEST_COMMAND = 5.0


class FeedCounts:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.received = Counter("epinav_feed_received", "From publishers", ["what"], registry=registry)
        dropped = Counter("epinav_feed_dropped", "Overtaken by newer ones", ["what", "where"], registry=registry)
        kinds = ("states", "pictures")
        self._dropped = {where: [dropped.labels(what, where) for what in kinds] for where in ("publisher", "bridge")}

    def drop(self, where: str, states: int, pictures: int) -> None:
        for counter, count in zip(self._dropped[where], (states, pictures), strict=True):
            counter.inc(count)


@dataclass(eq=False)
class Reader:
    """`stamp_s` is that of the last state that it was given."""

    asked: WatchRequest
    backlog: Backlog[Any, Any] = field(default_factory=Backlog)
    stamp_s: float = 0.0
    driving: dict[str, Any] = field(default_factory=dict)

    def watches(self, source: str, env: int) -> bool:
        return (self.asked.source, self.asked.env) == (source, env)


class Exchange:
    def __init__(self, counts: FeedCounts) -> None:
        self._counts, self._news = counts, threading.Condition()
        self._envs: dict[str, int] = {}
        self._readers: list[Reader] = []

    @contextmanager
    def publisher(self, source: str, envs: int) -> Iterator[None]:
        if not (0 < len(source) <= 100 and envs):
            raise InputError("the first request needs a source of 1 to 100 characters, and one or more envs")
        with self._news:
            if source in self._envs:
                raise RobotTakenError(f"another simulator is publishing as {source}: give this one another source")
            self._envs[source] = envs
        try:
            yield
        finally:
            del self._envs[source]

    @contextmanager
    def reader(self, asked: WatchRequest) -> Iterator[Reader]:
        with self._news:
            self._readers.append(reader := Reader(asked))
        try:
            yield reader
        finally:
            with self._news:
                self._readers.remove(reader)

    def put(self, source: str, message: feed_pb2.Feed) -> None:
        feed = _checked(message)
        self._counts.received.labels("states").inc(len(feed.states))
        self._counts.received.labels("pictures").inc(feed.picture is not None)
        self._counts.drop("publisher", feed.dropped_states, feed.dropped_pictures)
        with self._news:
            for reader in (each for each in self._readers if each.watches(source, message.env)):
                wanted = feed if reader.asked.pictures else replace(feed, picture=None, dropped_pictures=0)
                self._counts.drop("bridge", *reader.backlog.put(wanted))
            self._news.notify_all()

    def demands(self, source: str) -> list[dict[str, Any]]:
        demands: dict[int, dict[str, Any]] = {}
        with self._news:
            for reader in self._readers:
                if reader.asked.source == source and reader.asked.env < self._envs[source]:
                    demand = demands.setdefault(reader.asked.env, {"env": reader.asked.env, "pictures": False})
                    demand |= reader.driving | {"pictures": demand["pictures"] or reader.asked.pictures}
        return list(demands.values())

    def answer(self, reader: Reader, request: WatchRequest) -> WatchResponse:
        source, env = reader.asked.source, reader.asked.env
        with self._news:
            if request.HasField("command"):
                self._drive(reader, request)
            self._news.wait_for(lambda: bool(reader.backlog), WAIT_S)
            feed, envs = reader.backlog.take(STATES_A_MESSAGE), self._envs.get(source)
        if envs is not None and env >= envs:
            raise InputError(f"{source} has environments 0 to {envs - 1}, and no {env}")
        reader.stamp_s = feed.states[-1].stamp_s if feed.states else reader.stamp_s
        return WatchResponse(feed=feed_fields(feed, env), connected=envs is not None)

    def _drive(self, reader: Reader, request: WatchRequest) -> None:
        require_finite("command", read_velocities([request.command])[0], (3,), _FASTEST_COMMAND)
        robot = reader.asked.source, reader.asked.env
        if any(other.driving and other.watches(*robot) for other in self._readers if other is not reader):
            raise RobotTakenError("someone else is driving environment {1} of {0}".format(*robot))
        reader.driving = {"command": request.command, "command_stamp_s": reader.stamp_s}


def _checked(message: feed_pb2.Feed) -> Feed[Any, Any]:
    require_few("feed.states", message.states, MAX_STATES)
    # A part of a message keeps the whole in memory, so a backlog of states would keep all their pictures.
    states = [feed_pb2.RobotState.FromString(state.SerializeToString()) for state in message.states]
    for state in states:
        check_state(state)
    picture = message.picture if message.HasField("picture") else None
    if picture is not None:
        check_picture(picture)
    return Feed(states, picture, message.dropped_states, message.dropped_pictures)
