"""What the filter is told about the sensors of a log."""

from collections.abc import Sequence
from dataclasses import dataclass

from epinav.core.camera import Camera
from epinav.core.checks import require_positive
from epinav.core.errors import InputError
from epinav.core.track import Landmark
from epinav.filtering.drag import RotorDrag
from epinav.models.folder import Model


@dataclass(frozen=True)
class ImuTuning:
    """Densities that are None are fitted to the log.

    Attributes:
        gyro_jitter_root_s: The gyro's further density for each rad/s of its rate, as unsteady stamps or scale cause.
        accel_bias_mps2, gyro_bias_radps: The sd of each axis's bias at the start.
    """

    accel_mps2_per_root_hz: float | None = None
    gyro_radps_per_root_hz: float | None = None
    gyro_jitter_root_s: float | None = None
    accel_bias_mps2: float = 0.15
    gyro_bias_radps: float = 0.005


@dataclass(frozen=True)
class Settings:
    """
    Attributes:
        model, filter: What reads the images, and the name of its noise model.
        landmarks: By default the log's gates, or else one at the origin.
        mount: Where the camera is on the body, in place of the model's own. With no model, the poses are that camera's.
        position_sd_m, attitude_sd_rad: Of each axis of a pose. By default what the log states, or else their scatter.
        drag: For a multirotor, whose accelerometer also measures its velocity.
        start: The body's position and yaw at the first IMU sample. By default the first measurement gives them.
    """

    model: Model | None = None
    filter: str = "calibrated"
    landmarks: Sequence[Landmark] | None = None
    mount: Camera | None = None
    position_sd_m: float | None = None
    attitude_sd_rad: float | None = None
    imu: ImuTuning = ImuTuning()
    drag: RotorDrag | None = None
    start: Landmark | None = None

    def __post_init__(self) -> None:
        sds = {"position_sd_m": self.position_sd_m, "attitude_sd_rad": self.attitude_sd_rad}
        for name, value in (sds | vars(self.imu)).items():
            if value is not None:
                require_positive(name, value, zero_allowed=name == "gyro_jitter_root_s")
        if self.model is None and (self.filter != "calibrated" or self.landmarks):
            raise InputError("--filter and --track are for images, which need --model")
