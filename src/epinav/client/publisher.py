"""Stream a simulator's robots to the sim bridge, from inside its step loop."""

from __future__ import annotations

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from epinav.client.base import Client
from epinav.client.stream import Stream
from epinav.core.errors import EpinavError
from epinav.core.feed import COMMAND_LIFE_S, Backlog, Feed, Picture, RobotState
from epinav.core.geometry import Array
from epinav.core.sim_address import IsaacAddress
from epinav.rpc import feed as messages
from epinav.rpc.legged import read_velocities
from epinav.rpc.transport import PORTS
from epinav.v1.sim_bridge_pb2 import PublishRequest
from epinav.v1.sim_bridge_pb2_grpc import SimBridgeServiceStub

_IDLE_S, _RETRY_S = 0.02, 0.25
_LOG = logging.getLogger("epinav")


class Publisher(Client):
    """No method waits for the network: a thread sends, connects again after a break, and drops what is overtaken.

    Attributes:
        wanted: The environments that someone is watching, and for each whether they want pictures.
        dropped: How many "states" and "pictures" were overtaken before they were sent.
        trouble: Why it is not connected, or nothing.
    """

    service = "sim_bridge"

    def __init__(
        self, address: str | None = None, credentials: str | Path | None = None, source: str = "isaac", envs: int = 1
    ) -> None:
        if address and address.startswith("isaac:"):  # as `epinav walk --sim` takes it
            parsed = IsaacAddress.parse(address)
            address = parsed.bridge(PORTS[self.service])
            source = source if parsed.source == IsaacAddress.source else parsed.source
        super().__init__(address, credentials)
        self.wanted: Mapping[int, bool] = {}
        self.dropped, self.trouble = Counter[str](), "connecting"
        self._opening = PublishRequest(source=source, envs=envs)
        self._backlogs: dict[int, Backlog[Any, Any]] = defaultdict(Backlog)
        self._commands: Mapping[int, tuple[float, Array]] = {}
        self._news, self._closed = threading.Condition(), threading.Event()
        self._sender = threading.Thread(target=self._keep_sending, name="epinav-publisher", daemon=True)
        self._sender.start()

    def publish(self, env: int, state: RobotState | None, picture: Picture | None = None) -> None:
        """The arrays are copied, so the simulator may overwrite them. Nothing is sent of an unwatched environment."""
        if (wants_pictures := self.wanted.get(env)) is None:
            return
        states = [] if state is None else [messages.write_state(state)]
        for message in states:
            messages.check_state(message)
        feed = Feed(states, messages.picture_fields(picture) if picture and wants_pictures else None)
        with self._news:
            self.dropped.update(dict(zip(("states", "pictures"), self._backlogs[env].put(feed), strict=True)))
            self._news.notify()

    def commands(self, now_s: float) -> dict[int, Array]:
        """Forward speed, left speed and yaw rate of each environment that has ever been driven. Zero once expired."""
        return {
            env: command if 0 <= now_s - stamp_s <= COMMAND_LIFE_S else np.zeros(3)
            for env, (stamp_s, command) in self._commands.items()
        }

    def close(self) -> None:
        self._closed.set()
        self._sender.join(_RETRY_S)
        super().close()

    def _keep_sending(self) -> None:
        while not self._closed.is_set():
            try:
                self._send(Stream(SimBridgeServiceStub(self._channel).Publish, self._metadata, self.name))
            except EpinavError as error:
                if str(error) != self.trouble and not self._closed.is_set():
                    _LOG.warning("%s; trying again", error)
                self.wanted, self.trouble = {}, str(error)
                self._closed.wait(_RETRY_S)
            except ValueError:  # the channel was closed meanwhile
                return
            with self._news:
                self._backlogs.clear()

    def _send(self, stream: Stream) -> None:
        self._note(stream.exchange(self._opening, self.timeout_s))
        while not self._closed.is_set():
            with self._news:
                self._news.wait_for(lambda: any(self._backlogs.values()), _IDLE_S)
                waiting = [env for env, backlog in self._backlogs.items() if backlog]
            for env in waiting:  # a message each, since several large pictures would not fit in one
                with self._news:
                    feed = self._backlogs[env].take(messages.STATES_A_MESSAGE)
                self._note(stream.exchange(PublishRequest(feeds=[messages.feed_fields(feed, env)]), self.timeout_s))
            if not waiting:
                self._note(stream.exchange(PublishRequest(), self.timeout_s))
        stream.close()

    def _note(self, response: Any) -> None:
        """Each attribute is replaced whole, so that the simulator's thread reads them with no lock."""
        driven = (demand for demand in response.demands if demand.HasField("command"))
        latest = {demand.env: (demand.command_stamp_s, read_velocities([demand.command])[0]) for demand in driven}
        self._commands = dict.fromkeys(self._commands, (0.0, np.zeros(3))) | latest
        self.wanted, self.trouble = {demand.env: demand.pictures for demand in response.demands}, ""
