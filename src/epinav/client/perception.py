"""Perception's client."""

from typing import Any

from epinav.client.stream import StreamingClient
from epinav.core.camera import Camera
from epinav.core.errors import EpinavError
from epinav.core.sensors import Frame, Sighting
from epinav.rpc.sensing import read_sighting, write_frame
from epinav.rpc.simulation import read_camera
from epinav.v1 import perception_pb2, perception_pb2_grpc


class PerceptionClient(StreamingClient):
    service = "perception"

    def perceive(self, frame: Frame) -> Sighting:
        request = perception_pb2.PerceiveRequest(frame=write_frame(frame))
        return read_sighting(self._stream.exchange(lambda: request).sighting)

    @property
    def camera(self) -> tuple[Camera, int]:
        """The one that the server's model reads, and its channels, as of the last connection."""
        info = self._info
        if not info.HasField("camera"):
            raise EpinavError(f"{self.name}: it is too old to say which camera its model reads")
        return read_camera(info.camera), info.channels

    def _method(self) -> Any:
        return perception_pb2_grpc.PerceptionServiceStub(self._channel).Perceive
