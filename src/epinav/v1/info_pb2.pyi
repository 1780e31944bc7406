from epinav.v1 import sim_bridge_pb2 as _sim_bridge_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GetInfoRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetInfoResponse(_message.Message):
    __slots__ = ("service", "version", "model_hash", "pose_axes", "foothold_model_hash", "reactive_model_hash", "camera", "channels")
    SERVICE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    POSE_AXES_FIELD_NUMBER: _ClassVar[int]
    FOOTHOLD_MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    REACTIVE_MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    service: str
    version: str
    model_hash: str
    pose_axes: _containers.RepeatedScalarFieldContainer[str]
    foothold_model_hash: str
    reactive_model_hash: str
    camera: _sim_bridge_pb2.Camera
    channels: int
    def __init__(self, service: _Optional[str] = ..., version: _Optional[str] = ..., model_hash: _Optional[str] = ..., pose_axes: _Optional[_Iterable[str]] = ..., foothold_model_hash: _Optional[str] = ..., reactive_model_hash: _Optional[str] = ..., camera: _Optional[_Union[_sim_bridge_pb2.Camera, _Mapping]] = ..., channels: _Optional[int] = ...) -> None: ...
