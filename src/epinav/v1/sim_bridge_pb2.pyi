from epinav.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FaultKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FAULT_KIND_UNSPECIFIED: _ClassVar[FaultKind]
    FAULT_KIND_BLACK: _ClassVar[FaultKind]
    FAULT_KIND_GLARE: _ClassVar[FaultKind]
    FAULT_KIND_FOG: _ClassVar[FaultKind]
    FAULT_KIND_FROZEN: _ClassVar[FaultKind]
    FAULT_KIND_IMU_DROPOUT: _ClassVar[FaultKind]
    FAULT_KIND_GPS_JUMP: _ClassVar[FaultKind]
    FAULT_KIND_SHOVE: _ClassVar[FaultKind]
FAULT_KIND_UNSPECIFIED: FaultKind
FAULT_KIND_BLACK: FaultKind
FAULT_KIND_GLARE: FaultKind
FAULT_KIND_FOG: FaultKind
FAULT_KIND_FROZEN: FaultKind
FAULT_KIND_IMU_DROPOUT: FaultKind
FAULT_KIND_GPS_JUMP: FaultKind
FAULT_KIND_SHOVE: FaultKind

class FlyRequest(_message.Message):
    __slots__ = ("scenario", "command", "score")
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    scenario: Scenario
    command: Command
    score: Score
    def __init__(self, scenario: _Optional[_Union[Scenario, _Mapping]] = ..., command: _Optional[_Union[Command, _Mapping]] = ..., score: _Optional[_Union[Score, _Mapping]] = ...) -> None: ...

class Scenario(_message.Message):
    __slots__ = ("gates", "laps", "seed", "camera", "gps", "realtime", "faults", "vehicle")
    GATES_FIELD_NUMBER: _ClassVar[int]
    LAPS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    GPS_FIELD_NUMBER: _ClassVar[int]
    REALTIME_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    gates: _containers.RepeatedCompositeFieldContainer[_types_pb2.Gate]
    laps: int
    seed: int
    camera: Camera
    gps: bool
    realtime: bool
    faults: _containers.RepeatedCompositeFieldContainer[Fault]
    vehicle: _types_pb2.Vehicle
    def __init__(self, gates: _Optional[_Iterable[_Union[_types_pb2.Gate, _Mapping]]] = ..., laps: _Optional[int] = ..., seed: _Optional[int] = ..., camera: _Optional[_Union[Camera, _Mapping]] = ..., gps: bool = ..., realtime: bool = ..., faults: _Optional[_Iterable[_Union[Fault, _Mapping]]] = ..., vehicle: _Optional[_Union[_types_pb2.Vehicle, _Mapping]] = ...) -> None: ...

class Camera(_message.Message):
    __slots__ = ("width_px", "height_px", "horizontal_fov_rad", "uptilt_rad")
    WIDTH_PX_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_PX_FIELD_NUMBER: _ClassVar[int]
    HORIZONTAL_FOV_RAD_FIELD_NUMBER: _ClassVar[int]
    UPTILT_RAD_FIELD_NUMBER: _ClassVar[int]
    width_px: int
    height_px: int
    horizontal_fov_rad: float
    uptilt_rad: float
    def __init__(self, width_px: _Optional[int] = ..., height_px: _Optional[int] = ..., horizontal_fov_rad: _Optional[float] = ..., uptilt_rad: _Optional[float] = ...) -> None: ...

class Fault(_message.Message):
    __slots__ = ("kind", "start_s", "duration_s")
    KIND_FIELD_NUMBER: _ClassVar[int]
    START_S_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    kind: FaultKind
    start_s: float
    duration_s: float
    def __init__(self, kind: _Optional[_Union[FaultKind, str]] = ..., start_s: _Optional[float] = ..., duration_s: _Optional[float] = ...) -> None: ...

class Command(_message.Message):
    __slots__ = ("thrust_n", "body_rate_radps")
    THRUST_N_FIELD_NUMBER: _ClassVar[int]
    BODY_RATE_RADPS_FIELD_NUMBER: _ClassVar[int]
    thrust_n: float
    body_rate_radps: _types_pb2.Vec3
    def __init__(self, thrust_n: _Optional[float] = ..., body_rate_radps: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ...) -> None: ...

class Score(_message.Message):
    __slots__ = ("gates_passed", "gates_missed", "gates_total", "collisions", "error_m", "sd_m", "nees")
    GATES_PASSED_FIELD_NUMBER: _ClassVar[int]
    GATES_MISSED_FIELD_NUMBER: _ClassVar[int]
    GATES_TOTAL_FIELD_NUMBER: _ClassVar[int]
    COLLISIONS_FIELD_NUMBER: _ClassVar[int]
    ERROR_M_FIELD_NUMBER: _ClassVar[int]
    SD_M_FIELD_NUMBER: _ClassVar[int]
    NEES_FIELD_NUMBER: _ClassVar[int]
    gates_passed: int
    gates_missed: int
    gates_total: int
    collisions: int
    error_m: float
    sd_m: float
    nees: float
    def __init__(self, gates_passed: _Optional[int] = ..., gates_missed: _Optional[int] = ..., gates_total: _Optional[int] = ..., collisions: _Optional[int] = ..., error_m: _Optional[float] = ..., sd_m: _Optional[float] = ..., nees: _Optional[float] = ...) -> None: ...

class FlyResponse(_message.Message):
    __slots__ = ("stamp_s", "motions", "fixes", "frames", "truth")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    MOTIONS_FIELD_NUMBER: _ClassVar[int]
    FIXES_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    TRUTH_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    motions: _containers.RepeatedCompositeFieldContainer[_types_pb2.Motion]
    fixes: _containers.RepeatedCompositeFieldContainer[_types_pb2.Fix]
    frames: _containers.RepeatedCompositeFieldContainer[_types_pb2.Frame]
    truth: Truth
    def __init__(self, stamp_s: _Optional[float] = ..., motions: _Optional[_Iterable[_Union[_types_pb2.Motion, _Mapping]]] = ..., fixes: _Optional[_Iterable[_Union[_types_pb2.Fix, _Mapping]]] = ..., frames: _Optional[_Iterable[_Union[_types_pb2.Frame, _Mapping]]] = ..., truth: _Optional[_Union[Truth, _Mapping]] = ...) -> None: ...

class Truth(_message.Message):
    __slots__ = ("position_m", "velocity_mps", "attitude", "in_band")
    POSITION_M_FIELD_NUMBER: _ClassVar[int]
    VELOCITY_MPS_FIELD_NUMBER: _ClassVar[int]
    ATTITUDE_FIELD_NUMBER: _ClassVar[int]
    IN_BAND_FIELD_NUMBER: _ClassVar[int]
    position_m: _types_pb2.Vec3
    velocity_mps: _types_pb2.Vec3
    attitude: _types_pb2.Quaternion
    in_band: bool
    def __init__(self, position_m: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ..., velocity_mps: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ..., attitude: _Optional[_Union[_types_pb2.Quaternion, _Mapping]] = ..., in_band: bool = ...) -> None: ...
