"""The costmap service's client."""

import secrets
from collections.abc import Sequence
from functools import cached_property

from epinav.client.base import Client
from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid
from epinav.core.legged import CostSettings, Layers
from epinav.core.occupancy import Occupancy
from epinav.core.track import Landmark
from epinav.rpc import grids
from epinav.rpc.legged import write_settings
from epinav.rpc.values import write_landmark
from epinav.v1 import costmap_pb2, costmap_pb2_grpc


class CostmapClient(Client):
    service = "costmap"

    def put_map(self, landmarks: Sequence[Landmark]) -> str:
        """Store a map on the server, and return its id."""
        request = costmap_pb2.PutMapRequest(landmarks=map(write_landmark, landmarks))
        return str(self._call(self._stub.PutMap, request).map_id)

    def slice(self, map_or_id: Sequence[Landmark] | str, extent: Extent, height_m: float | None = None) -> Grid:
        """How wrong one frame's position would be [m], in each cell. NaN where no landmark is within range."""
        request = costmap_pb2.GetSliceRequest(extent=grids.write_extent(extent), height_m=height_m)
        if isinstance(map_or_id, str):
            request.map_id = map_or_id
        else:
            request.MergeFrom(costmap_pb2.GetSliceRequest(landmarks=map(write_landmark, map_or_id)))
        return grids.read_slice(self._call(self._stub.GetSlice, request))

    def put_elevation(self, elevation: Grid) -> str:
        """Store an elevation map on the server, and return its id."""
        request = costmap_pb2.PutElevationRequest(elevation=grids.write_elevation(elevation))
        return str(self._call(self._stub.PutElevation, request).map_id)

    def patch_elevation(self, map_id: str, patch: Grid) -> None:
        """Replace the heights under a patch whose cells line up with the map's."""
        request = costmap_pb2.PatchElevationRequest(map_id=map_id, patch=grids.write_elevation(patch))
        self._call(self._stub.PatchElevation, request)

    def costs(
        self, map_or_id: Grid | str, settings: CostSettings, names: Sequence[str] = ("cost",), model_hash: str = ""
    ) -> tuple[Extent, dict[str, Array]]:
        """Some of the arrays of `Layers`, in one call. With `model_hash`, a server with another model refuses."""
        where = {"map_id": map_or_id} if isinstance(map_or_id, str) else {"elevation": grids.write_elevation(map_or_id)}
        request = costmap_pb2.GetCostsRequest(
            settings=write_settings(settings), layers=names, foothold_model_hash=model_hash, **where
        )
        response = self._call(self._stub.GetCosts, request)
        extent, commands = grids.read_extent(response.extent), len(settings.commands)
        return extent, {
            name: grids.read_layer(name, cells, extent, commands) for name, cells in response.layers.items()
        }

    def layers(self, elevation: Grid, settings: CostSettings, model_hash: str = "") -> Layers:
        """All of them. Those of a large map fill up to four messages, and each takes a call."""
        arrays: dict[str, Array] = {}
        for names in grids.in_messages(grids.LAYER_NAMES, elevation.extent, len(settings.commands)):
            arrays.update(self.costs(elevation, settings, names, model_hash)[1])
        return Layers(elevation.extent, **arrays)

    def occupancy(self, elevation: Grid, settings: CostSettings, every_cell: bool = False) -> Occupancy:
        """Nav2's costs for one command. Called with a moving window, the server redoes only what has changed."""
        request = costmap_pb2.GetOccupancyRequest(
            elevation=grids.write_elevation(elevation),
            settings=write_settings(settings),
            window=self._window,
            every_cell=every_cell,
        )
        return grids.read_occupancy(self._call(self._stub.GetOccupancy, request), elevation.extent)

    @cached_property
    def _window(self) -> str:
        return secrets.token_hex(16)

    @cached_property
    def _stub(self) -> costmap_pb2_grpc.CostmapServiceStub:
        return costmap_pb2_grpc.CostmapServiceStub(self._channel)
