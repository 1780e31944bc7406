"""The vehicles and cameras in AirSim's `settings.json`, in our frames."""

import json
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.ned import flip_vector

FRONT_CAMERA = "0"
FRONT_ALIASES = (FRONT_CAMERA, "", "fpv", "front_center")
_DEFAULT_CAPTURE = {"Width": 256, "Height": 144, "FOV_Degrees": 90}
_ANGLE_TOLERANCE_RAD, _OFFSET_TOLERANCE_M, _ASPECT_TOLERANCE = math.radians(0.25), 0.02, 0.005


@dataclass(frozen=True, eq=False)
class VehicleSettings:
    """
    Attributes:
        spawn_m: From the level's player start.
        cameras: Those that the settings name, then the front camera that every vehicle has.
        unplaced: The cameras whose mounting the settings leave to the vehicle's model.
        unusable: Why, for each camera that is not a pinhole fixed to the body.
        default_camera: What a camera is like where the settings say nothing of it.
    """

    name: str
    kind: str
    spawn_m: Array
    yaw_rad: float
    cameras: dict[str, Camera]
    unplaced: frozenset[str]
    unusable: dict[str, str]
    default_camera: Camera


def read_settings(text: str) -> list[VehicleSettings]:
    """The first is the default vehicle."""
    try:
        settings = json.loads(text.lstrip("\ufeff") or "{}")
        if (mode := settings.get("SimMode") or "Multirotor") != "Multirotor":
            raise InputError(f'AirSim\'s settings have SimMode {str(mode)[:40]!r}: it must be "Multirotor"')
        defaults = settings.get("CameraDefaults", {})
        vehicles = settings.get("Vehicles") or {"SimpleFlight": {}}
        return [_vehicle(name, vehicles[name], defaults) for name in sorted(vehicles)]  # AirSim keeps them sorted
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"AirSim's settings cannot be read: {error}") from None


def _vehicle(name: str, entry: Any, defaults: Any) -> VehicleSettings:
    entries, default_capture = dict(entry.get("Cameras", {})), _capture(defaults, _DEFAULT_CAPTURE)
    if not entries.keys() & set(FRONT_ALIASES):
        entries[FRONT_CAMERA] = {}
    cameras = {key: _camera(camera, _capture(camera, default_capture)) for key, camera in entries.items()}
    unplaced = frozenset(key for key, camera in entries.items() if "X" not in camera)
    spawn_m, rpy_rad = _pose(entry)
    unusable = {key: why for key, camera in entries.items() if (why := _why_unusable(camera, defaults))}
    kind = entry.get("VehicleType", "SimpleFlight")
    return VehicleSettings(name, kind, spawn_m, rpy_rad[2], cameras, unplaced, unusable, _camera({}, default_capture))


def _why_unusable(camera: Any, defaults: Any) -> str:
    if camera.get("Gimbal", defaults.get("Gimbal", {})).get("Stabilization", 0) > 0:
        return "has Gimbal Stabilization, so it does not turn with the body"
    if _capture(camera, _capture(defaults, {})).get("ProjectionMode", "").lower() == "orthographic":
        return "has an orthographic ProjectionMode, so it shows no range"
    return ""


def _pose(entry: Any) -> tuple[Array, list[float]]:
    position_m = flip_vector([entry.get(axis, 0) for axis in "XYZ"]) + 0.0
    return position_m, flip_vector(np.radians([entry.get(axis, 0) for axis in ("Roll", "Pitch", "Yaw")])).tolist()


def _capture(camera: Any, defaults: dict[str, Any]) -> dict[str, Any]:
    scenes = (each for each in camera.get("CaptureSettings", []) if each.get("ImageType", 0) == 0)
    return defaults | dict(next(scenes, {}))


def _camera(entry: Any, capture: dict[str, Any]) -> Camera:
    lens = Camera(int(capture["Width"]), int(capture["Height"]), math.radians(capture["FOV_Degrees"]))
    return mounted(lens, *_pose(entry))


def mounted(camera: Camera, offset_m: Array, rpy_rad: list[float]) -> Camera:
    (x, y, z), (roll, pitch, yaw) = offset_m.tolist(), rpy_rad
    return replace(camera, uptilt_rad=0.0 - pitch, pan_rad=yaw + 0.0, roll_rad=roll, offset_m=(x, y, z))


def mismatch(camera: Camera, wanted: Camera) -> str:
    """Why its frames cannot stand for those of `wanted`, or nothing. Larger frames are scaled down."""
    scale = camera.width_px / wanted.width_px
    if scale < 1 or abs(camera.height_px / (wanted.height_px * scale) - 1) > _ASPECT_TOLERANCE:
        return f"is {camera.width_px} x {camera.height_px}, not {wanted.width_px} x {wanted.height_px} or a multiple"
    if abs(camera.horizontal_fov_rad - wanted.horizontal_fov_rad) > _ANGLE_TOLERANCE_RAD:
        fovs = np.degrees([camera.horizontal_fov_rad, wanted.horizontal_fov_rad])
        return f"is {fovs[0]:.1f} degrees wide, not {fovs[1]:.1f}"
    turn_rad = math.acos(min((np.trace(wanted.R_body_camera.T @ camera.R_body_camera) - 1) / 2, 1))
    if turn_rad > _ANGLE_TOLERANCE_RAD:
        return f"points {math.degrees(turn_rad):.1f} degrees away from the model's"
    apart_m = math.dist(camera.offset_m, wanted.offset_m)
    return f"is mounted {apart_m:.2f} m from the model's" if apart_m > _OFFSET_TOLERANCE_M else ""


def camera_entry(camera: Camera) -> dict[str, Any]:
    """What to put under a vehicle's `Cameras` to get this one."""
    angles = np.degrees([camera.roll_rad, camera.uptilt_rad, -camera.pan_rad])
    numbers = (
        np.round([*flip_vector(camera.offset_m), *angles, np.degrees(camera.horizontal_fov_rad)], 3) + 0
    ).tolist()
    capture = {"ImageType": 0, "Width": camera.width_px, "Height": camera.height_px, "FOV_Degrees": numbers.pop()}
    return dict(zip(("X", "Y", "Z", "Roll", "Pitch", "Yaw"), numbers, strict=True)) | {"CaptureSettings": [capture]}
