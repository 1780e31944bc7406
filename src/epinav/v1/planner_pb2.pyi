from epinav.v1 import costmap_pb2 as _costmap_pb2
from epinav.v1 import reactive_pb2 as _reactive_pb2
from epinav.v1 import terrain_pb2 as _terrain_pb2
from epinav.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Method(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    METHOD_UNSPECIFIED: _ClassVar[Method]
    METHOD_BELIEF: _ClassVar[Method]
    METHOD_DIRECT: _ClassVar[Method]

class PlanStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PLAN_STATUS_UNSPECIFIED: _ClassVar[PlanStatus]
    PLAN_STATUS_OK: _ClassVar[PlanStatus]
    PLAN_STATUS_DEADLINE: _ClassVar[PlanStatus]
    PLAN_STATUS_TIGHT: _ClassVar[PlanStatus]
    PLAN_STATUS_INFEASIBLE: _ClassVar[PlanStatus]
METHOD_UNSPECIFIED: Method
METHOD_BELIEF: Method
METHOD_DIRECT: Method
PLAN_STATUS_UNSPECIFIED: PlanStatus
PLAN_STATUS_OK: PlanStatus
PLAN_STATUS_DEADLINE: PlanStatus
PLAN_STATUS_TIGHT: PlanStatus
PLAN_STATUS_INFEASIBLE: PlanStatus

class PlanRequest(_message.Message):
    __slots__ = ("belief", "goals", "landmarks", "frames", "floor_m", "vehicle", "sensing", "method", "start_delay_s", "previous", "budget_s", "now_s", "model_hash", "caution_s", "bounds", "keep_out")
    BELIEF_FIELD_NUMBER: _ClassVar[int]
    GOALS_FIELD_NUMBER: _ClassVar[int]
    LANDMARKS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    FLOOR_M_FIELD_NUMBER: _ClassVar[int]
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    SENSING_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    START_DELAY_S_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    BUDGET_S_FIELD_NUMBER: _ClassVar[int]
    NOW_S_FIELD_NUMBER: _ClassVar[int]
    MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    CAUTION_S_FIELD_NUMBER: _ClassVar[int]
    BOUNDS_FIELD_NUMBER: _ClassVar[int]
    KEEP_OUT_FIELD_NUMBER: _ClassVar[int]
    belief: _types_pb2.Belief
    goals: _containers.RepeatedCompositeFieldContainer[Goal]
    landmarks: _containers.RepeatedCompositeFieldContainer[_types_pb2.Landmark]
    frames: _containers.RepeatedCompositeFieldContainer[_types_pb2.Gate]
    floor_m: float
    vehicle: _types_pb2.Vehicle
    sensing: Sensing
    method: Method
    start_delay_s: float
    previous: Trajectory
    budget_s: float
    now_s: float
    model_hash: str
    caution_s: float
    bounds: Box
    keep_out: _containers.RepeatedCompositeFieldContainer[Box]
    def __init__(self, belief: _Optional[_Union[_types_pb2.Belief, _Mapping]] = ..., goals: _Optional[_Iterable[_Union[Goal, _Mapping]]] = ..., landmarks: _Optional[_Iterable[_Union[_types_pb2.Landmark, _Mapping]]] = ..., frames: _Optional[_Iterable[_Union[_types_pb2.Gate, _Mapping]]] = ..., floor_m: _Optional[float] = ..., vehicle: _Optional[_Union[_types_pb2.Vehicle, _Mapping]] = ..., sensing: _Optional[_Union[Sensing, _Mapping]] = ..., method: _Optional[_Union[Method, str]] = ..., start_delay_s: _Optional[float] = ..., previous: _Optional[_Union[Trajectory, _Mapping]] = ..., budget_s: _Optional[float] = ..., now_s: _Optional[float] = ..., model_hash: _Optional[str] = ..., caution_s: _Optional[float] = ..., bounds: _Optional[_Union[Box, _Mapping]] = ..., keep_out: _Optional[_Iterable[_Union[Box, _Mapping]]] = ...) -> None: ...

class Box(_message.Message):
    __slots__ = ("lower_m", "upper_m", "yaw_rad")
    LOWER_M_FIELD_NUMBER: _ClassVar[int]
    UPPER_M_FIELD_NUMBER: _ClassVar[int]
    YAW_RAD_FIELD_NUMBER: _ClassVar[int]
    lower_m: _types_pb2.Vec3
    upper_m: _types_pb2.Vec3
    yaw_rad: float
    def __init__(self, lower_m: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ..., upper_m: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ..., yaw_rad: _Optional[float] = ...) -> None: ...

class Goal(_message.Message):
    __slots__ = ("position_m", "yaw_rad", "opening", "stop", "no_fix")
    POSITION_M_FIELD_NUMBER: _ClassVar[int]
    YAW_RAD_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    NO_FIX_FIELD_NUMBER: _ClassVar[int]
    position_m: _types_pb2.Vec3
    yaw_rad: float
    opening: Window
    stop: bool
    no_fix: Band
    def __init__(self, position_m: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ..., yaw_rad: _Optional[float] = ..., opening: _Optional[_Union[Window, _Mapping]] = ..., stop: bool = ..., no_fix: _Optional[_Union[Band, _Mapping]] = ...) -> None: ...

class Window(_message.Message):
    __slots__ = ("width_m", "height_m")
    WIDTH_M_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_M_FIELD_NUMBER: _ClassVar[int]
    width_m: float
    height_m: float
    def __init__(self, width_m: _Optional[float] = ..., height_m: _Optional[float] = ...) -> None: ...

class Band(_message.Message):
    __slots__ = ("near_m", "far_m")
    NEAR_M_FIELD_NUMBER: _ClassVar[int]
    FAR_M_FIELD_NUMBER: _ClassVar[int]
    near_m: float
    far_m: float
    def __init__(self, near_m: _Optional[float] = ..., far_m: _Optional[float] = ...) -> None: ...

class Sensing(_message.Message):
    __slots__ = ("camera_hz", "fix_hz", "fix_position_sd_m", "fix_attitude_sd_rad", "height_hz", "height_sd_m")
    CAMERA_HZ_FIELD_NUMBER: _ClassVar[int]
    FIX_HZ_FIELD_NUMBER: _ClassVar[int]
    FIX_POSITION_SD_M_FIELD_NUMBER: _ClassVar[int]
    FIX_ATTITUDE_SD_RAD_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_HZ_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_SD_M_FIELD_NUMBER: _ClassVar[int]
    camera_hz: float
    fix_hz: float
    fix_position_sd_m: float
    fix_attitude_sd_rad: float
    height_hz: float
    height_sd_m: float
    def __init__(self, camera_hz: _Optional[float] = ..., fix_hz: _Optional[float] = ..., fix_position_sd_m: _Optional[float] = ..., fix_attitude_sd_rad: _Optional[float] = ..., height_hz: _Optional[float] = ..., height_sd_m: _Optional[float] = ...) -> None: ...

class PlanResponse(_message.Message):
    __slots__ = ("status", "detail", "trajectory", "valid_from_s", "valid_until_s", "belief_stamp_s", "model_hash", "goal_stamps_s", "goal_covariances_m2", "timing", "heeds_boxes")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    TRAJECTORY_FIELD_NUMBER: _ClassVar[int]
    VALID_FROM_S_FIELD_NUMBER: _ClassVar[int]
    VALID_UNTIL_S_FIELD_NUMBER: _ClassVar[int]
    BELIEF_STAMP_S_FIELD_NUMBER: _ClassVar[int]
    MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    GOAL_STAMPS_S_FIELD_NUMBER: _ClassVar[int]
    GOAL_COVARIANCES_M2_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    HEEDS_BOXES_FIELD_NUMBER: _ClassVar[int]
    status: PlanStatus
    detail: str
    trajectory: Trajectory
    valid_from_s: float
    valid_until_s: float
    belief_stamp_s: float
    model_hash: str
    goal_stamps_s: _containers.RepeatedScalarFieldContainer[float]
    goal_covariances_m2: _containers.RepeatedScalarFieldContainer[float]
    timing: _types_pb2.Timing
    heeds_boxes: bool
    def __init__(self, status: _Optional[_Union[PlanStatus, str]] = ..., detail: _Optional[str] = ..., trajectory: _Optional[_Union[Trajectory, _Mapping]] = ..., valid_from_s: _Optional[float] = ..., valid_until_s: _Optional[float] = ..., belief_stamp_s: _Optional[float] = ..., model_hash: _Optional[str] = ..., goal_stamps_s: _Optional[_Iterable[float]] = ..., goal_covariances_m2: _Optional[_Iterable[float]] = ..., timing: _Optional[_Union[_types_pb2.Timing, _Mapping]] = ..., heeds_boxes: bool = ...) -> None: ...

class Trajectory(_message.Message):
    __slots__ = ("stamps_s", "positions_m", "velocities_mps", "accelerations_mps2", "attitudes", "thrusts_mps2", "body_rates_radps")
    STAMPS_S_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_M_FIELD_NUMBER: _ClassVar[int]
    VELOCITIES_MPS_FIELD_NUMBER: _ClassVar[int]
    ACCELERATIONS_MPS2_FIELD_NUMBER: _ClassVar[int]
    ATTITUDES_FIELD_NUMBER: _ClassVar[int]
    THRUSTS_MPS2_FIELD_NUMBER: _ClassVar[int]
    BODY_RATES_RADPS_FIELD_NUMBER: _ClassVar[int]
    stamps_s: _containers.RepeatedScalarFieldContainer[float]
    positions_m: Vec3Series
    velocities_mps: Vec3Series
    accelerations_mps2: Vec3Series
    attitudes: QuaternionSeries
    thrusts_mps2: _containers.RepeatedScalarFieldContainer[float]
    body_rates_radps: Vec3Series
    def __init__(self, stamps_s: _Optional[_Iterable[float]] = ..., positions_m: _Optional[_Union[Vec3Series, _Mapping]] = ..., velocities_mps: _Optional[_Union[Vec3Series, _Mapping]] = ..., accelerations_mps2: _Optional[_Union[Vec3Series, _Mapping]] = ..., attitudes: _Optional[_Union[QuaternionSeries, _Mapping]] = ..., thrusts_mps2: _Optional[_Iterable[float]] = ..., body_rates_radps: _Optional[_Union[Vec3Series, _Mapping]] = ...) -> None: ...

class Vec3Series(_message.Message):
    __slots__ = ("x", "y", "z")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    z: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., z: _Optional[_Iterable[float]] = ...) -> None: ...

class QuaternionSeries(_message.Message):
    __slots__ = ("w", "x", "y", "z")
    W_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    w: _containers.RepeatedScalarFieldContainer[float]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    z: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, w: _Optional[_Iterable[float]] = ..., x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., z: _Optional[_Iterable[float]] = ...) -> None: ...

class Journey(_message.Message):
    __slots__ = ("extent", "cost", "goal_x_m", "goal_y_m", "robot")
    EXTENT_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    GOAL_X_M_FIELD_NUMBER: _ClassVar[int]
    GOAL_Y_M_FIELD_NUMBER: _ClassVar[int]
    ROBOT_FIELD_NUMBER: _ClassVar[int]
    extent: _costmap_pb2.Extent
    cost: bytes
    goal_x_m: float
    goal_y_m: float
    robot: _terrain_pb2.LeggedRobot
    def __init__(self, extent: _Optional[_Union[_costmap_pb2.Extent, _Mapping]] = ..., cost: _Optional[bytes] = ..., goal_x_m: _Optional[float] = ..., goal_y_m: _Optional[float] = ..., robot: _Optional[_Union[_terrain_pb2.LeggedRobot, _Mapping]] = ...) -> None: ...

class PlanStepsRequest(_message.Message):
    __slots__ = ("journey", "journey_id", "pose", "previous", "seed")
    JOURNEY_FIELD_NUMBER: _ClassVar[int]
    JOURNEY_ID_FIELD_NUMBER: _ClassVar[int]
    POSE_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    journey: Journey
    journey_id: str
    pose: _terrain_pb2.LevelPose
    previous: _containers.RepeatedScalarFieldContainer[float]
    seed: int
    def __init__(self, journey: _Optional[_Union[Journey, _Mapping]] = ..., journey_id: _Optional[str] = ..., pose: _Optional[_Union[_terrain_pb2.LevelPose, _Mapping]] = ..., previous: _Optional[_Iterable[float]] = ..., seed: _Optional[int] = ...) -> None: ...

class PlanStepsResponse(_message.Message):
    __slots__ = ("journey_id", "commands", "poses", "cost_to_go_s", "timing")
    JOURNEY_ID_FIELD_NUMBER: _ClassVar[int]
    COMMANDS_FIELD_NUMBER: _ClassVar[int]
    POSES_FIELD_NUMBER: _ClassVar[int]
    COST_TO_GO_S_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    journey_id: str
    commands: _containers.RepeatedScalarFieldContainer[float]
    poses: _containers.RepeatedScalarFieldContainer[float]
    cost_to_go_s: float
    timing: _types_pb2.Timing
    def __init__(self, journey_id: _Optional[str] = ..., commands: _Optional[_Iterable[float]] = ..., poses: _Optional[_Iterable[float]] = ..., cost_to_go_s: _Optional[float] = ..., timing: _Optional[_Union[_types_pb2.Timing, _Mapping]] = ...) -> None: ...

class SteerRequest(_message.Message):
    __slots__ = ("latents", "memory", "rule")
    LATENTS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    latents: _reactive_pb2.LatentSamples
    memory: _reactive_pb2.SteeringMemory
    rule: _reactive_pb2.Rule
    def __init__(self, latents: _Optional[_Union[_reactive_pb2.LatentSamples, _Mapping]] = ..., memory: _Optional[_Union[_reactive_pb2.SteeringMemory, _Mapping]] = ..., rule: _Optional[_Union[_reactive_pb2.Rule, str]] = ...) -> None: ...

class SteerResponse(_message.Message):
    __slots__ = ("command", "mode", "predictive", "doubt", "memory", "timing")
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    PREDICTIVE_FIELD_NUMBER: _ClassVar[int]
    DOUBT_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    command: _reactive_pb2.Twist
    mode: _reactive_pb2.SteeringMode
    predictive: _reactive_pb2.Predictive
    doubt: float
    memory: _reactive_pb2.SteeringMemory
    timing: _types_pb2.Timing
    def __init__(self, command: _Optional[_Union[_reactive_pb2.Twist, _Mapping]] = ..., mode: _Optional[_Union[_reactive_pb2.SteeringMode, str]] = ..., predictive: _Optional[_Union[_reactive_pb2.Predictive, _Mapping]] = ..., doubt: _Optional[float] = ..., memory: _Optional[_Union[_reactive_pb2.SteeringMemory, _Mapping]] = ..., timing: _Optional[_Union[_types_pb2.Timing, _Mapping]] = ...) -> None: ...
