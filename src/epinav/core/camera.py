"""A pinhole camera and how it is mounted."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from epinav.core.checks import require_finite
from epinav.core.errors import InputError
from epinav.core.geometry import Array, rotation_from_rpy

_MOST_PIXELS = 1024


@dataclass(frozen=True)
class Camera:
    """Square pixels and a centred optical axis. Its frame is forward-left-up.

    It sits at `offset_m` in the body frame, panned left, then tilted up, then rolled about its own axis.
    """

    width_px: int = 128
    height_px: int = 96
    horizontal_fov_rad: float = np.pi / 2
    uptilt_rad: float = 0.2
    pan_rad: float = 0.0
    roll_rad: float = 0.0
    offset_m: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def check(self) -> None:
        if not (0 < self.width_px <= _MOST_PIXELS and 0 < self.height_px <= _MOST_PIXELS):
            raise InputError(f"camera.width_px and camera.height_px must be from 1 to {_MOST_PIXELS}")
        if not 0.01 < self.horizontal_fov_rad < 3.1:
            raise InputError(f"camera.horizontal_fov_rad must be between 0.01 and 3.1, got {self.horizontal_fov_rad}")
        for name in ("uptilt_rad", "pan_rad", "roll_rad"):
            require_finite(f"camera.{name}", getattr(self, name), ())
        require_finite("camera.offset_m", np.array(self.offset_m), (3,))

    @property
    def focal_px(self) -> float:
        return float(self.width_px / 2 / np.tan(self.horizontal_fov_rad / 2))

    @property
    def R_body_camera(self) -> Array:
        return _mounting(self.roll_rad, self.uptilt_rad, self.pan_rad).copy()

    def pose_on(self, body_m: Array, R_world_body: Array) -> tuple[Array, Array]:
        """The camera's position and rotation, in the frame that the body's are given in."""
        return body_m + R_world_body @ self.offset_m, R_world_body @ self.R_body_camera


@lru_cache(16)
def _mounting(roll_rad: float, uptilt_rad: float, pan_rad: float) -> Array:
    return rotation_from_rpy([roll_rad, -uptilt_rad, pan_rad])
