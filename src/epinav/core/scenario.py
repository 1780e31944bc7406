"""What a simulator is asked to run, and the truth that it keeps for the scorer."""

from dataclasses import dataclass
from enum import Enum

from epinav.core.camera import Camera
from epinav.core.geometry import Array
from epinav.core.track import Gate, Track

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


@dataclass(frozen=True, eq=False)
class Scenario:
    track: Track
    laps: int = 3
    seed: int = 0
    camera: Camera | None = Camera()  # noqa: RUF009 (it is frozen)
    gps: bool = True
    realtime: bool = False
    faults: tuple[Fault, ...] = ()

    @property
    def gates(self) -> tuple[Gate, ...]:
        """Every gate of every lap, in order."""
        return self.track.gates * self.laps


@dataclass(frozen=True, eq=False, slots=True)
class Truth:
    """`state` is position, velocity and quaternion. `in_band` is whether that lies in `GPS_GAP_M`."""

    stamp_s: float
    state: Array
    in_band: bool
