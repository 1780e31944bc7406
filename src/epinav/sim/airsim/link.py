"""One vehicle in a running AirSim. Positions are in our axes, from the level's player start."""

import contextlib
import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from epinav.core.airsim_settings import VehicleSettings, read_settings
from epinav.core.errors import EpinavError, InputError, UnavailableError
from epinav.core.geometry import Array
from epinav.core.ned import flip_vector
from epinav.core.sim_address import AirSimAddress
from epinav.sim.airsim import wire
from epinav.sim.airsim.connection import Call, Connection, RefusedError

_POSE_ATTEMPTS, _POLL_S = 5, 0.005
_FREE_YAW = 0


@dataclass(frozen=True, eq=False, slots=True)
class Snapshot:
    """`state` is position, velocity and quaternion. `imu` is specific force and body rate, at this instant."""

    stamp_ns: int
    state: Array
    imu: Array
    collided_ns: int
    is_paused: bool


class Link:
    """Finds out which dialect the simulator speaks. Any thread may call it."""

    def __init__(self, address: AirSimAddress) -> None:
        self.address, self.connection = address, Connection(address)
        try:
            self._greet()
        except BaseException:
            self.connection.close()
            raise

    def _greet(self) -> None:
        call = self.connection.call
        call("ping")
        if not isinstance(version := call("getServerVersion"), int):
            raise EpinavError(f"{self.address} does not speak AirSim's protocol")
        try:
            self.vehicle = _choose_vehicle(read_settings(call("getSettingsString")), self.address)
        except RefusedError:
            raise InputError(f"{self.address} does not tell its settings: epinav needs AirSim 1.5 or later") from None
        self.name = self.address.vehicle
        arrays = not isinstance(call("simGetGroundTruthKinematics", self.name), dict)
        self.dialect = wire.Dialect(version, arrays)
        # Objects are placed from the player start, and a vehicle from the underside of its own spawn point.
        call("simPause", True)
        in_level_m = self._object_poses([self.vehicle.name])[0][0]
        from_spawn_m = wire.read_pose(wire.read("Pose", call("simGetVehiclePose", self.name)))[0]
        call("simPause", False)
        self.spawn_m = in_level_m - from_spawn_m if np.isfinite(in_level_m).all() else self.vehicle.spawn_m

    def take_control(self) -> None:
        """Reset the level, and leave it paused with the vehicle armed."""
        call = self.connection.call
        call("simPause", False)
        call("reset")
        call("simPause", True)
        call("enableApiControl", True, self.name)
        call("armDisarm", True, self.name)

    def release(self) -> None:
        """Leave the level running and the vehicle hovering, if the simulator is still there, and hang up."""
        with contextlib.suppress(EpinavError):
            self.connection.exchange([("simPause", (False,))], [("hover", (self.name,))])
        self.connection.close()

    def place(self, position_m: Array, quaternion_wxyz: Array) -> None:
        """At rest, except before AirSim 1.7, where the vehicle keeps its velocity."""
        pose = wire.write_pose(position_m - self.spawn_m, quaternion_wxyz)
        at_rest = dict.fromkeys(wire.STRUCTS["Kinematics"], wire.write_vector(np.zeros(3))) | pose
        self.connection.call_known(
            ("simSetKinematics", (self.dialect.write("Kinematics", at_rest), True, self.name)),
            ("simSetVehiclePose", (self.dialect.write("Pose", pose), True, self.name)),
        )

    def rates(self, body_rate_radps: Array, throttle: float, duration_s: float) -> Call:
        return "moveByAngleRatesThrottle", (*flip_vector(body_rate_radps).tolist(), throttle, duration_s, self.name)

    def velocity(self, heading_frame_mps: Array, yaw_rate_radps: float, duration_s: float) -> Call:
        yaw = self.dialect.write("YawMode", {"is_rate": True, "yaw_or_rate": -math.degrees(yaw_rate_radps)})
        return "moveByVelocityBodyFrame", (*flip_vector(heading_frame_mps), duration_s, _FREE_YAW, yaw, self.name)

    def advance(self, move: Call, seconds: float) -> Snapshot:
        """Run a paused level for about this long. Older builds answer at once, and pause later."""
        self.connection.exchange([("simContinueForTime", (seconds,))], [move])
        deadline_s = time.monotonic() + self.address.timeout
        while not (after := self.snapshot()).is_paused:
            if time.monotonic() > deadline_s:
                raise UnavailableError(
                    f"{self.address} did not pause again within {self.address.timeout:g} s of a step"
                )
            time.sleep(_POLL_S)
        return after

    def snapshot(self) -> Snapshot:
        """This clears AirSim's collision flag, so only one reader may call it."""
        vehicle = (self.name,)
        calls: list[Call] = [
            ("getImuData", ("", self.name)),
            ("simGetGroundTruthKinematics", vehicle),
            ("simGetCollisionInfo", vehicle),
            ("simIsPaused", ()),
        ]
        *structs, is_paused = self.connection.exchange(calls)
        imu, truth, collision = map(wire.read, ("ImuData", "Kinematics", "CollisionInfo"), structs)
        position_m, attitude = wire.read_pose(truth)
        state = np.concatenate([position_m + self.spawn_m, wire.read_vector(truth["linear_velocity"]), attitude])
        felt = np.concatenate([wire.read_vector(imu[name]) for name in ("linear_acceleration", "angular_velocity")])
        if not math.isfinite(state.sum() + felt.sum()):
            raise EpinavError(f"{self.address} reports a state of {self.vehicle.name} that is not finite")
        return Snapshot(imu["time_stamp"], state, felt, collision["time_stamp"], is_paused)

    def capture(self, camera: str, png: bool, connection: Connection | None = None) -> wire.Struct:
        """One `ImageResponse`. The name must be a camera's: an unknown one can crash the simulator."""
        request = {"camera_name": camera, "image_type": 0, "pixels_as_float": False, "compress": png}
        request |= {"annotation_name": ""} if self.dialect.is_cosys else {}
        requests = [self.dialect.write("ImageRequest", request)]
        responses = self._about_camera(connection or self.connection, "simGetImages", requests)
        return wire.read("ImageResponse", responses[0]) if responses and isinstance(responses, list) else {}

    def camera_info(self, camera: str) -> wire.Struct:
        return wire.read("CameraInfo", self._about_camera(self.connection, "simGetCameraInfo", camera))

    def object_poses(self, names: Sequence[str]) -> list[tuple[Array, Array]]:
        """Some builds answer NaN for a moment after a reset."""
        poses = self._object_poses(names)
        for index, name in enumerate(names):
            for attempt in itertools.count(1):
                if math.isfinite(sum(poses[index][0]) + sum(poses[index][1])):
                    break
                if attempt == _POSE_ATTEMPTS:
                    raise EpinavError(f"{self.address} gave no finite pose of {name} in {_POSE_ATTEMPTS} attempts")
                time.sleep(attempt * _POLL_S)
                (poses[index],) = self._object_poses([name])
        return poses

    def _object_poses(self, names: Sequence[str]) -> list[tuple[Array, Array]]:
        in_ned = (True,) * self.dialect.is_cosys
        poses = self.connection.exchange([("simGetObjectPose", (name, *in_ned)) for name in names])
        return [wire.read_pose(wire.read("Pose", pose)) for pose in poses]

    def _about_camera(self, connection: Connection, method: str, subject: Any) -> Any:
        """Cosys-AirSim, and AirSim before 1.6, have no last argument for cameras that are on no vehicle."""
        plain = method, (subject, self.name)
        return connection.call_known(plain if self.dialect.is_cosys else (method, (subject, self.name, False)), plain)


def _choose_vehicle(vehicles: list[VehicleSettings], address: AirSimAddress) -> VehicleSettings:
    vehicle = next((each for each in vehicles if address.vehicle in ("", each.name)), None)
    if vehicle is None:
        names = ", ".join(each.name for each in vehicles)
        raise InputError(f"{address} has no vehicle {address.vehicle!r}: choose from {names}")
    if vehicle.kind.lower() != "simpleflight":
        raise InputError(f"{address} has {vehicle.name} as a {vehicle.kind}: its VehicleType must be SimpleFlight")
    return vehicle
