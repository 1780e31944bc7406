"""What the sim bridge's streams share."""

from __future__ import annotations

import contextlib
import dataclasses
from pathlib import Path
from typing import Any

from epinav.client.base import Client
from epinav.client.stream import Stream
from epinav.core.errors import EpinavError
from epinav.core.scenario import Score
from epinav.core.walk import WalkScore
from epinav.v1.sim_bridge_pb2_grpc import SimBridgeServiceStub


class BridgeStream(Client):
    """One call of `method`. What it holds on the bridge ends with it, so nothing is retried."""

    service = "sim_bridge"

    def __init__(
        self, method: str, request: Any, address: str | None, credentials: str | Path | None, timeout_s: float
    ) -> None:
        super().__init__(address, credentials, timeout_s)
        self.info()
        self._stream = Stream(getattr(SimBridgeServiceStub(self._channel), method), self._metadata, self.name)
        self._request = request
        self._score: Score | WalkScore | None = None

    def publish(self, score: Score | WalkScore) -> None:
        """It travels with the next step, and the bridge shows it as metrics."""
        self._score = score

    def close(self) -> None:
        if self._score is not None:
            with contextlib.suppress(EpinavError):
                self._exchange(self._request(score=self._take_score()))
        self._stream.close()
        super().close()

    def _take_score(self) -> dict[str, Any] | None:
        score, self._score = self._score, None
        return (
            None if score is None else {field.name: getattr(score, field.name) for field in dataclasses.fields(score)}
        )

    def _exchange(self, request: Any) -> Any:
        return self._stream.exchange(request, self.timeout_s)
