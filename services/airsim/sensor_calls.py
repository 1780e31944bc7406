"""The methods that read a drone or put it somewhere. Its positions count from its spawn point."""

import io
import math
from typing import Any

import numpy as np
from PIL import Image

from epinav.core.camera import Camera
from epinav.core.geometry import (
    GRAVITY_MPS2,
    Array,
    quaternion_from_rpy,
    quaternion_product,
    rotation_from_quaternion,
)
from epinav.sim.airsim import wire

from .calls import BadCast, Method, Methods, method, require_finite
from .drone import Drone
from .level import Level
from .options import Options

_SCENE, _PLANAR, _PERSPECTIVE, _DEPTH_VIS = 0, 1, 2, 3
_WHITE_M, _SEA_LEVEL_PA = 100.0, 101_325.0
_FIELD_GAUSS = np.array([0.18, -0.05, -0.5])
"""Roughly the Earth's at the home point: north, west and up."""
_HOME, _METRES_PER_DEGREE = (47.641468, -122.140165, 122.0), 111_195.0
_LAG_S, _NOTHING = 0.04, wire.write_vector(np.zeros(3))
_NO_RC = dict.fromkeys(wire.STRUCTS["RCData"], 0) | {"vendor_id": "", "is_initialized": False, "is_valid": False}


class SensorCalls(Methods):
    def __init__(self, level: Level, options: Options) -> None:
        super().__init__(level, options)
        self._last_pixels: dict[Camera, Array] = {}

    def table(self) -> dict[str, Method]:
        external, drone = " bool" * (not self.is_old and not self.dialect.is_cosys), self.level.drone
        table = {
            "simGetImages": method(self._images, "ImageRequest[] str" + external, "ImageResponse[]"),
            "simGetImage": method(self._png, "str int str" + external + " str" * self.dialect.is_cosys),
            "simGetCameraInfo": method(self._camera_info, "str str" + external, "CameraInfo"),
            "getMultirotorState": method(lambda name: self._state(drone(name)), "str", "MultirotorState"),
            "simGetGroundTruthKinematics": method(lambda name: _kinematics(drone(name)), "str", "Kinematics"),
            "simGetVehiclePose": method(lambda name: _pose(drone(name)), "str", "Pose"),
            "simGetCollisionInfo": method(lambda name: self._collision(drone(name)), "str", "CollisionInfo"),
            "getImuData": method(lambda _, name: self._imu(drone(name)), "str str", "ImuData"),
            "getGpsData": method(lambda _, name: self._gps(drone(name)), "str str", "GpsData"),
            "getBarometerData": method(lambda _, name: self._barometer(drone(name)), "str str", "BarometerData"),
            "getMagnetometerData": method(lambda _, name: self._compass(drone(name)), "str str", "MagnetometerData"),
            "getHomeGeoPoint": method(lambda name: _geo_point(drone(name).settings.spawn_m), "str", "GeoPoint"),
            "simSetVehiclePose": method(self._place, "Pose bool str"),
        }
        return table if self.is_old else table | {"simSetKinematics": method(self._place, "Kinematics bool str")}

    def _place(self, target: wire.Struct, _: bool, name: str) -> None:
        drone, (position_m, attitude) = self.level.drone(name), wire.read_pose(target)
        velocity_mps = wire.read_vector(target["linear_velocity"]) if "linear_velocity" in target else drone.state[3:6]
        require_finite([*position_m, *attitude, *velocity_mps])
        if attitude @ attitude < 1e-6:
            raise BadCast
        drone.place(position_m + drone.settings.spawn_m, attitude, velocity_mps, self.level.now_s)

    def _state(self, drone: Drone) -> wire.Struct:
        return {
            "collision": _no_collision(),  # as in AirSim, which never fills it in
            "kinematics_estimated": _kinematics(drone),
            "gps_location": _geo_point(drone.state[:3]),
            "timestamp": self.level.stamp_ns(),
            "landed_state": int(not drone.is_landed),
            "rc_data": _NO_RC,
            "ready": True,
            "ready_message": "",
            "can_arm": True,
        }

    def _collision(self, drone: Drone) -> wire.Struct:
        if drone.contact is None:
            return _no_collision()
        has_collided, drone.has_collided = drone.has_collided, drone.has_collided and self.is_old
        place = wire.write_vector(drone.contact.position_m - drone.settings.spawn_m)
        found = {"object_name": drone.contact.name, "position": place, "impact_point": place}
        return (
            _no_collision()
            | found
            | {"has_collided": has_collided, "time_stamp": self.level.stamp_ns(drone.contact.stamp_s)}
        )

    def _imu(self, drone: Drone) -> wire.Struct:
        felt = drone.imu()
        return {
            "time_stamp": self.level.stamp_ns(),
            "orientation": wire.write_quaternion(drone.state[6:]),
            "angular_velocity": wire.write_vector(felt[3:]),
            "linear_acceleration": wire.write_vector(felt[:3]),
        }

    def _gps(self, drone: Drone) -> wire.Struct:
        stamp_ns = self.level.stamp_ns()
        fix: wire.Struct = {"eph": 0.1, "epv": 0.1, "fix_type": 3}
        fix |= {"geo_point": _geo_point(drone.state[:3]), "velocity": wire.write_vector(drone.state[3:6])}
        return {"time_stamp": stamp_ns, "gnss": fix | {"time_utc": stamp_ns // 1000}, "is_valid": True}

    def _barometer(self, drone: Drone) -> wire.Struct:
        """In the standard atmosphere."""
        altitude_m = _geo_point(drone.state[:3])["altitude"]
        pressure_pa = _SEA_LEVEL_PA * max(1 - 2.25577e-5 * altitude_m, 0.0) ** 5.25588
        stamp_ns = self.level.stamp_ns()
        return {"time_stamp": stamp_ns, "altitude": altitude_m, "pressure": pressure_pa, "qnh": _SEA_LEVEL_PA / 100}

    def _compass(self, drone: Drone) -> wire.Struct:
        field = wire.write_vector(_FIELD_GAUSS @ rotation_from_quaternion(drone.state[6:]))
        return {"time_stamp": self.level.stamp_ns(), "magnetic_field_body": field, "magnetic_field_covariance": []}

    def _camera_info(self, camera_name: str, name: str, *_: bool) -> wire.Struct:
        drone = self.level.drone(name)
        camera = self.level.camera(drone, camera_name)
        across, down = (2 * camera.focal_px / size for size in (camera.width_px, camera.height_px))
        matrix = [[0.0, across, 0.0, 0.0], [0.0, 0.0, -down, 0.0], [0.0, 0.0, 0.0, 10.0], [-1.0, 0.0, 0.0, 0.0]]
        pose, fov = _camera_pose(camera, drone, drone.state), math.degrees(camera.horizontal_fov_rad)
        return {"pose": pose, "fov": fov, "proj_mat": {"matrix": matrix}}

    def _png(self, camera_name: str, kind: int, name: str, *_: Any) -> bytes:
        request = {"camera_name": camera_name, "image_type": kind, "pixels_as_float": False, "compress": True}
        return bytes(self._images([request], name)[0]["image_data_uint8"])

    def _images(self, requests: list[wire.Struct], name: str, *_: bool) -> list[wire.Struct]:
        return [self._image(request, self.level.drone(name)) for request in requests]

    def _image(self, request: wire.Struct, drone: Drone) -> wire.Struct:
        level, kind, state = self.level, request["image_type"], drone.state
        camera = level.camera(drone, request["camera_name"])
        if self.faults.strikes("lagging-image"):
            state = next((past for then_s, past in reversed(drone.past) if then_s <= level.now_s - _LAG_S), state)
        pose = _camera_pose(camera, drone, state)
        response = request | {"camera_position": pose["position"], "camera_orientation": pose["orientation"]}
        response |= {"time_stamp": level.stamp_ns(), "message": "", "image_data_uint8": b"", "image_data_float": []}
        response |= {"width": camera.width_px, "height": camera.height_px} | (
            {"annotation_name": ""} if self.dialect.is_cosys else {}
        )
        if kind in (_PLANAR, _PERSPECTIVE, _DEPTH_VIS):
            return response | self._depth(request, level.depth_m(camera, state, kind == _PERSPECTIVE))
        if kind != _SCENE or request["pixels_as_float"]:
            return response | {
                "width": 0,
                "height": 0,
                "message": "only depth, and scenes as bytes, are rendered",
            }
        if self.faults.strikes("empty-image"):
            return response | {"width": 0, "height": 0, "image_data_uint8": b"\0"}
        if not (self.faults.strikes("repeated-image") and camera in self._last_pixels):
            self._last_pixels[camera] = level.render(camera, state)
        content = self._encoded(self._last_pixels[camera], request["compress"])
        kept = 0 if self.faults.strikes("no-pixels") else -7 if self.faults.strikes("short-image") else None
        return response | {"image_data_uint8": content[:kept]}

    def _depth(self, request: wire.Struct, depth_m: Array) -> wire.Struct:
        """As bytes, a value of 1 or more is white, so only DepthVis makes a useful picture."""
        values = np.minimum(depth_m / _WHITE_M, 1) if request["image_type"] == _DEPTH_VIS else depth_m
        if request["pixels_as_float"]:
            return {"image_data_float": values.ravel().tolist()}
        grey = (255 * values.clip(0, 1)).round().astype(np.uint8)
        return {"image_data_uint8": self._encoded(np.dstack([grey] * 3), request["compress"])}

    def _encoded(self, pixels: Array, as_png: bool) -> bytes:
        if as_png:
            Image.fromarray(pixels).convert("RGBA").save(file := io.BytesIO(), "PNG", compress_level=1)
            return file.getvalue()
        if self.faults.strikes("rgba"):
            return Image.fromarray(pixels).convert("RGBA").tobytes()
        return pixels.tobytes() if self.dialect.is_cosys else Image.fromarray(pixels).tobytes("raw", "BGR")


def _pose(drone: Drone) -> wire.Struct:
    return wire.write_pose(drone.state[:3] - drone.settings.spawn_m, drone.state[6:])


def _camera_pose(camera: Camera, drone: Drone, state: Array) -> wire.Struct:
    mounting = quaternion_from_rpy([camera.roll_rad, -camera.uptilt_rad, camera.pan_rad])
    position_m = camera.pose_on(state[:3], rotation_from_quaternion(state[6:]))[0]
    return wire.write_pose(position_m - drone.settings.spawn_m, quaternion_product(state[6:], mounting))


def _kinematics(drone: Drone) -> wire.Struct:
    acceleration_mps2 = rotation_from_quaternion(drone.state[6:]) @ drone.felt[:3] - (0, 0, GRAVITY_MPS2)
    return _pose(drone) | {
        "linear_velocity": wire.write_vector(drone.state[3:6]),
        "angular_velocity": wire.write_vector(drone.felt[3:]),
        "linear_acceleration": wire.write_vector(acceleration_mps2),
        "angular_acceleration": _NOTHING,
    }


def _geo_point(position_m: Array) -> wire.Struct:
    north_m, west_m, up_m = position_m.tolist()
    return {
        "latitude": _HOME[0] + north_m / _METRES_PER_DEGREE,
        "longitude": _HOME[1] - west_m / (_METRES_PER_DEGREE * math.cos(math.radians(_HOME[0]))),
        "altitude": _HOME[2] + up_m,
    }


def _no_collision() -> wire.Struct:
    places = dict.fromkeys(("normal", "impact_point", "position"), _NOTHING)
    return places | {
        "has_collided": False,
        "penetration_depth": 0.0,
        "time_stamp": 0,
        "object_name": "",
        "object_id": -1,
    }
