from epinav.v1 import terrain_pb2 as _terrain_pb2
from epinav.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Feed(_message.Message):
    __slots__ = ("env", "states", "picture", "dropped_states", "dropped_pictures")
    ENV_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    DROPPED_STATES_FIELD_NUMBER: _ClassVar[int]
    DROPPED_PICTURES_FIELD_NUMBER: _ClassVar[int]
    env: int
    states: _containers.RepeatedCompositeFieldContainer[RobotState]
    picture: Picture
    dropped_states: int
    dropped_pictures: int
    def __init__(self, env: _Optional[int] = ..., states: _Optional[_Iterable[_Union[RobotState, _Mapping]]] = ..., picture: _Optional[_Union[Picture, _Mapping]] = ..., dropped_states: _Optional[int] = ..., dropped_pictures: _Optional[int] = ...) -> None: ...

class RobotState(_message.Message):
    __slots__ = ("stamp_s", "episode", "after_fall", "position_m", "attitude", "hits_m", "feet_m", "foot_forces_n", "command", "motions", "fixes")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FALL_FIELD_NUMBER: _ClassVar[int]
    POSITION_M_FIELD_NUMBER: _ClassVar[int]
    ATTITUDE_FIELD_NUMBER: _ClassVar[int]
    HITS_M_FIELD_NUMBER: _ClassVar[int]
    FEET_M_FIELD_NUMBER: _ClassVar[int]
    FOOT_FORCES_N_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    MOTIONS_FIELD_NUMBER: _ClassVar[int]
    FIXES_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    episode: int
    after_fall: bool
    position_m: _types_pb2.Vec3
    attitude: _types_pb2.Quaternion
    hits_m: bytes
    feet_m: _containers.RepeatedCompositeFieldContainer[_types_pb2.Vec3]
    foot_forces_n: _containers.RepeatedScalarFieldContainer[float]
    command: _terrain_pb2.Velocity
    motions: _containers.RepeatedCompositeFieldContainer[_types_pb2.Motion]
    fixes: _containers.RepeatedCompositeFieldContainer[_types_pb2.Fix]
    def __init__(self, stamp_s: _Optional[float] = ..., episode: _Optional[int] = ..., after_fall: bool = ..., position_m: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ..., attitude: _Optional[_Union[_types_pb2.Quaternion, _Mapping]] = ..., hits_m: _Optional[bytes] = ..., feet_m: _Optional[_Iterable[_Union[_types_pb2.Vec3, _Mapping]]] = ..., foot_forces_n: _Optional[_Iterable[float]] = ..., command: _Optional[_Union[_terrain_pb2.Velocity, _Mapping]] = ..., motions: _Optional[_Iterable[_Union[_types_pb2.Motion, _Mapping]]] = ..., fixes: _Optional[_Iterable[_Union[_types_pb2.Fix, _Mapping]]] = ...) -> None: ...

class Picture(_message.Message):
    __slots__ = ("stamp_s", "sequence", "width_px", "height_px", "colour", "depth_m", "intrinsics")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_PX_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_PX_FIELD_NUMBER: _ClassVar[int]
    COLOUR_FIELD_NUMBER: _ClassVar[int]
    DEPTH_M_FIELD_NUMBER: _ClassVar[int]
    INTRINSICS_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    sequence: int
    width_px: int
    height_px: int
    colour: bytes
    depth_m: bytes
    intrinsics: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, stamp_s: _Optional[float] = ..., sequence: _Optional[int] = ..., width_px: _Optional[int] = ..., height_px: _Optional[int] = ..., colour: _Optional[bytes] = ..., depth_m: _Optional[bytes] = ..., intrinsics: _Optional[_Iterable[float]] = ...) -> None: ...
