"""Maps in; slices of the uncertainty field, and costs of terrain, out."""

from collections.abc import Sequence
from typing import Any

import grpc
import numpy as np
from prometheus_client import CollectorRegistry, Counter

from epinav.core.checks import require_few, require_finite
from epinav.core.elevation import check_elevation
from epinav.core.errors import InputError
from epinav.core.grid import Extent, Grid
from epinav.core.legged import CostSettings, Layers
from epinav.core.track import MAX_LANDMARKS, Landmark, check_landmarks
from epinav.models.field_slice import position_sd_slice
from epinav.models.runtime import device_of
from epinav.rpc.grids import (
    checked_layer_names,
    read_elevation,
    read_extent,
    write_layers,
    write_occupancy,
    write_slice,
)
from epinav.rpc.legged import read_settings
from epinav.rpc.values import read_landmark, required
from epinav.terrain import ensemble
from epinav.terrain.costmap import Costmap
from epinav.terrain.model import FootholdModel
from epinav.terrain.moving_costmap import MovingCostmap
from epinav.v1 import costmap_pb2, costmap_pb2_grpc, types_pb2

from ..common.recent import Recent
from ..common.service import Deadline, ModelService
from ..common.settings import Settings
from ..common.store import open_store
from .maps import ELEVATION_LIFETIME_S, MAP_LIFETIME_S, Maps

_KEPT_COSTMAPS, _KEPT_COST_BYTES, _KEPT_WINDOW_BYTES = 64, 256 << 20, 64 << 20


class CostmapService(ModelService):
    descriptor = costmap_pb2.DESCRIPTOR.services_by_name["CostmapService"]
    add_to_server = costmap_pb2_grpc.add_CostmapServiceServicer_to_server
    can_use_cuda = True

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        super().__init__(settings, registry)
        self.footholds = FootholdModel(settings.foothold_model)
        self._maps = Maps(open_store(settings.redis_url, registry))
        self._costmaps = Recent[Costmap](_KEPT_COSTMAPS, _KEPT_COST_BYTES)
        self._windows = Recent[MovingCostmap](_KEPT_COSTMAPS, _KEPT_WINDOW_BYTES)
        self._cells = Counter("epinav_cost_cells", "Cells of terrain whose costs were worked out", registry=registry)

    @property
    def device(self) -> str:
        return device_of(ensemble.session())

    def info(self) -> dict[str, Any]:
        return super().info() | {"foothold_model_hash": self.footholds.hash}

    def warm_up(self) -> None:
        self.model.field.covariance(self.model.field.centre[None])
        floor = Grid(Extent((0, 0), 0.05, 50, 50), np.zeros((50, 50)))
        Costmap(floor, model=self.footholds)

    def PutMap(self, request: costmap_pb2.PutMapRequest, context: grpc.ServicerContext) -> costmap_pb2.PutMapResponse:
        with self.workers.turn(self.deadline(context).remaining_s()):
            map_id = self._maps.put_landmarks(_read_landmarks(request.landmarks))
        return costmap_pb2.PutMapResponse(map_id=map_id, lifetime_s=MAP_LIFETIME_S)

    def GetSlice(
        self, request: costmap_pb2.GetSliceRequest, context: grpc.ServicerContext
    ) -> costmap_pb2.GetSliceResponse:
        deadline, extent = self.deadline(context), read_extent(required(request, "extent"))
        extent.check()
        require_finite("height_m", request.height_m, ())
        if bool(request.map_id) == bool(request.landmarks):
            raise InputError("set either map_id or landmarks")
        height_m = request.height_m if request.HasField("height_m") else None
        with self.workers.turn(deadline.remaining_s()) as timing:
            landmarks = _read_landmarks(request.landmarks or self._maps.landmarks(request.map_id))
            response = write_slice(position_sd_slice(self.model, landmarks, extent, height_m, deadline.check))
        response.MergeFrom(costmap_pb2.GetSliceResponse(model_hash=self.model.hash, timing=vars(timing)))
        return response

    def PutElevation(
        self, request: costmap_pb2.PutElevationRequest, context: grpc.ServicerContext
    ) -> costmap_pb2.PutElevationResponse:
        with self.workers.turn(self.deadline(context).remaining_s()):
            map_id = self._maps.put_elevation(read_elevation(required(request, "elevation")))
        return costmap_pb2.PutElevationResponse(map_id=map_id, lifetime_s=ELEVATION_LIFETIME_S)

    def PatchElevation(
        self, request: costmap_pb2.PatchElevationRequest, context: grpc.ServicerContext
    ) -> costmap_pb2.PatchElevationResponse:
        with self.workers.turn(self.deadline(context).remaining_s()):
            self._maps.patch_elevation(request.map_id, read_elevation(required(request, "patch")))
        return costmap_pb2.PatchElevationResponse()

    def GetCosts(
        self, request: costmap_pb2.GetCostsRequest, context: grpc.ServicerContext
    ) -> costmap_pb2.GetCostsResponse:
        deadline, settings = self.deadline(context), read_settings(required(request, "settings"))
        if request.foothold_model_hash:
            self.footholds.require_hash(request.foothold_model_hash)
        if bool(request.map_id) == request.HasField("elevation"):
            raise InputError("set either map_id or elevation")
        with self.workers.turn(deadline.remaining_s()) as timing:
            elevation = self._maps.elevation(request.map_id) if request.map_id else read_elevation(request.elevation)
            names = checked_layer_names(request.layers or ["cost"], elevation.extent, len(settings.commands))
            layers, cells = self._layers(request.map_id, elevation, settings, deadline)
            response = write_layers(layers, names)
        self._cells.inc(cells)
        response.cells_computed, response.foothold_model_hash = cells, self.footholds.hash
        response.timing.MergeFrom(types_pb2.Timing(**vars(timing)))
        return response

    def GetOccupancy(
        self, request: costmap_pb2.GetOccupancyRequest, context: grpc.ServicerContext
    ) -> costmap_pb2.GetOccupancyResponse:
        settings = read_settings(required(request, "settings"))
        key = request.window[:64], settings, request.every_cell
        with self.workers.turn(self.deadline(context).remaining_s()) as timing:
            elevation = read_elevation(required(request, "elevation"))
            window = self._windows.get(key) or MovingCostmap(settings, self.footholds, request.every_cell)
            response = write_occupancy(window.update(elevation))
            self._windows.put(key, window, window.kept_bytes)
            response.cells_computed, response.foothold_model_hash = window.cells_computed, self.footholds.hash
        self._cells.inc(response.cells_computed)
        response.timing.MergeFrom(types_pb2.Timing(**vars(timing)))
        return response

    def _layers(self, map_id: str, elevation: Grid, settings: CostSettings, deadline: Deadline) -> tuple[Layers, int]:
        """A kept costmap is patched with the whole map, so it is right whichever replica took the patches."""
        key = map_id, elevation.extent, settings
        if (kept := self._costmaps.get(key)) is not None:
            check_elevation(elevation)  # a patch may be all unknown, and a map may not
            return kept.layers, kept.patch(elevation)
        made = Costmap(elevation, settings, self.footholds, lambda _: deadline.check())
        self._costmaps.put(key, made, made.kept_bytes)
        return made.layers, elevation.values.size


def _read_landmarks(messages: Sequence[types_pb2.Landmark]) -> list[Landmark]:
    require_few("landmarks", messages, MAX_LANDMARKS)
    if not messages:
        raise InputError("landmarks is empty")
    landmarks = list(map(read_landmark, messages))
    check_landmarks("landmarks", landmarks)
    return landmarks
