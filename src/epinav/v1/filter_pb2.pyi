from epinav.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Sensor(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SENSOR_UNSPECIFIED: _ClassVar[Sensor]
    SENSOR_CAMERA: _ClassVar[Sensor]
    SENSOR_GPS: _ClassVar[Sensor]

class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERDICT_UNSPECIFIED: _ClassVar[Verdict]
    VERDICT_FUSED: _ClassVar[Verdict]
    VERDICT_RECOVERED: _ClassVar[Verdict]
    VERDICT_OUTLIER: _ClassVar[Verdict]
    VERDICT_AMBIGUOUS: _ClassVar[Verdict]
    VERDICT_NO_LANDMARK: _ClassVar[Verdict]
    VERDICT_BAD_FRAME: _ClassVar[Verdict]
    VERDICT_FROZEN: _ClassVar[Verdict]
    VERDICT_REPEATED: _ClassVar[Verdict]
    VERDICT_TOO_LATE: _ClassVar[Verdict]
SENSOR_UNSPECIFIED: Sensor
SENSOR_CAMERA: Sensor
SENSOR_GPS: Sensor
VERDICT_UNSPECIFIED: Verdict
VERDICT_FUSED: Verdict
VERDICT_RECOVERED: Verdict
VERDICT_OUTLIER: Verdict
VERDICT_AMBIGUOUS: Verdict
VERDICT_NO_LANDMARK: Verdict
VERDICT_BAD_FRAME: Verdict
VERDICT_FROZEN: Verdict
VERDICT_REPEATED: Verdict
VERDICT_TOO_LATE: Verdict

class TrackRequest(_message.Message):
    __slots__ = ("opening", "batches")
    OPENING_FIELD_NUMBER: _ClassVar[int]
    BATCHES_FIELD_NUMBER: _ClassVar[int]
    opening: Opening
    batches: _containers.RepeatedCompositeFieldContainer[Batch]
    def __init__(self, opening: _Optional[_Union[Opening, _Mapping]] = ..., batches: _Optional[_Iterable[_Union[Batch, _Mapping]]] = ...) -> None: ...

class Opening(_message.Message):
    __slots__ = ("robot_id", "owner", "epoch", "start", "start_sequence", "landmarks", "vehicle", "noise_model", "model_hash")
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    START_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    LANDMARKS_FIELD_NUMBER: _ClassVar[int]
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    NOISE_MODEL_FIELD_NUMBER: _ClassVar[int]
    MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    robot_id: str
    owner: str
    epoch: int
    start: _types_pb2.Belief
    start_sequence: int
    landmarks: _containers.RepeatedCompositeFieldContainer[_types_pb2.Landmark]
    vehicle: _types_pb2.Vehicle
    noise_model: str
    model_hash: str
    def __init__(self, robot_id: _Optional[str] = ..., owner: _Optional[str] = ..., epoch: _Optional[int] = ..., start: _Optional[_Union[_types_pb2.Belief, _Mapping]] = ..., start_sequence: _Optional[int] = ..., landmarks: _Optional[_Iterable[_Union[_types_pb2.Landmark, _Mapping]]] = ..., vehicle: _Optional[_Union[_types_pb2.Vehicle, _Mapping]] = ..., noise_model: _Optional[str] = ..., model_hash: _Optional[str] = ...) -> None: ...

class Batch(_message.Message):
    __slots__ = ("sequence", "motions", "fixes", "sightings")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    MOTIONS_FIELD_NUMBER: _ClassVar[int]
    FIXES_FIELD_NUMBER: _ClassVar[int]
    SIGHTINGS_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    motions: _containers.RepeatedCompositeFieldContainer[_types_pb2.Motion]
    fixes: _containers.RepeatedCompositeFieldContainer[_types_pb2.Fix]
    sightings: _containers.RepeatedCompositeFieldContainer[_types_pb2.Sighting]
    def __init__(self, sequence: _Optional[int] = ..., motions: _Optional[_Iterable[_Union[_types_pb2.Motion, _Mapping]]] = ..., fixes: _Optional[_Iterable[_Union[_types_pb2.Fix, _Mapping]]] = ..., sightings: _Optional[_Iterable[_Union[_types_pb2.Sighting, _Mapping]]] = ...) -> None: ...

class TrackResponse(_message.Message):
    __slots__ = ("belief", "outcomes", "degraded", "landmarks", "sequence", "checkpointed_sequence", "epoch", "timing")
    BELIEF_FIELD_NUMBER: _ClassVar[int]
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    DEGRADED_FIELD_NUMBER: _ClassVar[int]
    LANDMARKS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINTED_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    belief: _types_pb2.Belief
    outcomes: _containers.RepeatedCompositeFieldContainer[Outcome]
    degraded: str
    landmarks: _containers.RepeatedCompositeFieldContainer[_types_pb2.Landmark]
    sequence: int
    checkpointed_sequence: int
    epoch: int
    timing: _types_pb2.Timing
    def __init__(self, belief: _Optional[_Union[_types_pb2.Belief, _Mapping]] = ..., outcomes: _Optional[_Iterable[_Union[Outcome, _Mapping]]] = ..., degraded: _Optional[str] = ..., landmarks: _Optional[_Iterable[_Union[_types_pb2.Landmark, _Mapping]]] = ..., sequence: _Optional[int] = ..., checkpointed_sequence: _Optional[int] = ..., epoch: _Optional[int] = ..., timing: _Optional[_Union[_types_pb2.Timing, _Mapping]] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("sensor", "stamp_s", "sequence", "verdict", "nis", "landmark")
    SENSOR_FIELD_NUMBER: _ClassVar[int]
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    NIS_FIELD_NUMBER: _ClassVar[int]
    LANDMARK_FIELD_NUMBER: _ClassVar[int]
    sensor: Sensor
    stamp_s: float
    sequence: int
    verdict: Verdict
    nis: float
    landmark: int
    def __init__(self, sensor: _Optional[_Union[Sensor, str]] = ..., stamp_s: _Optional[float] = ..., sequence: _Optional[int] = ..., verdict: _Optional[_Union[Verdict, str]] = ..., nis: _Optional[float] = ..., landmark: _Optional[int] = ...) -> None: ...
