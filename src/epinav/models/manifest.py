"""`manifest.json`: everything about a pose model except its weights."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from epinav.core.camera import Camera
from epinav.core.pose_space import PoseSpace
from epinav.models.bundle import Record
from epinav.models.conventions import Conventions


class Drift(Record):
    """How perception error persists, for each whitened axis.

    `share` of its variance is a Gauss-Markov process whose correlation falls to 1/e once the pose
    has moved `length`, in half-widths of the trusted range. The rest is white.
    """

    share: tuple[Annotated[float, Field(ge=0, lt=1)], ...]
    length: tuple[PositiveFloat, ...]


class FrameLimits(Record):
    """What clean frames stay within. Intensities are in 0..1."""

    min_brightness: float
    max_brightness: float
    min_contrast: float
    min_colour: float
    max_haze: float


class Training(Record):
    dataset: str
    images: int
    steps: int
    seed: int
    minutes: float
    device: str


class Accuracy(Record):
    """Measured on held-out training data. Errors are by Cartesian axis, in metres and radians."""

    images: int
    median_error: dict[str, float]
    coverage_95: float
    outlier_share: float


class Calibration(Record):
    """
    Attributes:
        failures: Why the field cannot be trusted, going by held-out images. Empty if it can.
        without_cycle: Why no usable generator could be trained, or empty if the field uses the cycle.
        rms_error: On each pose axis.
    """

    failures: tuple[str, ...]
    without_cycle: str
    rms_error: tuple[float, ...]


class Manifest(Record):
    """
    Attributes:
        level: See `PoseSpace`.
        wanted_lower, wanted_upper: The poses that the model is for. Around a scene the trusted range is wider.
        origin: What the networks' poses are measured from, since float32 cannot hold a map's coordinates.
        conventions: Of the user's own pose network, if that is what the model holds.
    """

    format_version: Literal[1, 2] = 2
    pose_axes: tuple[str, ...]
    level: tuple[tuple[float, float, float], tuple[float, float, float]] | None = None
    trusted_lower: tuple[float, ...]
    trusted_upper: tuple[float, ...]
    wanted_lower: tuple[float, ...] | None = None
    wanted_upper: tuple[float, ...] | None = None
    origin: tuple[float, ...] | None = None
    camera: Camera
    channels: Literal[1, 3]
    landmark_size_m: tuple[PositiveFloat, PositiveFloat] | None
    conventions: Conventions | None = None
    drift: Drift
    frame_limits: FrameLimits
    training: Training
    accuracy: Accuracy
    calibration: Calibration | None = None
    sha256: dict[str, str]

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        size = PoseSpace(self.pose_axes).size
        per_axis = (self.trusted_lower, self.trusted_upper, self.drift.share, self.drift.length)
        optional = filter(None, (self.wanted_lower, self.wanted_upper, self.origin))
        if any(len(values) != size for values in (*per_axis, *optional)):
            raise ValueError(f"the ranges, the origin and the drift need one value for each of {size} pose axes")
        if any(low >= high for low, high in zip(self.trusted_lower, self.trusted_upper, strict=True)):
            raise ValueError("trusted_lower must be below trusted_upper on every axis")
        return self
