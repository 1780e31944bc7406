"""The world that the server shows: its clock, drones, gates and cameras."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from epinav.core.airsim_settings import FRONT_ALIASES, camera_entry, read_settings
from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.core.geometry import Array, rotation_from_quaternion
from epinav.core.track import GATE_BAR_M, Gate, Track
from epinav.sim.plant import PHYSICS_HZ, Disturbances
from epinav.sim.renderer import Renderer
from epinav.sim.scenery import random_scenery

from .drone import HALF_HEIGHT_M, Drone
from .options import Options

_PHYSICS_S, _CONTROL_STEPS = 0.003, 25
_EPOCH_NS = 1_700_000_000 * 10**9
_SKY_M = 65504.0
"""The depth of nothing: the largest half-precision number."""
_BUNDLED_CAMERAS = {"race": Camera(), "fly": Camera(64, 64, uptilt_rad=0.0)}
_STOCK_MOUNTINGS: dict[tuple[str, ...], dict[str, Any]] = {
    FRONT_ALIASES: {},
    ("1", "front_right"): {"offset_m": (0.0, -0.125, 0.0)},
    ("2", "front_left"): {"offset_m": (0.0, 0.125, 0.0)},
    ("3", "bottom_center"): {"uptilt_rad": -math.pi / 2},
    ("4", "back_center"): {"pan_rad": math.pi},
}
"""The cameras that every multirotor has, each under all its names."""


def default_settings() -> str:
    cameras = {name: camera_entry(camera) for name, camera in _BUNDLED_CAMERAS.items()}
    vehicles = {"SimpleFlight": {"VehicleType": "SimpleFlight", "Cameras": cameras}}
    return json.dumps({"SettingsVersion": 1.2, "SimMode": "Multirotor", "Vehicles": vehicles}, indent=2)


class Level:
    """Belongs to whoever holds the server's lock."""

    def __init__(self, options: Options) -> None:
        self.settings_text = default_settings() if options.settings is None else options.settings
        vehicles = read_settings(self.settings_text)
        self.clock_speed = json.loads(self.settings_text or "{}").get("ClockSpeed", 1.0)
        if not (isinstance(self.clock_speed, int | float) and 0 < self.clock_speed <= 100):
            raise InputError(f"ClockSpeed must be a number above 0 and up to 100, got {self.clock_speed!r}")
        for camera in (
            camera for vehicle in vehicles for camera in (*vehicle.cameras.values(), vehicle.default_camera)
        ):
            camera.check()
        self._rng, drones_rng = np.random.default_rng(options.seed).spawn(2)
        weather = Disturbances() if options.gusts else Disturbances(0.0, 0.0)
        self.drones = {vehicle.name: Drone(vehicle, weather, drones_rng) for vehicle in vehicles}
        # Named as in the racing levels, where the number after the underscore means nothing.
        self.gates = {
            f"Gate{n}_{2 * n + 1}": gate for n, gate in enumerate(options.track.gates if options.track else ())
        }
        self.is_paused, self._steps, self._scenery = False, 0, random_scenery(self._rng)
        self._renderers: dict[Camera, tuple[tuple[Gate, ...], Renderer]] = {}

    @property
    def now_s(self) -> float:
        return self._steps / PHYSICS_HZ

    def stamp_ns(self, stamp_s: float | None = None) -> int:
        return _EPOCH_NS + round(1e9 * (self.now_s if stamp_s is None else stamp_s))

    def advance(self, seconds: float, is_wanted: Callable[[], bool] = lambda: True) -> None:
        """Rounded up to AirSim's 3 ms."""
        last = self._steps + round(math.ceil(seconds / _PHYSICS_S - 1e-9) * _PHYSICS_S * PHYSICS_HZ)
        while self._steps < last and is_wanted():
            steps = min(last - self._steps, _CONTROL_STEPS)
            for drone in self.drones.values():
                drone.advance(self.now_s, steps, self.gates)
            self._steps += steps

    def drone(self, name: str) -> Drone:
        if name and name not in self.drones:
            raise InputError(f"Vehicle API for '{name}' is not available")
        return self.drones[name or next(iter(self.drones))]

    def camera(self, drone: Drone, name: str) -> Camera:
        cameras = drone.settings.cameras
        if name in cameras:
            return cameras[name]
        for aliases, mounting in _STOCK_MOUNTINGS.items():
            if name in aliases:
                stock = replace(drone.settings.default_camera, **mounting)
                return next((cameras[alias] for alias in aliases if alias in cameras), stock)
        raise InputError(f"there is no camera '{name}'")

    def render(self, camera: Camera, state: Array) -> Array:
        gates = tuple(self.gates.values())
        if camera not in self._renderers or self._renderers[camera][0] != gates:
            self._renderers[camera] = gates, Renderer(camera, Track(gates).lifted(HALF_HEIGHT_M).gates, self._scenery)
        position_m, R_world_camera = camera.pose_on(state[:3], rotation_from_quaternion(state[6:]))
        # As in Unreal, a paused level looks the same each time.
        rng = np.random.default_rng(abs(hash((self._steps, *state.tolist()))))
        return self._renderers[camera][1].render(position_m + np.array([0, 0, HALF_HEIGHT_M]), R_world_camera, rng)

    def depth_m(self, camera: Camera, state: Array, along_rays: bool) -> Array:
        """To the ground or a gate, along the optical axis or along each ray."""
        position_m, R_world_camera = camera.pose_on(state[:3], rotation_from_quaternion(state[6:]))
        left, up = ((size - 1) / 2 - np.arange(size) for size in (camera.width_px, camera.height_px))
        rays = (
            np.stack(np.broadcast_arrays(camera.focal_px, left, up[:, None]), -1) / camera.focal_px @ R_world_camera.T
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            depth_m = np.where(rays[..., 2] < 0, -(position_m[2] + HALF_HEIGHT_M) / rays[..., 2], _SKY_M)
            for gate in self.gates.values():
                start, local = gate.to_local(position_m), rays @ gate.R_world_landmark
                reach = (np.copysign(GATE_BAR_M / 2, start[0]) - start[0]) / local[..., 0]
                beyond_m = np.abs(start[1:] + reach[..., None] * local[..., 1:]) - (gate.width_m / 2, gate.height_m / 2)
                on_frame = (reach > 0) & (np.abs(beyond_m.max(-1) - GATE_BAR_M / 2) < GATE_BAR_M / 2)
                depth_m = np.where(on_frame, np.minimum(depth_m, reach), depth_m)
        return np.asarray(np.minimum(depth_m * (np.linalg.norm(rays, axis=-1) if along_rays else 1), _SKY_M))
