"""What sensors and perception report. Stamps are seconds on the caller's clock."""

from dataclasses import dataclass
from enum import Enum

from epinav.core.geometry import Array


class MotionSource(Enum):
    IMU = "imu"
    COMMAND = "command"


@dataclass(frozen=True, eq=False, slots=True)
class Motion:
    """Mean specific force and body rate, in the body frame, over the interval that ends at the stamp.

    From `COMMAND`, the specific force is thrust over mass, and the filter adds drag itself.
    """

    stamp_s: float
    sequence: int
    specific_force_mps2: Array
    body_rate_radps: Array
    source: MotionSource = MotionSource.IMU


@dataclass(frozen=True, eq=False, slots=True)
class Fix:
    """Position and attitude in the world from GPS or the like, with independent errors on each axis."""

    stamp_s: float
    sequence: int
    position_m: Array
    quaternion_wxyz: Array
    position_sd_m: float
    attitude_sd_rad: float


@dataclass(frozen=True, eq=False, slots=True)
class Frame:
    """A picture, shape (height, width, channels) uint8, stamped when it was exposed."""

    stamp_s: float
    sequence: int
    pixels: Array


class FrameQuality(Enum):
    USABLE = "usable"
    DARK = "dark"
    GLARE = "glare"
    FLAT = "flat"
    FOGGED = "fogged"


@dataclass(frozen=True, eq=False, slots=True)
class Sighting:
    """What perception read from one frame. It does not know which landmark it saw.

    Attributes:
        pose: The camera relative to the landmark, in the model's pose space.
        learned_sd: The variance head's estimate of each axis's error.
        digest: A checksum of the pixels, by which the filter notices a frozen camera.
    """

    stamp_s: float
    sequence: int
    pose: Array
    learned_sd: Array
    quality: FrameQuality
    digest: int
    model_hash: str


@dataclass(frozen=True, eq=False, slots=True)
class Readings:
    """Everything the robot's sensors delivered since they were last read."""

    stamp_s: float
    motions: tuple[Motion, ...] = ()
    fixes: tuple[Fix, ...] = ()
    frames: tuple[Frame, ...] = ()
