"""Maps in, slices of the uncertainty field out."""

import hashlib
from collections.abc import Sequence

import grpc
from prometheus_client import CollectorRegistry

from epinav.core.checks import require_few, require_finite
from epinav.core.errors import EpinavError, InputError, NotFoundError, UnavailableError
from epinav.core.track import MAX_LANDMARKS, Landmark, check_landmarks
from epinav.models.field_slice import position_sd_slice
from epinav.rpc.grids import read_extent, write_slice
from epinav.rpc.values import read_landmark, required, write_landmark
from epinav.v1 import checkpoint_pb2, costmap_pb2, costmap_pb2_grpc, types_pb2

from ..common.service import ModelService
from ..common.settings import Settings
from ..common.store import open_store

FORMAT_VERSION = 1
MAP_LIFETIME_S = 24 * 3600


class CostmapService(ModelService):
    descriptor = costmap_pb2.DESCRIPTOR.services_by_name["CostmapService"]
    add_to_server = costmap_pb2_grpc.add_CostmapServiceServicer_to_server

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        super().__init__(settings, registry)
        self._store = open_store(settings.redis_url, registry)

    def warm_up(self) -> None:
        self.model.field.covariance(self.model.field.centre[None])

    def PutMap(self, request: costmap_pb2.PutMapRequest, context: grpc.ServicerContext) -> costmap_pb2.PutMapResponse:
        with self.workers.turn(self.deadline(context).remaining_s()):
            landmarks = map(write_landmark, _read_landmarks(request.landmarks))
            stored = checkpoint_pb2.StoredMap(format_version=FORMAT_VERSION, landmarks=landmarks).SerializeToString()
            map_id = hashlib.sha256(stored).hexdigest()[:32]
            self._store.change(f"epinav:map:{map_id}", lambda _: stored, MAP_LIFETIME_S)
        return costmap_pb2.PutMapResponse(map_id=map_id, lifetime_s=MAP_LIFETIME_S)

    def GetSlice(
        self, request: costmap_pb2.GetSliceRequest, context: grpc.ServicerContext
    ) -> costmap_pb2.GetSliceResponse:
        def check_deadline() -> None:
            if deadline.has_passed():
                raise UnavailableError("the deadline passed: allow longer, or ask for fewer cells")

        deadline, extent = self.deadline(context), read_extent(required(request, "extent"))
        extent.check()
        require_finite("height_m", request.height_m, ())
        if bool(request.map_id) == bool(request.landmarks):
            raise InputError("set either map_id or landmarks")
        height_m = request.height_m if request.HasField("height_m") else None
        with self.workers.turn(deadline.remaining_s()) as timing:
            landmarks = _read_landmarks(request.landmarks or self._stored(request.map_id))
            response = write_slice(position_sd_slice(self.model, landmarks, extent, height_m, check_deadline))
        response.MergeFrom(costmap_pb2.GetSliceResponse(model_hash=self.model.hash, timing=vars(timing)))
        return response

    def _stored(self, map_id: str) -> Sequence[types_pb2.Landmark]:
        def renew(stored: bytes | None) -> bytes:
            if stored is None:
                raise NotFoundError(f"map_id {map_id[:64]!r} is unknown or has expired: put the map again")
            return stored

        stored = checkpoint_pb2.StoredMap.FromString(
            self._store.change(f"epinav:map:{map_id[:64]}", renew, MAP_LIFETIME_S)
        )
        if stored.format_version != FORMAT_VERSION:
            raise EpinavError(f"the map has format version {stored.format_version}; this epinav reads {FORMAT_VERSION}")
        return stored.landmarks


def _read_landmarks(messages: Sequence[types_pb2.Landmark]) -> list[Landmark]:
    require_few("landmarks", messages, MAX_LANDMARKS)
    if not messages:
        raise InputError("landmarks is empty")
    landmarks = list(map(read_landmark, messages))
    check_landmarks("landmarks", landmarks)
    return landmarks
