"""Perception's client."""

from pathlib import Path

from epinav.client.base import Client
from epinav.client.stream import OPENING_S, Reopening, Stream
from epinav.core.sensors import Frame, Sighting
from epinav.rpc.sensing import read_sighting, write_frame
from epinav.v1 import perception_pb2, perception_pb2_grpc


class PerceptionClient(Client):
    """If the service goes away, calls wait `patience_s` in all for it, then fail at once until it is back."""

    service = "perception"

    def __init__(
        self,
        address: str | None = None,
        credentials: str | Path | None = None,
        timeout_s: float = 5.0,
        patience_s: float = 5.0,
    ) -> None:
        super().__init__(address, credentials, timeout_s)
        self._stream = Reopening(self._open, timeout_s, patience_s)

    def perceive(self, frame: Frame) -> Sighting:
        request = perception_pb2.PerceiveRequest(frame=write_frame(frame))
        return read_sighting(self._stream.exchange(lambda: request).sighting)

    def close(self) -> None:
        self._stream.close()
        super().close()

    def _open(self) -> Stream:
        self.info(OPENING_S)
        return Stream(perception_pb2_grpc.PerceptionServiceStub(self._channel).Perceive, self._metadata, self.name)
