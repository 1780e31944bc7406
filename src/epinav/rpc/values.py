"""Vectors, beliefs, landmarks and vehicles. Readers check what is present; `check` methods judge the values."""

from enum import Enum
from typing import Any, Generic, TypeVar

import numpy as np

from epinav.core.belief import Belief
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.track import Gate, Landmark
from epinav.core.vehicle import ImuNoise, Vehicle
from epinav.v1 import types_pb2

Member = TypeVar("Member", bound=Enum)


class EnumCodec(Generic[Member]):
    """Pairs the members of an enum with the wire's, by name."""

    def __init__(self, kind: type[Member], wire: Any) -> None:
        prefix = wire.Name(0).removesuffix("UNSPECIFIED")
        self.write: dict[Member, Any] = {member: wire.Value(prefix + member.name) for member in kind}
        self._members = {number: member for member, number in self.write.items()}
        self._choices = ", ".join(prefix + member.name for member in kind)

    def read(self, number: int, name: str) -> Member:
        if number not in self._members:
            raise InputError(f"{name} must be one of {self._choices}")
        return self._members[number]


def required(message: Any, field: str, parent: str = "") -> Any:
    if not message.HasField(field):
        raise InputError(f"{parent}{'.' * bool(parent)}{field} is required")
    return getattr(message, field)


def set_fields(message: Any) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields()}


def write_vector(values: Array, name: str = "a vector") -> dict[str, float]:
    x, y, z = _listed(values, (3,), name)
    return {"x": x, "y": y, "z": z}


def read_vector(message: types_pb2.Vec3) -> Array:
    return np.array((message.x, message.y, message.z))


def write_quaternion(values_wxyz: Array, name: str = "a quaternion") -> dict[str, float]:
    w, x, y, z = _listed(values_wxyz, (4,), name)
    return {"w": w, "x": x, "y": y, "z": z}


def read_quaternion(message: types_pb2.Quaternion) -> Array:
    return np.array((message.w, message.x, message.y, message.z))


def read_doubles(values: Any) -> Array:
    return np.array(values, dtype=float)


def write_belief(belief: Belief) -> types_pb2.Belief:
    return types_pb2.Belief(
        stamp_s=belief.stamp_s,
        position_m=write_vector(belief.position_m, "belief.position_m"),
        velocity_mps=write_vector(belief.velocity_mps, "belief.velocity_mps"),
        attitude=write_quaternion(belief.quaternion_wxyz, "belief.quaternion_wxyz"),
        covariance=_listed(belief.covariance, (9, 9), "belief.covariance"),
        accel_bias_mps2=write_vector(belief.accel_bias_mps2, "belief.accel_bias_mps2"),
        gyro_bias_radps=write_vector(belief.gyro_bias_radps, "belief.gyro_bias_radps"),
    )


def read_belief(message: types_pb2.Belief, name: str = "belief") -> Belief:
    covariance = read_doubles(message.covariance)
    if len(covariance) not in (9, 81):
        raise InputError(f"{name}.covariance must hold 81 values, or the 9 of the diagonal; got {len(covariance)}")
    return Belief(
        message.stamp_s,
        read_vector(required(message, "position_m", name)),
        read_vector(message.velocity_mps),
        read_quaternion(required(message, "attitude", name)),
        covariance.reshape(9, 9) if len(covariance) == 81 else np.diag(covariance),
        read_vector(message.accel_bias_mps2),
        read_vector(message.gyro_bias_radps),
    )


def write_landmark(landmark: Landmark) -> dict[str, Any]:
    """Fields, not a message: protobuf builds a parent from them in one call, with no copy."""
    fields = {"position_m": write_vector(landmark.position_m, "landmark.position_m"), "yaw_rad": landmark.yaw_rad}
    if landmark.position_sd_m or landmark.yaw_sd_rad:
        fields |= {"position_sd_m": landmark.position_sd_m, "yaw_sd_rad": landmark.yaw_sd_rad}
    return fields


def read_landmark(message: types_pb2.Landmark) -> Landmark:
    position_m = read_vector(required(message, "position_m", "landmark"))
    return Landmark(position_m, message.yaw_rad, position_sd_m=message.position_sd_m, yaw_sd_rad=message.yaw_sd_rad)


def write_gate(gate: Gate) -> dict[str, Any]:
    return {"landmark": write_landmark(gate), "width_m": gate.width_m, "height_m": gate.height_m}


def read_gate(message: types_pb2.Gate) -> Gate:
    at = message.landmark
    place, sds = read_vector(required(at, "position_m", "landmark")), (at.position_sd_m, at.yaw_sd_rad)
    return Gate(place, at.yaw_rad, message.width_m, message.height_m, position_sd_m=sds[0], yaw_sd_rad=sds[1])


def write_vehicle(vehicle: Vehicle) -> types_pb2.Vehicle:
    rates = write_vector(np.array(vehicle.max_body_rate_radps), "vehicle.max_body_rate_radps")
    fields: dict[str, Any] = vars(vehicle) | {"max_body_rate_radps": rates, "imu": vars(vehicle.imu)}
    return types_pb2.Vehicle(**fields)


def read_vehicle(message: types_pb2.Vehicle) -> Vehicle:
    fields: dict[str, Any] = set_fields(message) | {"imu": ImuNoise(**set_fields(message.imu))}
    if "max_body_rate_radps" in fields:
        fields["max_body_rate_radps"] = tuple(read_vector(message.max_body_rate_radps).tolist())
    return Vehicle(**fields)


def _listed(values: Array, shape: tuple[int, ...], name: str) -> list[float]:
    array = np.asarray(values)
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, got {array.shape}")
    return list(array.ravel().tolist())
