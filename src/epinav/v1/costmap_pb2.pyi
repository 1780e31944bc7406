from epinav.v1 import terrain_pb2 as _terrain_pb2
from epinav.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PutMapRequest(_message.Message):
    __slots__ = ("landmarks",)
    LANDMARKS_FIELD_NUMBER: _ClassVar[int]
    landmarks: _containers.RepeatedCompositeFieldContainer[_types_pb2.Landmark]
    def __init__(self, landmarks: _Optional[_Iterable[_Union[_types_pb2.Landmark, _Mapping]]] = ...) -> None: ...

class PutMapResponse(_message.Message):
    __slots__ = ("map_id", "lifetime_s")
    MAP_ID_FIELD_NUMBER: _ClassVar[int]
    LIFETIME_S_FIELD_NUMBER: _ClassVar[int]
    map_id: str
    lifetime_s: float
    def __init__(self, map_id: _Optional[str] = ..., lifetime_s: _Optional[float] = ...) -> None: ...

class GetSliceRequest(_message.Message):
    __slots__ = ("map_id", "landmarks", "extent", "height_m")
    MAP_ID_FIELD_NUMBER: _ClassVar[int]
    LANDMARKS_FIELD_NUMBER: _ClassVar[int]
    EXTENT_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_M_FIELD_NUMBER: _ClassVar[int]
    map_id: str
    landmarks: _containers.RepeatedCompositeFieldContainer[_types_pb2.Landmark]
    extent: Extent
    height_m: float
    def __init__(self, map_id: _Optional[str] = ..., landmarks: _Optional[_Iterable[_Union[_types_pb2.Landmark, _Mapping]]] = ..., extent: _Optional[_Union[Extent, _Mapping]] = ..., height_m: _Optional[float] = ...) -> None: ...

class GetSliceResponse(_message.Message):
    __slots__ = ("extent", "position_sds_m", "model_hash", "timing")
    EXTENT_FIELD_NUMBER: _ClassVar[int]
    POSITION_SDS_M_FIELD_NUMBER: _ClassVar[int]
    MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    extent: Extent
    position_sds_m: bytes
    model_hash: str
    timing: _types_pb2.Timing
    def __init__(self, extent: _Optional[_Union[Extent, _Mapping]] = ..., position_sds_m: _Optional[bytes] = ..., model_hash: _Optional[str] = ..., timing: _Optional[_Union[_types_pb2.Timing, _Mapping]] = ...) -> None: ...

class Extent(_message.Message):
    __slots__ = ("origin_x_m", "origin_y_m", "resolution_m", "rows", "columns")
    ORIGIN_X_M_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_Y_M_FIELD_NUMBER: _ClassVar[int]
    RESOLUTION_M_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    origin_x_m: float
    origin_y_m: float
    resolution_m: float
    rows: int
    columns: int
    def __init__(self, origin_x_m: _Optional[float] = ..., origin_y_m: _Optional[float] = ..., resolution_m: _Optional[float] = ..., rows: _Optional[int] = ..., columns: _Optional[int] = ...) -> None: ...

class Elevation(_message.Message):
    __slots__ = ("extent", "heights_m")
    EXTENT_FIELD_NUMBER: _ClassVar[int]
    HEIGHTS_M_FIELD_NUMBER: _ClassVar[int]
    extent: Extent
    heights_m: bytes
    def __init__(self, extent: _Optional[_Union[Extent, _Mapping]] = ..., heights_m: _Optional[bytes] = ...) -> None: ...

class PutElevationRequest(_message.Message):
    __slots__ = ("elevation",)
    ELEVATION_FIELD_NUMBER: _ClassVar[int]
    elevation: Elevation
    def __init__(self, elevation: _Optional[_Union[Elevation, _Mapping]] = ...) -> None: ...

class PutElevationResponse(_message.Message):
    __slots__ = ("map_id", "lifetime_s")
    MAP_ID_FIELD_NUMBER: _ClassVar[int]
    LIFETIME_S_FIELD_NUMBER: _ClassVar[int]
    map_id: str
    lifetime_s: float
    def __init__(self, map_id: _Optional[str] = ..., lifetime_s: _Optional[float] = ...) -> None: ...

class PatchElevationRequest(_message.Message):
    __slots__ = ("map_id", "patch")
    MAP_ID_FIELD_NUMBER: _ClassVar[int]
    PATCH_FIELD_NUMBER: _ClassVar[int]
    map_id: str
    patch: Elevation
    def __init__(self, map_id: _Optional[str] = ..., patch: _Optional[_Union[Elevation, _Mapping]] = ...) -> None: ...

class PatchElevationResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetCostsRequest(_message.Message):
    __slots__ = ("map_id", "elevation", "settings", "layers", "foothold_model_hash")
    MAP_ID_FIELD_NUMBER: _ClassVar[int]
    ELEVATION_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    FOOTHOLD_MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    map_id: str
    elevation: Elevation
    settings: _terrain_pb2.CostSettings
    layers: _containers.RepeatedScalarFieldContainer[str]
    foothold_model_hash: str
    def __init__(self, map_id: _Optional[str] = ..., elevation: _Optional[_Union[Elevation, _Mapping]] = ..., settings: _Optional[_Union[_terrain_pb2.CostSettings, _Mapping]] = ..., layers: _Optional[_Iterable[str]] = ..., foothold_model_hash: _Optional[str] = ...) -> None: ...

class GetCostsResponse(_message.Message):
    __slots__ = ("extent", "layers", "cells_computed", "foothold_model_hash", "timing")
    class LayersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    EXTENT_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    CELLS_COMPUTED_FIELD_NUMBER: _ClassVar[int]
    FOOTHOLD_MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    extent: Extent
    layers: _containers.ScalarMap[str, bytes]
    cells_computed: int
    foothold_model_hash: str
    timing: _types_pb2.Timing
    def __init__(self, extent: _Optional[_Union[Extent, _Mapping]] = ..., layers: _Optional[_Mapping[str, bytes]] = ..., cells_computed: _Optional[int] = ..., foothold_model_hash: _Optional[str] = ..., timing: _Optional[_Union[_types_pb2.Timing, _Mapping]] = ...) -> None: ...

class GetOccupancyRequest(_message.Message):
    __slots__ = ("elevation", "settings", "window", "every_cell")
    ELEVATION_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    EVERY_CELL_FIELD_NUMBER: _ClassVar[int]
    elevation: Elevation
    settings: _terrain_pb2.CostSettings
    window: str
    every_cell: bool
    def __init__(self, elevation: _Optional[_Union[Elevation, _Mapping]] = ..., settings: _Optional[_Union[_terrain_pb2.CostSettings, _Mapping]] = ..., window: _Optional[str] = ..., every_cell: bool = ...) -> None: ...

class GetOccupancyResponse(_message.Message):
    __slots__ = ("occupancy", "speed_percent", "cells_computed", "foothold_model_hash", "timing")
    OCCUPANCY_FIELD_NUMBER: _ClassVar[int]
    SPEED_PERCENT_FIELD_NUMBER: _ClassVar[int]
    CELLS_COMPUTED_FIELD_NUMBER: _ClassVar[int]
    FOOTHOLD_MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    occupancy: bytes
    speed_percent: bytes
    cells_computed: int
    foothold_model_hash: str
    timing: _types_pb2.Timing
    def __init__(self, occupancy: _Optional[bytes] = ..., speed_percent: _Optional[bytes] = ..., cells_computed: _Optional[int] = ..., foothold_model_hash: _Optional[str] = ..., timing: _Optional[_Union[_types_pb2.Timing, _Mapping]] = ...) -> None: ...
