"""What `--sim` names."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from epinav.core.errors import InputError
from epinav.core.geometry import GRAVITY_MPS2
from epinav.core.track import GATE_OPENING_M
from epinav.core.vehicle import Vehicle

BUILTIN, AIRSIM_PORT = "builtin", 41451
AIRSIM_VEHICLE = Vehicle(max_thrust_n=4 * 4.179, radius_m=0.49, max_speed_mps=8.0, max_tilt_rad=0.7)
"""AirSim's default quadrotor: 1 kg, four rotors, and 0.98 m across."""
AIRSIM_HOVER_THROTTLE = AIRSIM_VEHICLE.mass_kg * GRAVITY_MPS2 / AIRSIM_VEHICLE.max_thrust_n

_CHOICES = {"control": ("rates", "velocity"), "pixels": ("", "bgr", "rgb", "png")}
_RANGES = {"fps": (1, 50), "opening": (0.1, 20), "timeout": (0.05, 600), "roam": (0, 1000), "env": (0, 2**31)}


@dataclass(frozen=True)
class AirSimAddress:
    """`airsim://HOST:PORT?NAME=VALUE&...`, where the names are the other fields. docs/airsim.md explains them."""

    host: str = "127.0.0.1"
    port: int = AIRSIM_PORT
    vehicle: str = ""
    camera: str = ""
    fps: float = 10.0
    control: str = "rates"
    pixels: str = ""
    asset: str = "RedGate16x16"
    opening: float = GATE_OPENING_M
    roam: float = 20.0
    timeout: float = 10.0

    @classmethod
    def parse(cls, text: str) -> AirSimAddress:
        return cls(**_fields(text, "airsim", cls))

    def __str__(self) -> str:
        return f"AirSim at {_joined(self.host, self.port)}"


@dataclass(frozen=True)
class IsaacAddress:
    """`isaac://HOST:PORT?source=NAME&env=N`. The host and port are the sim bridge's, and may be left out."""

    host: str = ""
    port: int = 0
    source: str = "isaac"
    env: int = 0
    timeout: float = 60.0

    @classmethod
    def parse(cls, text: str) -> IsaacAddress:
        return cls(**_fields(text, "isaac", cls))

    def bridge(self, usual_port: int) -> str | None:
        return _joined(self.host or "127.0.0.1", self.port or usual_port) if self.host or self.port else None


def _joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _fields(text: str, scheme: str, kind: Any) -> Mapping[str, Any]:
    try:
        parts = urlsplit(text)
        place = {"host": parts.hostname, "port": parts.port}
    except ValueError as error:
        raise InputError(f"the simulator {text[:80]!r} is no address: {error}") from None
    if parts.scheme != scheme or parts.path.strip("/") or parts.fragment or parts.username:
        raise InputError(f"the simulator must be {BUILTIN} or {scheme}://HOST:PORT, got {text[:80]!r}")
    types = {field.name: type(field.default) for field in dataclasses.fields(kind) if field.name not in place}
    options = {name: _option(name, value, types) for name, value in parse_qsl(parts.query, keep_blank_values=True)}
    return {name: value for name, value in place.items() if value} | options


def _option(name: str, text: str, types: Mapping[str, type]) -> Any:
    if name not in types:
        raise InputError(f"the simulator's address has no option {name[:40]!r}: choose from {', '.join(types)}")
    if text not in _CHOICES.get(name, (text,)):
        raise InputError(f"{name} must be one of {', '.join(filter(None, _CHOICES[name]))}, got {text[:40]!r}")
    if name not in _RANGES:
        return text
    least, most = _RANGES[name]
    try:
        value = types[name](text)
    except ValueError:
        value = None
    if value is None or not least <= value <= most:
        raise InputError(f"{name} must be a number from {least:g} to {most:g}, got {text[:40]!r}")
    return value
