"""What a simulator is asked to run, and the truth that it keeps for the scorer."""

import re
from dataclasses import dataclass
from enum import Enum

from epinav.core.camera import Camera
from epinav.core.checks import require_few
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.sim_address import AIRSIM_VEHICLE, BUILTIN, AirSimAddress
from epinav.core.track import Gate, Track, check_landmarks
from epinav.core.vehicle import Vehicle

MAX_LAPS = MAX_FAULTS = 100
TICK_S = 0.02
CAMERA_HZ, GPS_HZ = 30, 10
GPS_POSITION_SD_M, GPS_ATTITUDE_SD_RAD = 0.05, 0.02
GPS_GAP_M = (2.0, 7.0)
"""There is no GPS in this band before the next gate (Nagami and Schwager 2024)."""


class FaultKind(Enum):
    BLACK = "black"
    GLARE = "glare"
    FOG = "fog"
    FROZEN = "frozen"
    IMU_DROPOUT = "imu-dropout"
    GPS_JUMP = "gps-jump"
    SHOVE = "shove"


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    start_s: float
    duration_s: float

    @classmethod
    def parse(cls, text: str) -> "Fault":
        """From `KIND@START+DURATION`, in seconds."""
        match = re.fullmatch(r"([a-z-]+)@(\d+\.?\d*)\+(\d*\.?\d+)", text)
        kinds = [kind.value for kind in FaultKind]
        if match is None or match[1] not in kinds:
            raise InputError(f"fault {text!r} must look like fog@10+2, with a kind from {', '.join(kinds)}")
        return cls(FaultKind(match[1]), float(match[2]), float(match[3]))

    def __str__(self) -> str:
        return f"{self.kind.value}@{self.start_s:g}+{self.duration_s:g}"


@dataclass(frozen=True, eq=False)
class Scenario:
    track: Track
    laps: int = 3
    seed: int = 0
    camera: Camera | None = Camera()  # noqa: RUF009 (it is frozen)
    gps: bool = True
    realtime: bool = False
    faults: tuple[Fault, ...] = ()
    gps_gap: bool = True
    """Whether GPS is withheld in `GPS_GAP_M`."""
    sim: str = BUILTIN
    """Or an `AirSimAddress`."""

    def __post_init__(self) -> None:
        if not 1 <= self.laps <= MAX_LAPS:
            raise InputError(f"laps must be from 1 to {MAX_LAPS}, got {self.laps}")
        if not 0 <= self.seed < 2**63:
            raise InputError(f"seed must be from 0 to 2^63 - 1, got {self.seed}")
        if not self.track.gates:
            raise InputError("track.gates is empty")
        check_landmarks("track.gates", self.track.gates)
        require_few("faults", self.faults, MAX_FAULTS)
        if self.camera is not None:
            self.camera.check()
        if self.airsim is not None and self.faults:
            raise InputError("faults can be staged only in the built-in simulator")

    @property
    def airsim(self) -> AirSimAddress | None:
        return None if self.sim == BUILTIN else AirSimAddress.parse(self.sim)

    @property
    def vehicle(self) -> Vehicle:
        """The one that its simulator flies, unless told of another."""
        return Vehicle() if self.airsim is None else AIRSIM_VEHICLE

    @property
    def camera_hz(self) -> float:
        return 0 if self.camera is None else CAMERA_HZ if self.airsim is None else self.airsim.fps

    @property
    def gates(self) -> tuple[Gate, ...]:
        """Every gate of every lap, in order."""
        return self.track.gates * self.laps


@dataclass(frozen=True, eq=False, slots=True)
class Truth:
    """`state` is position, velocity and quaternion. `in_band` is whether that lies in `GPS_GAP_M`.

    `touching` is whether the drone is in contact with anything, from a simulator that judges that itself.
    """

    stamp_s: float
    state: Array
    in_band: bool
    touching: bool | None = None


@dataclass(frozen=True, slots=True)
class Score:
    """A race so far. `error_m`, `sd_m` and `nees` are of position, now."""

    gates_passed: int
    gates_missed: int
    gates_total: int
    collisions: int
    error_m: float
    sd_m: float
    nees: float
