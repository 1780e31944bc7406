from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CostKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COST_KIND_UNSPECIFIED: _ClassVar[CostKind]
    COST_KIND_EPISTEMIC: _ClassVar[CostKind]
    COST_KIND_ROUGHNESS: _ClassVar[CostKind]
    COST_KIND_OBSTACLE: _ClassVar[CostKind]
COST_KIND_UNSPECIFIED: CostKind
COST_KIND_EPISTEMIC: CostKind
COST_KIND_ROUGHNESS: CostKind
COST_KIND_OBSTACLE: CostKind

class LevelPose(_message.Message):
    __slots__ = ("x_m", "y_m", "yaw_rad")
    X_M_FIELD_NUMBER: _ClassVar[int]
    Y_M_FIELD_NUMBER: _ClassVar[int]
    YAW_RAD_FIELD_NUMBER: _ClassVar[int]
    x_m: float
    y_m: float
    yaw_rad: float
    def __init__(self, x_m: _Optional[float] = ..., y_m: _Optional[float] = ..., yaw_rad: _Optional[float] = ...) -> None: ...

class Velocity(_message.Message):
    __slots__ = ("forward_mps", "left_mps", "yaw_rate_radps")
    FORWARD_MPS_FIELD_NUMBER: _ClassVar[int]
    LEFT_MPS_FIELD_NUMBER: _ClassVar[int]
    YAW_RATE_RADPS_FIELD_NUMBER: _ClassVar[int]
    forward_mps: float
    left_mps: float
    yaw_rate_radps: float
    def __init__(self, forward_mps: _Optional[float] = ..., left_mps: _Optional[float] = ..., yaw_rate_radps: _Optional[float] = ...) -> None: ...

class LeggedRobot(_message.Message):
    __slots__ = ("length_m", "width_m", "max_step_m", "max_slope_rad", "max_speed_mps", "max_yaw_rate_radps")
    LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    WIDTH_M_FIELD_NUMBER: _ClassVar[int]
    MAX_STEP_M_FIELD_NUMBER: _ClassVar[int]
    MAX_SLOPE_RAD_FIELD_NUMBER: _ClassVar[int]
    MAX_SPEED_MPS_FIELD_NUMBER: _ClassVar[int]
    MAX_YAW_RATE_RADPS_FIELD_NUMBER: _ClassVar[int]
    length_m: float
    width_m: float
    max_step_m: float
    max_slope_rad: float
    max_speed_mps: float
    max_yaw_rate_radps: float
    def __init__(self, length_m: _Optional[float] = ..., width_m: _Optional[float] = ..., max_step_m: _Optional[float] = ..., max_slope_rad: _Optional[float] = ..., max_speed_mps: _Optional[float] = ..., max_yaw_rate_radps: _Optional[float] = ...) -> None: ...

class CostSettings(_message.Message):
    __slots__ = ("commands", "kind", "weight", "robot", "quick")
    COMMANDS_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    ROBOT_FIELD_NUMBER: _ClassVar[int]
    QUICK_FIELD_NUMBER: _ClassVar[int]
    commands: _containers.RepeatedCompositeFieldContainer[Velocity]
    kind: CostKind
    weight: float
    robot: LeggedRobot
    quick: bool
    def __init__(self, commands: _Optional[_Iterable[_Union[Velocity, _Mapping]]] = ..., kind: _Optional[_Union[CostKind, str]] = ..., weight: _Optional[float] = ..., robot: _Optional[_Union[LeggedRobot, _Mapping]] = ..., quick: bool = ...) -> None: ...
