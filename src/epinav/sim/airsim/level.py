"""Gates in an AirSim level: those that it has, and those that a run puts there."""

import contextlib
import itertools
import math
import re
import secrets

import numpy as np

from epinav.core.errors import EpinavError, InputError
from epinav.core.geometry import Array, wrap_angle
from epinav.core.ned import gate_attitude, gate_of_object
from epinav.core.sim_address import AirSimAddress
from epinav.core.track import MAX_LANDMARKS, Gate, Track
from epinav.sim.airsim import wire
from epinav.sim.airsim.connection import RefusedError
from epinav.sim.airsim.link import Link

_OURS = "epinav_"
_SAME_PLACE_M, _SAME_YAW_RAD = 0.02, 0.01
_CLEAR_M = 2.0


def level_track(address: AirSimAddress) -> Track:
    """The level's own gates. If any would reach below the player start, all are lifted, as from a track file."""
    link = Link(address)
    with contextlib.closing(link.connection):
        gates = Level(link).gates()
    if not gates:
        raise InputError(f"{address} has no objects named like Gate0 or Gate10_21: name a track to spawn")
    track = Track(gates, "level")
    return track.above_ground() if any(gate.position_m[2] < gate.height_m / 2 for gate in gates) else track


class Level:
    def __init__(self, link: Link) -> None:
        self._link, self._call = link, link.connection.call
        self._spawned: list[str] = []

    def gates(self) -> tuple[Gate, ...]:
        """In the order of the first number in their names."""
        names = [name for name in self._call("simListSceneObjects", "Gate.*") if re.search(r"\d", name)]
        if len(names) > MAX_LANDMARKS:
            raise InputError(f"{self._link.address} has {len(names)} gates, over the limit of {MAX_LANDMARKS}")
        names.sort(key=lambda name: int(re.findall(r"\d+", name)[0]))
        scales = self._link.connection.exchange([("simGetObjectScale", (name,)) for name in names])
        return tuple(map(self._gate, self._link.object_poses(names), scales))

    def stage(self, track: Track) -> float:
        """Spawn the track, unless the level has it. Returns how far the track lies above the level's own heights."""
        self._clear_leftovers()
        found, lift_m = self.gates(), 0.0
        if found:
            first_m = track.gates[0].position_m
            below = min(found, key=lambda gate: math.dist(gate.position_m[:2], first_m[:2]))
            lift_m = float(first_m[2] - below.position_m[2])
        lifted = Track(found).lifted(lift_m).gates
        others = [gate for gate in lifted if not any(_coincide(gate, ours) for ours in track.gates)]
        has_track = all(any(_coincide(gate, ours) for gate in lifted) for ours in track.gates)
        for gate in others if has_track else found:
            if _is_in_the_way(gate, track):
                x, y, _ = gate.position_m
                raise InputError(
                    f"{self._link.address} has a gate of its own at ({x:.1f}, {y:.1f}) in the track's axes, which "
                    "would be taken for one of the track's: fly the level's gates with --track level, or move the track"
                )
        if not has_track:
            self.spawn(track.gates)
        return lift_m * has_track

    def spawn(self, gates: tuple[Gate, ...]) -> list[str]:
        self._clear_leftovers()
        stem = f"{_OURS}{secrets.token_hex(3)}"  # Unreal refuses the name of an object that it has only just destroyed
        for number, gate in enumerate(gates):
            self._spawned.append(self._spawn(f"{stem}_{number}_gate", gate))
        return self._spawned

    def move(self, name: str, gate: Gate) -> None:
        if not self._call("simSetObjectPose", name, self._pose(gate), True):
            raise EpinavError(f"{self._link.address} could not move {name}")

    def clear(self) -> None:
        with contextlib.suppress(EpinavError):
            while self._spawned:
                self._call("simDestroyObject", self._spawned.pop())

    def _clear_leftovers(self) -> None:
        """Of a run that was killed."""
        self._spawned += self._call("simListSceneObjects", f"{_OURS}.*")
        self.clear()

    def _gate(self, pose: tuple[Array, Array], scale: object) -> Gate:
        size_m = self._link.address.opening * np.abs(wire.read_vector(wire.read("Vector3", scale)))
        width_m, _, height_m = size_m.round(4).tolist()
        return Gate(*gate_of_object(*pose), width_m, height_m)

    def _pose(self, gate: Gate) -> object:
        return self._link.dialect.write("Pose", wire.write_pose(gate.position_m, gate_attitude(gate.yaw_rad)))

    def _spawn(self, name: str, gate: Gate) -> str:
        address = self._link.address
        scale = {"x_val": gate.width_m / address.opening, "y_val": 1.0, "z_val": gate.height_m / address.opening}
        arguments = (name, address.asset, self._pose(gate), self._link.dialect.write("Vector3", scale), False)
        try:
            calls = [("simSpawnObject", (*arguments, False)), ("simSpawnObject", arguments)]
            return str(self._link.connection.call_known(*calls))
        except RefusedError as error:
            raise InputError(f"{error}. Name a gate that the level has with ?asset=NAME&opening=METRES") from None


def _is_in_the_way(other: Gate, track: Track) -> bool:
    """Whether, anywhere on the straight way to a gate, it is ahead and about as near. A network reads the nearest."""
    stops = [track.start, *track.gates, *track.gates[: not track.is_open]]
    for before, gate in itertools.pairwise(stops):
        way_m = np.linspace(before.position_m, gate.position_m, 10)
        to_other_m, to_gate_m = other.position_m - way_m, gate.position_m - way_m
        is_near = np.linalg.norm(to_other_m, axis=1) < np.linalg.norm(to_gate_m, axis=1) + _CLEAR_M
        if (is_near & (to_other_m @ to_gate_m[0] > 0)).any():
            return True
    return False


def _coincide(a: Gate, b: Gate) -> bool:
    apart_m = np.abs([*(a.position_m - b.position_m), a.width_m - b.width_m, a.height_m - b.height_m]).max()
    return bool(apart_m < _SAME_PLACE_M and abs(wrap_angle(a.yaw_rad - b.yaw_rad)) < _SAME_YAW_RAD)
