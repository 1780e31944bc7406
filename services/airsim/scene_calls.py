"""The methods about the clock and the level's objects."""

import math
import re
from typing import Any

from epinav.core.errors import InputError
from epinav.core.ned import gate_attitude, gate_of_object
from epinav.core.sim_address import AirSimAddress
from epinav.core.track import GATE_OPENING_M, MAX_LANDMARKS, Gate
from epinav.sim.airsim import wire

from .calls import NEVER, Method, Methods, method, require_finite

_FRAME_S, _LONGEST_STEP_S = 1 / 60, 600.0


class SceneCalls(Methods):
    def table(self) -> dict[str, Method]:
        level, version = self.level, self.dialect.version
        return {
            "ping": method(lambda: True),
            "getServerVersion": method(lambda: version),
            "getMinRequiredClientVersion": method(lambda: version),
            "getSettingsString": method(lambda: level.settings_text),
            "listVehicles": method(lambda: list(level.drones)),
            "simPrintLogMessage": method(lambda *_: None, "str str int"),
            "reset": method(self._reset),
            "simPause": method(lambda paused: setattr(level, "is_paused", paused), "bool"),
            "simIsPaused": method(lambda: level.is_paused),
            "simContinueForTime": method(self._continue, "float"),
            "simContinueForFrames": method(lambda frames: self._continue(frames * _FRAME_S), "int"),
            "simListAssets": method(lambda: [AirSimAddress.asset]),
            "simListSceneObjects": method(self._list, "str"),
            "simGetObjectPose": method(self._pose, "str" + " bool" * self.dialect.is_cosys, "Pose"),
            "simGetObjectScale": method(self._scale, "str", "Vector3"),
            "simSetObjectPose": method(self._move, "str Pose bool"),
            "simSpawnObject": method(self._spawn, "str str Pose Vector3 bool" + " bool" * (not self.is_old)),
            "simDestroyObject": method(lambda name: level.gates.pop(name, None) is not None, "str"),
        }

    def _reset(self) -> Any:
        if self.faults.strikes("hanging-reset"):
            return NEVER
        for drone in self.level.drones.values():
            drone.reset(self.level.now_s)
        return None

    def _continue(self, seconds: float) -> None:
        self.level.is_paused = not self.faults.strikes("runaway-step")
        self.level.advance(min(seconds, _LONGEST_STEP_S))

    def _list(self, pattern: str) -> list[str]:
        return sorted(name for name in (*self.level.gates, *self.level.drones) if re.fullmatch(pattern, name))

    def _pose(self, name: str, *_: bool) -> wire.Struct:
        if name in self.level.drones:
            state = self.level.drones[name].state
            return wire.write_pose(state[:3], state[6:])
        gate = self.level.gates.get(name)
        if gate is None or self.faults.strikes("nan-pose"):
            return wire.write_pose([math.nan] * 3, gate_attitude(math.nan))
        return wire.write_pose(gate.position_m, gate_attitude(gate.yaw_rad))

    def _scale(self, name: str) -> wire.Struct:
        gate = self.level.gates.get(name)
        scale = (gate.width_m / GATE_OPENING_M, 1.0, gate.height_m / GATE_OPENING_M) if gate else (0.0, 0.0, 0.0)
        return dict(zip(wire.STRUCTS["Vector3"], scale, strict=True))

    def _move(self, name: str, pose: wire.Struct, _: bool) -> bool:
        if gate := self.level.gates.get(name):
            self.level.gates[name] = _gate(pose, gate.width_m, gate.height_m)
        return gate is not None

    def _spawn(self, name: str, asset: str, pose: wire.Struct, scale: wire.Struct, *_: bool) -> str:
        if asset != AirSimAddress.asset:
            raise InputError(f"There were no objects with name {asset} found in the Registry")
        if len(self.level.gates) >= MAX_LANDMARKS:
            raise InputError(f"the level holds {MAX_LANDMARKS} gates at most")
        while name in self.level.gates:
            name += "1"
        self.level.gates[name] = _gate(pose, GATE_OPENING_M * scale["x_val"], GATE_OPENING_M * scale["z_val"])
        return name


def _gate(pose: wire.Struct, width_m: float, height_m: float) -> Gate:
    position_m, attitude = wire.read_pose(pose)
    require_finite([*position_m, *attitude])
    gate = Gate(*gate_of_object(position_m, attitude), width_m, height_m)
    gate.check("the gate")
    return gate
