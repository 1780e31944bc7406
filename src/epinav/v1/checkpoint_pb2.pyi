from epinav.v1 import costmap_pb2 as _costmap_pb2
from epinav.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Checkpoint(_message.Message):
    __slots__ = ("format_version", "owner", "epoch", "lease_until_s", "sequence", "setup_hash", "state")
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    LEASE_UNTIL_S_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SETUP_HASH_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    owner: str
    epoch: int
    lease_until_s: float
    sequence: int
    setup_hash: str
    state: SettledState
    def __init__(self, format_version: _Optional[int] = ..., owner: _Optional[str] = ..., epoch: _Optional[int] = ..., lease_until_s: _Optional[float] = ..., sequence: _Optional[int] = ..., setup_hash: _Optional[str] = ..., state: _Optional[_Union[SettledState, _Mapping]] = ...) -> None: ...

class SettledState(_message.Message):
    __slots__ = ("stamp_s", "order", "mean", "covariance", "extras", "bias_landmark", "bias_pose", "fused_s", "digest", "dispute", "motion", "trail")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    COVARIANCE_FIELD_NUMBER: _ClassVar[int]
    EXTRAS_FIELD_NUMBER: _ClassVar[int]
    BIAS_LANDMARK_FIELD_NUMBER: _ClassVar[int]
    BIAS_POSE_FIELD_NUMBER: _ClassVar[int]
    FUSED_S_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    DISPUTE_FIELD_NUMBER: _ClassVar[int]
    MOTION_FIELD_NUMBER: _ClassVar[int]
    TRAIL_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    order: int
    mean: _containers.RepeatedScalarFieldContainer[float]
    covariance: _containers.RepeatedScalarFieldContainer[float]
    extras: _containers.RepeatedScalarFieldContainer[float]
    bias_landmark: int
    bias_pose: _containers.RepeatedScalarFieldContainer[float]
    fused_s: float
    digest: int
    dispute: Dispute
    motion: _types_pb2.Motion
    trail: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, stamp_s: _Optional[float] = ..., order: _Optional[int] = ..., mean: _Optional[_Iterable[float]] = ..., covariance: _Optional[_Iterable[float]] = ..., extras: _Optional[_Iterable[float]] = ..., bias_landmark: _Optional[int] = ..., bias_pose: _Optional[_Iterable[float]] = ..., fused_s: _Optional[float] = ..., digest: _Optional[int] = ..., dispute: _Optional[_Union[Dispute, _Mapping]] = ..., motion: _Optional[_Union[_types_pb2.Motion, _Mapping]] = ..., trail: _Optional[_Iterable[float]] = ...) -> None: ...

class Dispute(_message.Message):
    __slots__ = ("since_s", "rejections", "offset_m")
    SINCE_S_FIELD_NUMBER: _ClassVar[int]
    REJECTIONS_FIELD_NUMBER: _ClassVar[int]
    OFFSET_M_FIELD_NUMBER: _ClassVar[int]
    since_s: float
    rejections: int
    offset_m: _types_pb2.Vec3
    def __init__(self, since_s: _Optional[float] = ..., rejections: _Optional[int] = ..., offset_m: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ...) -> None: ...

class StoredMap(_message.Message):
    __slots__ = ("format_version", "landmarks")
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    LANDMARKS_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    landmarks: _containers.RepeatedCompositeFieldContainer[_types_pb2.Landmark]
    def __init__(self, format_version: _Optional[int] = ..., landmarks: _Optional[_Iterable[_Union[_types_pb2.Landmark, _Mapping]]] = ...) -> None: ...

class StoredElevation(_message.Message):
    __slots__ = ("format_version", "elevation")
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    ELEVATION_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    elevation: _costmap_pb2.Elevation
    def __init__(self, format_version: _Optional[int] = ..., elevation: _Optional[_Union[_costmap_pb2.Elevation, _Mapping]] = ...) -> None: ...
