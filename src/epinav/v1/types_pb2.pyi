from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class MotionSource(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MOTION_SOURCE_UNSPECIFIED: _ClassVar[MotionSource]
    MOTION_SOURCE_IMU: _ClassVar[MotionSource]
    MOTION_SOURCE_COMMAND: _ClassVar[MotionSource]

class FrameQuality(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FRAME_QUALITY_UNSPECIFIED: _ClassVar[FrameQuality]
    FRAME_QUALITY_USABLE: _ClassVar[FrameQuality]
    FRAME_QUALITY_DARK: _ClassVar[FrameQuality]
    FRAME_QUALITY_GLARE: _ClassVar[FrameQuality]
    FRAME_QUALITY_FLAT: _ClassVar[FrameQuality]
    FRAME_QUALITY_FOGGED: _ClassVar[FrameQuality]
MOTION_SOURCE_UNSPECIFIED: MotionSource
MOTION_SOURCE_IMU: MotionSource
MOTION_SOURCE_COMMAND: MotionSource
FRAME_QUALITY_UNSPECIFIED: FrameQuality
FRAME_QUALITY_USABLE: FrameQuality
FRAME_QUALITY_DARK: FrameQuality
FRAME_QUALITY_GLARE: FrameQuality
FRAME_QUALITY_FLAT: FrameQuality
FRAME_QUALITY_FOGGED: FrameQuality

class Vec3(_message.Message):
    __slots__ = ("x", "y", "z")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    z: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., z: _Optional[float] = ...) -> None: ...

class Quaternion(_message.Message):
    __slots__ = ("w", "x", "y", "z")
    W_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    w: float
    x: float
    y: float
    z: float
    def __init__(self, w: _Optional[float] = ..., x: _Optional[float] = ..., y: _Optional[float] = ..., z: _Optional[float] = ...) -> None: ...

class Belief(_message.Message):
    __slots__ = ("stamp_s", "position_m", "velocity_mps", "attitude", "covariance", "accel_bias_mps2", "gyro_bias_radps")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    POSITION_M_FIELD_NUMBER: _ClassVar[int]
    VELOCITY_MPS_FIELD_NUMBER: _ClassVar[int]
    ATTITUDE_FIELD_NUMBER: _ClassVar[int]
    COVARIANCE_FIELD_NUMBER: _ClassVar[int]
    ACCEL_BIAS_MPS2_FIELD_NUMBER: _ClassVar[int]
    GYRO_BIAS_RADPS_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    position_m: Vec3
    velocity_mps: Vec3
    attitude: Quaternion
    covariance: _containers.RepeatedScalarFieldContainer[float]
    accel_bias_mps2: Vec3
    gyro_bias_radps: Vec3
    def __init__(self, stamp_s: _Optional[float] = ..., position_m: _Optional[_Union[Vec3, _Mapping]] = ..., velocity_mps: _Optional[_Union[Vec3, _Mapping]] = ..., attitude: _Optional[_Union[Quaternion, _Mapping]] = ..., covariance: _Optional[_Iterable[float]] = ..., accel_bias_mps2: _Optional[_Union[Vec3, _Mapping]] = ..., gyro_bias_radps: _Optional[_Union[Vec3, _Mapping]] = ...) -> None: ...

class Landmark(_message.Message):
    __slots__ = ("position_m", "yaw_rad", "position_sd_m", "yaw_sd_rad")
    POSITION_M_FIELD_NUMBER: _ClassVar[int]
    YAW_RAD_FIELD_NUMBER: _ClassVar[int]
    POSITION_SD_M_FIELD_NUMBER: _ClassVar[int]
    YAW_SD_RAD_FIELD_NUMBER: _ClassVar[int]
    position_m: Vec3
    yaw_rad: float
    position_sd_m: float
    yaw_sd_rad: float
    def __init__(self, position_m: _Optional[_Union[Vec3, _Mapping]] = ..., yaw_rad: _Optional[float] = ..., position_sd_m: _Optional[float] = ..., yaw_sd_rad: _Optional[float] = ...) -> None: ...

class Gate(_message.Message):
    __slots__ = ("landmark", "width_m", "height_m")
    LANDMARK_FIELD_NUMBER: _ClassVar[int]
    WIDTH_M_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_M_FIELD_NUMBER: _ClassVar[int]
    landmark: Landmark
    width_m: float
    height_m: float
    def __init__(self, landmark: _Optional[_Union[Landmark, _Mapping]] = ..., width_m: _Optional[float] = ..., height_m: _Optional[float] = ...) -> None: ...

class Vehicle(_message.Message):
    __slots__ = ("mass_kg", "max_thrust_n", "max_body_rate_radps", "drag_per_s", "lag_s", "radius_m", "max_speed_mps", "max_tilt_rad", "imu")
    MASS_KG_FIELD_NUMBER: _ClassVar[int]
    MAX_THRUST_N_FIELD_NUMBER: _ClassVar[int]
    MAX_BODY_RATE_RADPS_FIELD_NUMBER: _ClassVar[int]
    DRAG_PER_S_FIELD_NUMBER: _ClassVar[int]
    LAG_S_FIELD_NUMBER: _ClassVar[int]
    RADIUS_M_FIELD_NUMBER: _ClassVar[int]
    MAX_SPEED_MPS_FIELD_NUMBER: _ClassVar[int]
    MAX_TILT_RAD_FIELD_NUMBER: _ClassVar[int]
    IMU_FIELD_NUMBER: _ClassVar[int]
    mass_kg: float
    max_thrust_n: float
    max_body_rate_radps: Vec3
    drag_per_s: float
    lag_s: float
    radius_m: float
    max_speed_mps: float
    max_tilt_rad: float
    imu: ImuNoise
    def __init__(self, mass_kg: _Optional[float] = ..., max_thrust_n: _Optional[float] = ..., max_body_rate_radps: _Optional[_Union[Vec3, _Mapping]] = ..., drag_per_s: _Optional[float] = ..., lag_s: _Optional[float] = ..., radius_m: _Optional[float] = ..., max_speed_mps: _Optional[float] = ..., max_tilt_rad: _Optional[float] = ..., imu: _Optional[_Union[ImuNoise, _Mapping]] = ...) -> None: ...

class ImuNoise(_message.Message):
    __slots__ = ("accel_mps2_per_root_hz", "gyro_radps_per_root_hz", "accel_bias_mps2", "gyro_bias_radps")
    ACCEL_MPS2_PER_ROOT_HZ_FIELD_NUMBER: _ClassVar[int]
    GYRO_RADPS_PER_ROOT_HZ_FIELD_NUMBER: _ClassVar[int]
    ACCEL_BIAS_MPS2_FIELD_NUMBER: _ClassVar[int]
    GYRO_BIAS_RADPS_FIELD_NUMBER: _ClassVar[int]
    accel_mps2_per_root_hz: float
    gyro_radps_per_root_hz: float
    accel_bias_mps2: float
    gyro_bias_radps: float
    def __init__(self, accel_mps2_per_root_hz: _Optional[float] = ..., gyro_radps_per_root_hz: _Optional[float] = ..., accel_bias_mps2: _Optional[float] = ..., gyro_bias_radps: _Optional[float] = ...) -> None: ...

class Motion(_message.Message):
    __slots__ = ("stamp_s", "sequence", "specific_force_mps2", "body_rate_radps", "source")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SPECIFIC_FORCE_MPS2_FIELD_NUMBER: _ClassVar[int]
    BODY_RATE_RADPS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    sequence: int
    specific_force_mps2: Vec3
    body_rate_radps: Vec3
    source: MotionSource
    def __init__(self, stamp_s: _Optional[float] = ..., sequence: _Optional[int] = ..., specific_force_mps2: _Optional[_Union[Vec3, _Mapping]] = ..., body_rate_radps: _Optional[_Union[Vec3, _Mapping]] = ..., source: _Optional[_Union[MotionSource, str]] = ...) -> None: ...

class Fix(_message.Message):
    __slots__ = ("stamp_s", "sequence", "position_m", "attitude", "position_sd_m", "attitude_sd_rad")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    POSITION_M_FIELD_NUMBER: _ClassVar[int]
    ATTITUDE_FIELD_NUMBER: _ClassVar[int]
    POSITION_SD_M_FIELD_NUMBER: _ClassVar[int]
    ATTITUDE_SD_RAD_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    sequence: int
    position_m: Vec3
    attitude: Quaternion
    position_sd_m: float
    attitude_sd_rad: float
    def __init__(self, stamp_s: _Optional[float] = ..., sequence: _Optional[int] = ..., position_m: _Optional[_Union[Vec3, _Mapping]] = ..., attitude: _Optional[_Union[Quaternion, _Mapping]] = ..., position_sd_m: _Optional[float] = ..., attitude_sd_rad: _Optional[float] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("stamp_s", "sequence", "width_px", "height_px", "channels", "pixels")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_PX_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_PX_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    PIXELS_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    sequence: int
    width_px: int
    height_px: int
    channels: int
    pixels: bytes
    def __init__(self, stamp_s: _Optional[float] = ..., sequence: _Optional[int] = ..., width_px: _Optional[int] = ..., height_px: _Optional[int] = ..., channels: _Optional[int] = ..., pixels: _Optional[bytes] = ...) -> None: ...

class Sighting(_message.Message):
    __slots__ = ("stamp_s", "sequence", "pose", "learned_sd", "quality", "digest", "model_hash")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    POSE_FIELD_NUMBER: _ClassVar[int]
    LEARNED_SD_FIELD_NUMBER: _ClassVar[int]
    QUALITY_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    sequence: int
    pose: _containers.RepeatedScalarFieldContainer[float]
    learned_sd: _containers.RepeatedScalarFieldContainer[float]
    quality: FrameQuality
    digest: int
    model_hash: str
    def __init__(self, stamp_s: _Optional[float] = ..., sequence: _Optional[int] = ..., pose: _Optional[_Iterable[float]] = ..., learned_sd: _Optional[_Iterable[float]] = ..., quality: _Optional[_Union[FrameQuality, str]] = ..., digest: _Optional[int] = ..., model_hash: _Optional[str] = ...) -> None: ...

class Timing(_message.Message):
    __slots__ = ("queue_s", "compute_s")
    QUEUE_S_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_S_FIELD_NUMBER: _ClassVar[int]
    queue_s: float
    compute_s: float
    def __init__(self, queue_s: _Optional[float] = ..., compute_s: _Optional[float] = ...) -> None: ...
