"""A pinhole camera and how it is mounted."""

from dataclasses import dataclass

import numpy as np

from epinav.core.geometry import Array, rotation_from_rpy


@dataclass(frozen=True)
class Camera:
    """Square pixels, centred optical axis, at the body's origin. Its frame is forward-left-up."""

    width_px: int = 128
    height_px: int = 96
    horizontal_fov_rad: float = np.pi / 2
    uptilt_rad: float = 0.2

    @property
    def focal_px(self) -> float:
        return float(self.width_px / 2 / np.tan(self.horizontal_fov_rad / 2))

    @property
    def R_body_camera(self) -> Array:
        return rotation_from_rpy([0.0, -self.uptilt_rad, 0.0])
