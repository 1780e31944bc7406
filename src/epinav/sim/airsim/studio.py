"""Training views of a gate, rendered by AirSim."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from epinav.core.camera import Camera
from epinav.core.dataset import Shots
from epinav.core.errors import InputError, UnavailableError
from epinav.core.geometry import Array, quaternion_from_rpy, rotation_from_quaternion
from epinav.core.pose_space import PoseSpace
from epinav.core.sim_address import AIRSIM_HOVER_THROTTLE, AirSimAddress
from epinav.core.track import Gate
from epinav.sim.airsim.camera import AirSimCamera, Exposure
from epinav.sim.airsim.level import Level
from epinav.sim.airsim.link import Link
from epinav.sim.gate_views import SPACE, gate_height_m, is_clearly_nearest

_ATTEMPTS, _RENDER_S, _NEAR_ENOUGH_M, _NEAR_ENOUGH_COS = 10, 0.003, 0.1, 0.999
_MOST_PLACES = 5000
_ANGLES = PoseSpace(("roll", "pitch", "yaw"))


class AirSimStudio(ExitStack):
    """One spawned gate, moved about the level. Each frame is labelled with the pose that AirSim says it has."""

    def __init__(self, address: AirSimAddress, wanted: Camera | None, opening_m: tuple[float, float]) -> None:
        super().__init__()
        with ExitStack() as stack:
            self._link = Link(address)
            stack.callback(self._link.release)
            self._link.take_control()
            self._lens, self._level = AirSimCamera(self._link, wanted), Level(self._link)
            self.camera, self._gate = self._lens.camera, Gate(np.array([0.0, 0.0, 10.0]), 0.0, *opening_m)
            self.camera.check()
            self._level_gates = self._level.gates()
            stack.callback(self._level.clear)
            (self._name,) = self._level.spawn((self._gate,))
            self.push(stack.pop_all())

    @property
    def rendered_by(self) -> dict[str, str | float]:
        address, simulator = self._link.address, "Cosys-AirSim" if self._link.dialect.is_cosys else "AirSim"
        pixels = address.pixels or "default"
        return {"simulator": simulator, "asset": address.asset, "opening": address.opening, "pixels": pixels}

    def film(self, poses: Array, rng: np.random.Generator) -> Shots:
        positions_m, rotations = SPACE.decode(poses)
        gate = self._placed(positions_m, rng)
        self._level.move(self._name, gate)
        R_world_gate = gate.R_world_landmark
        exposures = list(map(self._expose, gate.position_m + positions_m @ R_world_gate.T, R_world_gate @ rotations))
        cameras_m = gate.to_local(np.array([each.position_m for each in exposures]))
        R_gate_camera = R_world_gate.T @ rotation_from_quaternion(
            np.array([each.quaternion_wxyz for each in exposures])
        )
        return Shots(np.array([each.pixels for each in exposures]), SPACE.encode(cameras_m, R_gate_camera))

    def _placed(self, cameras_m: Array, rng: np.random.Generator) -> Gate:
        """Where it is the nearest gate to cameras at these places in its own frame."""
        address, height_m = self._link.address, gate_height_m(cameras_m, rng)
        for _ in range(_MOST_PLACES):
            place_m = np.append(address.roam * rng.uniform(-1, 1, 2), height_m)
            gate = replace(self._gate, position_m=place_m, yaw_rad=rng.uniform(-np.pi, np.pi))
            if is_clearly_nearest(gate, self._level_gates, place_m + cameras_m @ gate.R_world_landmark.T):
                return gate
        raise InputError(
            f"{address} has no room within roam={address.roam:g} m for a view from "
            f"{np.linalg.norm(cameras_m, axis=1).max():.1f} m: the level's own gates would be too near. "
            "Raise roam in the address, and the same command goes on from here"
        )

    def _expose(self, camera_m: Array, R_world_camera: Array) -> Exposure:
        """A new pose reaches the renderer a tick later, so the level runs for one, and a late frame is taken again."""
        link, R_world_body = self._link, R_world_camera @ self.camera.R_body_camera.T
        attitude = quaternion_from_rpy(_ANGLES.encode(camera_m, R_world_body))
        for _ in range(_ATTEMPTS):
            link.place(camera_m - R_world_body @ self.camera.offset_m, attitude)
            link.advance(link.rates(np.zeros(3), AIRSIM_HOVER_THROTTLE, 1.0), _RENDER_S)
            if (exposure := self._lens.expose()) is None:
                continue
            is_near = np.linalg.norm(exposure.position_m - camera_m) < _NEAR_ENOUGH_M
            if (
                is_near
                and rotation_from_quaternion(exposure.quaternion_wxyz)[:, 0] @ R_world_camera[:, 0] > _NEAR_ENOUGH_COS
            ):
                return exposure
            self._lens.drop("misplaced")
        dropped = ", ".join(f"{count} {cause}" for cause, count in self._lens.counts.items())
        raise UnavailableError(f"{link.address} gave no usable frame in {_ATTEMPTS} attempts ({dropped})")
