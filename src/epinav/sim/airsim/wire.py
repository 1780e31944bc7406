"""AirSim's structs. Most servers send each as a map, and Colosseum from 2.3 as an array in the order below."""

from dataclasses import dataclass
from typing import Any

from epinav.core.errors import EpinavError
from epinav.core.geometry import Array
from epinav.core.ned import flip_quaternion, flip_vector

Struct = dict[str, Any]

_FIELDS = {
    "Vector3": "x_val y_val z_val",
    "Quaternion": "w_val x_val y_val z_val",
    "Pose": "position:Vector3 orientation:Quaternion",
    "Kinematics": "position:Vector3 orientation:Quaternion linear_velocity:Vector3 angular_velocity:Vector3 "
    "linear_acceleration:Vector3 angular_acceleration:Vector3",
    "YawMode": "is_rate yaw_or_rate",
    "ImageRequest": "camera_name image_type pixels_as_float compress",
    "ImageResponse": "image_data_uint8 image_data_float camera_position:Vector3 camera_name "
    "camera_orientation:Quaternion time_stamp message pixels_as_float compress width height image_type",
    "CollisionInfo": "has_collided penetration_depth time_stamp normal:Vector3 impact_point:Vector3 position:Vector3 "
    "object_name object_id",
    "MultirotorState": "collision:CollisionInfo kinematics_estimated:Kinematics gps_location:GeoPoint timestamp "
    "landed_state rc_data:RCData ready ready_message can_arm",
    "ImuData": "time_stamp orientation:Quaternion angular_velocity:Vector3 linear_acceleration:Vector3",
    "BarometerData": "time_stamp altitude pressure qnh",
    "MagnetometerData": "time_stamp magnetic_field_body:Vector3 magnetic_field_covariance",
    "CameraInfo": "pose:Pose fov proj_mat:ProjectionMatrix",
    "ProjectionMatrix": "matrix",
    "GeoPoint": "latitude longitude altitude",
    "GpsData": "time_stamp gnss:GnssReport is_valid",
    "GnssReport": "geo_point:GeoPoint eph epv velocity:Vector3 fix_type time_utc",
    "RCData": "timestamp pitch roll throttle yaw left_z right_z switches vendor_id is_initialized is_valid",
}
STRUCTS = {kind: dict(field.partition(":")[::2] for field in text.split()) for kind, text in _FIELDS.items()}
"""Each struct's fields in order, with the kind of those that are structs themselves."""
_NEEDED = {
    "Vector3": ("x_val", "y_val", "z_val"),
    "Quaternion": ("w_val", "x_val", "y_val", "z_val"),
    "Pose": ("position", "orientation"),
    "Kinematics": ("position", "orientation", "linear_velocity"),
    "ImageResponse": ("camera_position", "camera_orientation", "time_stamp", "compress", "width", "height"),
    "CollisionInfo": ("time_stamp",),
    "ImuData": ("time_stamp", "angular_velocity", "linear_acceleration"),
    "CameraInfo": ("pose",),
}
"""The fields that epinav reads. Builds differ in the others."""
_WHOLE_NUMBERS = ("time_stamp", "compress", "width", "height")


@dataclass(frozen=True)
class Dialect:
    """
    Attributes:
        version: What `getServerVersion` answers. Cosys-AirSim's is 2 or more.
        arrays: Whether structs are arrays.
    """

    version: int = 1
    arrays: bool = False

    @property
    def is_cosys(self) -> bool:
        return self.version > 1

    def write(self, kind: str, struct: Struct) -> Any:
        if not self.arrays:
            return struct
        return [self.write(inner, struct[name]) if inner else struct[name] for name, inner in STRUCTS[kind].items()]


def read(kind: str, sent: Any) -> Struct:
    """A struct as a map, whichever way it came."""
    fields = STRUCTS[kind]
    if isinstance(sent, (list, tuple)):
        arrived = zip(fields.items(), sent, strict=False)  # builds differ in their last fields
        sent = {name: read(inner, value) if inner else value for (name, inner), value in arrived}
    if not isinstance(sent, dict):
        raise EpinavError(f"AirSim's {kind} must be a map or an array, got {str(sent)[:40]!r}")
    for name in _NEEDED.get(kind, ()):
        value = sent.get(name)
        if fields[name]:
            sent[name] = read(fields[name], value)
        elif not (isinstance(value, int) and value >= 0 if name in _WHOLE_NUMBERS else isinstance(value, (int, float))):
            raise EpinavError(f"AirSim's {kind} has {str(value)[:40]!r} for {name}")
    return sent


# From here on, structs are in AirSim's frames and arrays are in ours.


def read_vector(struct: Struct) -> Array:
    return flip_vector((struct["x_val"], struct["y_val"], struct["z_val"]))


def read_quaternion(struct: Struct) -> Array:
    return flip_quaternion((struct["w_val"], struct["x_val"], struct["y_val"], struct["z_val"]))


def write_vector(vector: Any) -> Struct:
    x, y, z = flip_vector(vector).tolist()
    return {"x_val": x, "y_val": y, "z_val": z}


def write_quaternion(quaternion_wxyz: Array) -> Struct:
    w, x, y, z = flip_quaternion(quaternion_wxyz).tolist()
    return {"w_val": w, "x_val": x, "y_val": y, "z_val": z}


def read_pose(struct: Struct) -> tuple[Array, Array]:
    return read_vector(struct["position"]), read_quaternion(struct["orientation"])


def write_pose(position_m: Any, quaternion_wxyz: Array) -> Struct:
    return {"position": write_vector(position_m), "orientation": write_quaternion(quaternion_wxyz)}
