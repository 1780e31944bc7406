"""Read one robot of a simulator or a recording from the sim bridge, and drive it."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from epinav.client.bridge_stream import BridgeStream
from epinav.core.errors import UnavailableError
from epinav.core.feed import Feed, Picture, RobotState
from epinav.core.geometry import Array
from epinav.rpc.feed import read_feed
from epinav.rpc.legged import write_velocities
from epinav.v1.sim_bridge_pb2 import WatchRequest


class SourceClient(BridgeStream):
    """Iterating gives feeds until a recording ends.

    Args:
        source: A publisher's name, or a recording's.
        realtime: Play a recording at its own speed. Otherwise it waits for the reader.
        patience_s: How long to wait for news, or for a publisher to appear.

    Attributes:
        dropped: How many "states" and "pictures" this reader has missed.
    """

    def __init__(
        self,
        source: str = "isaac",
        address: str | None = None,
        credentials: str | Path | None = None,
        env: int = 0,
        pictures: bool = True,
        realtime: bool = False,
        patience_s: float = 10.0,
    ) -> None:
        super().__init__("Watch", WatchRequest, address, credentials, 5.0)
        self.dropped, self._source, self._patience_s = Counter[str](), source, patience_s
        self._asking = WatchRequest(source=source, env=env, pictures=pictures, realtime=realtime)

    def read(self, command: Array | None = None) -> Feed[RobotState, Picture]:
        """Wait for news. The feed is empty only at the end of a recording.

        Args:
            command: Forward speed, left speed and yaw rate, in answer to the last state that was read.
        """
        deadline_s, request = time.monotonic() + self._patience_s, WatchRequest(score=self._take_score())
        if command is not None:
            request.MergeFrom(WatchRequest(command=write_velocities([command])[0]))
        request.MergeFrom(self._asking)
        while True:
            response = self._exchange(request)
            feed, request = read_feed(response.feed), self._asking
            self.dropped.update(states=feed.dropped_states, pictures=feed.dropped_pictures)
            if feed or response.ended:
                return feed
            if time.monotonic() > deadline_s:
                cause = f"{self._source} has sent nothing" if response.connected else f"no {self._source} has connected"
                raise UnavailableError(f"{self.name}: {cause} for {self._patience_s:g} s")

    def __iter__(self) -> Iterator[Feed[RobotState, Picture]]:
        while feed := self.read():
            yield feed
