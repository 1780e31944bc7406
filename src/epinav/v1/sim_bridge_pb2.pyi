from epinav.v1 import costmap_pb2 as _costmap_pb2
from epinav.v1 import feed_pb2 as _feed_pb2
from epinav.v1 import terrain_pb2 as _terrain_pb2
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

class FindGatesRequest(_message.Message):
    __slots__ = ("sim",)
    SIM_FIELD_NUMBER: _ClassVar[int]
    sim: str
    def __init__(self, sim: _Optional[str] = ...) -> None: ...

class FindGatesResponse(_message.Message):
    __slots__ = ("gates",)
    GATES_FIELD_NUMBER: _ClassVar[int]
    gates: _containers.RepeatedCompositeFieldContainer[_types_pb2.Gate]
    def __init__(self, gates: _Optional[_Iterable[_Union[_types_pb2.Gate, _Mapping]]] = ...) -> None: ...

class PublishRequest(_message.Message):
    __slots__ = ("source", "envs", "feeds")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    ENVS_FIELD_NUMBER: _ClassVar[int]
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    source: str
    envs: int
    feeds: _containers.RepeatedCompositeFieldContainer[_feed_pb2.Feed]
    def __init__(self, source: _Optional[str] = ..., envs: _Optional[int] = ..., feeds: _Optional[_Iterable[_Union[_feed_pb2.Feed, _Mapping]]] = ...) -> None: ...

class PublishResponse(_message.Message):
    __slots__ = ("demands",)
    DEMANDS_FIELD_NUMBER: _ClassVar[int]
    demands: _containers.RepeatedCompositeFieldContainer[Demand]
    def __init__(self, demands: _Optional[_Iterable[_Union[Demand, _Mapping]]] = ...) -> None: ...

class Demand(_message.Message):
    __slots__ = ("env", "pictures", "command", "command_stamp_s")
    ENV_FIELD_NUMBER: _ClassVar[int]
    PICTURES_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    COMMAND_STAMP_S_FIELD_NUMBER: _ClassVar[int]
    env: int
    pictures: bool
    command: _terrain_pb2.Velocity
    command_stamp_s: float
    def __init__(self, env: _Optional[int] = ..., pictures: bool = ..., command: _Optional[_Union[_terrain_pb2.Velocity, _Mapping]] = ..., command_stamp_s: _Optional[float] = ...) -> None: ...

class WatchRequest(_message.Message):
    __slots__ = ("source", "env", "pictures", "realtime", "command", "score")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    PICTURES_FIELD_NUMBER: _ClassVar[int]
    REALTIME_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    source: str
    env: int
    pictures: bool
    realtime: bool
    command: _terrain_pb2.Velocity
    score: WalkScore
    def __init__(self, source: _Optional[str] = ..., env: _Optional[int] = ..., pictures: bool = ..., realtime: bool = ..., command: _Optional[_Union[_terrain_pb2.Velocity, _Mapping]] = ..., score: _Optional[_Union[WalkScore, _Mapping]] = ...) -> None: ...

class WatchResponse(_message.Message):
    __slots__ = ("feed", "connected", "ended")
    FEED_FIELD_NUMBER: _ClassVar[int]
    CONNECTED_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    feed: _feed_pb2.Feed
    connected: bool
    ended: bool
    def __init__(self, feed: _Optional[_Union[_feed_pb2.Feed, _Mapping]] = ..., connected: bool = ..., ended: bool = ...) -> None: ...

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
    __slots__ = ("gates", "laps", "seed", "camera", "gps", "realtime", "faults", "vehicle", "gps_in_band", "sim")
    GATES_FIELD_NUMBER: _ClassVar[int]
    LAPS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    GPS_FIELD_NUMBER: _ClassVar[int]
    REALTIME_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    GPS_IN_BAND_FIELD_NUMBER: _ClassVar[int]
    SIM_FIELD_NUMBER: _ClassVar[int]
    gates: _containers.RepeatedCompositeFieldContainer[_types_pb2.Gate]
    laps: int
    seed: int
    camera: Camera
    gps: bool
    realtime: bool
    faults: _containers.RepeatedCompositeFieldContainer[Fault]
    vehicle: _types_pb2.Vehicle
    gps_in_band: bool
    sim: str
    def __init__(self, gates: _Optional[_Iterable[_Union[_types_pb2.Gate, _Mapping]]] = ..., laps: _Optional[int] = ..., seed: _Optional[int] = ..., camera: _Optional[_Union[Camera, _Mapping]] = ..., gps: bool = ..., realtime: bool = ..., faults: _Optional[_Iterable[_Union[Fault, _Mapping]]] = ..., vehicle: _Optional[_Union[_types_pb2.Vehicle, _Mapping]] = ..., gps_in_band: bool = ..., sim: _Optional[str] = ...) -> None: ...

class Camera(_message.Message):
    __slots__ = ("width_px", "height_px", "horizontal_fov_rad", "uptilt_rad", "pan_rad", "roll_rad", "offset_m")
    WIDTH_PX_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_PX_FIELD_NUMBER: _ClassVar[int]
    HORIZONTAL_FOV_RAD_FIELD_NUMBER: _ClassVar[int]
    UPTILT_RAD_FIELD_NUMBER: _ClassVar[int]
    PAN_RAD_FIELD_NUMBER: _ClassVar[int]
    ROLL_RAD_FIELD_NUMBER: _ClassVar[int]
    OFFSET_M_FIELD_NUMBER: _ClassVar[int]
    width_px: int
    height_px: int
    horizontal_fov_rad: float
    uptilt_rad: float
    pan_rad: float
    roll_rad: float
    offset_m: _types_pb2.Vec3
    def __init__(self, width_px: _Optional[int] = ..., height_px: _Optional[int] = ..., horizontal_fov_rad: _Optional[float] = ..., uptilt_rad: _Optional[float] = ..., pan_rad: _Optional[float] = ..., roll_rad: _Optional[float] = ..., offset_m: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ...) -> None: ...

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
    __slots__ = ("thrust_n", "body_rate_radps", "velocity_mps", "yaw_rate_radps")
    THRUST_N_FIELD_NUMBER: _ClassVar[int]
    BODY_RATE_RADPS_FIELD_NUMBER: _ClassVar[int]
    VELOCITY_MPS_FIELD_NUMBER: _ClassVar[int]
    YAW_RATE_RADPS_FIELD_NUMBER: _ClassVar[int]
    thrust_n: float
    body_rate_radps: _types_pb2.Vec3
    velocity_mps: _types_pb2.Vec3
    yaw_rate_radps: float
    def __init__(self, thrust_n: _Optional[float] = ..., body_rate_radps: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ..., velocity_mps: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ..., yaw_rate_radps: _Optional[float] = ...) -> None: ...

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
    __slots__ = ("position_m", "velocity_mps", "attitude", "in_band", "touching")
    POSITION_M_FIELD_NUMBER: _ClassVar[int]
    VELOCITY_MPS_FIELD_NUMBER: _ClassVar[int]
    ATTITUDE_FIELD_NUMBER: _ClassVar[int]
    IN_BAND_FIELD_NUMBER: _ClassVar[int]
    TOUCHING_FIELD_NUMBER: _ClassVar[int]
    position_m: _types_pb2.Vec3
    velocity_mps: _types_pb2.Vec3
    attitude: _types_pb2.Quaternion
    in_band: bool
    touching: bool
    def __init__(self, position_m: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ..., velocity_mps: _Optional[_Union[_types_pb2.Vec3, _Mapping]] = ..., attitude: _Optional[_Union[_types_pb2.Quaternion, _Mapping]] = ..., in_band: bool = ..., touching: bool = ...) -> None: ...

class WalkRequest(_message.Message):
    __slots__ = ("scenario", "start", "command", "score")
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    scenario: WalkScenario
    start: _terrain_pb2.LevelPose
    command: _terrain_pb2.Velocity
    score: WalkScore
    def __init__(self, scenario: _Optional[_Union[WalkScenario, _Mapping]] = ..., start: _Optional[_Union[_terrain_pb2.LevelPose, _Mapping]] = ..., command: _Optional[_Union[_terrain_pb2.Velocity, _Mapping]] = ..., score: _Optional[_Union[WalkScore, _Mapping]] = ...) -> None: ...

class WalkScenario(_message.Message):
    __slots__ = ("terrain", "elevation", "seed")
    TERRAIN_FIELD_NUMBER: _ClassVar[int]
    ELEVATION_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    terrain: str
    elevation: _costmap_pb2.Elevation
    seed: int
    def __init__(self, terrain: _Optional[str] = ..., elevation: _Optional[_Union[_costmap_pb2.Elevation, _Mapping]] = ..., seed: _Optional[int] = ...) -> None: ...

class WalkScore(_message.Message):
    __slots__ = ("to_goal_m", "walked_m", "uncertainty", "reached", "fell", "stuck")
    TO_GOAL_M_FIELD_NUMBER: _ClassVar[int]
    WALKED_M_FIELD_NUMBER: _ClassVar[int]
    UNCERTAINTY_FIELD_NUMBER: _ClassVar[int]
    REACHED_FIELD_NUMBER: _ClassVar[int]
    FELL_FIELD_NUMBER: _ClassVar[int]
    STUCK_FIELD_NUMBER: _ClassVar[int]
    to_goal_m: float
    walked_m: float
    uncertainty: float
    reached: bool
    fell: bool
    stuck: bool
    def __init__(self, to_goal_m: _Optional[float] = ..., walked_m: _Optional[float] = ..., uncertainty: _Optional[float] = ..., reached: bool = ..., fell: bool = ..., stuck: bool = ...) -> None: ...

class WalkResponse(_message.Message):
    __slots__ = ("elevation", "pose", "truth")
    ELEVATION_FIELD_NUMBER: _ClassVar[int]
    POSE_FIELD_NUMBER: _ClassVar[int]
    TRUTH_FIELD_NUMBER: _ClassVar[int]
    elevation: _costmap_pb2.Elevation
    pose: _terrain_pb2.LevelPose
    truth: WalkTruth
    def __init__(self, elevation: _Optional[_Union[_costmap_pb2.Elevation, _Mapping]] = ..., pose: _Optional[_Union[_terrain_pb2.LevelPose, _Mapping]] = ..., truth: _Optional[_Union[WalkTruth, _Mapping]] = ...) -> None: ...

class WalkTruth(_message.Message):
    __slots__ = ("stamp_s", "pose", "height_m", "fallen", "strides")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    POSE_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_M_FIELD_NUMBER: _ClassVar[int]
    FALLEN_FIELD_NUMBER: _ClassVar[int]
    STRIDES_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    pose: _terrain_pb2.LevelPose
    height_m: float
    fallen: bool
    strides: _containers.RepeatedCompositeFieldContainer[Stride]
    def __init__(self, stamp_s: _Optional[float] = ..., pose: _Optional[_Union[_terrain_pb2.LevelPose, _Mapping]] = ..., height_m: _Optional[float] = ..., fallen: bool = ..., strides: _Optional[_Iterable[_Union[Stride, _Mapping]]] = ...) -> None: ...

class Stride(_message.Message):
    __slots__ = ("pose", "command", "footholds_m", "body_x_m", "body_y_m")
    POSE_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    FOOTHOLDS_M_FIELD_NUMBER: _ClassVar[int]
    BODY_X_M_FIELD_NUMBER: _ClassVar[int]
    BODY_Y_M_FIELD_NUMBER: _ClassVar[int]
    pose: _terrain_pb2.LevelPose
    command: _terrain_pb2.Velocity
    footholds_m: _containers.RepeatedCompositeFieldContainer[_types_pb2.Vec3]
    body_x_m: float
    body_y_m: float
    def __init__(self, pose: _Optional[_Union[_terrain_pb2.LevelPose, _Mapping]] = ..., command: _Optional[_Union[_terrain_pb2.Velocity, _Mapping]] = ..., footholds_m: _Optional[_Iterable[_Union[_types_pb2.Vec3, _Mapping]]] = ..., body_x_m: _Optional[float] = ..., body_y_m: _Optional[float] = ...) -> None: ...
