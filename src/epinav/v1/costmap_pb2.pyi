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
