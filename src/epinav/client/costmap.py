"""The costmap service's client."""

from collections.abc import Sequence

from epinav.client.base import Client
from epinav.core.grid import Extent, Grid
from epinav.core.track import Landmark
from epinav.rpc.grids import read_slice, write_extent
from epinav.rpc.values import write_landmark
from epinav.v1 import costmap_pb2, costmap_pb2_grpc


class CostmapClient(Client):
    service = "costmap"

    def put_map(self, landmarks: Sequence[Landmark]) -> str:
        """Store a map on the server, and return its id."""
        request = costmap_pb2.PutMapRequest(landmarks=map(write_landmark, landmarks))
        return str(self._call(costmap_pb2_grpc.CostmapServiceStub(self._channel).PutMap, request).map_id)

    def slice(self, map_or_id: Sequence[Landmark] | str, extent: Extent, height_m: float | None = None) -> Grid:
        """How wrong one frame's position would be [m], in each cell. NaN where no landmark is within range."""
        request = costmap_pb2.GetSliceRequest(extent=write_extent(extent), height_m=height_m)
        if isinstance(map_or_id, str):
            request.map_id = map_or_id
        else:
            request.MergeFrom(costmap_pb2.GetSliceRequest(landmarks=map(write_landmark, map_or_id)))
        return read_slice(self._call(costmap_pb2_grpc.CostmapServiceStub(self._channel).GetSlice, request))
