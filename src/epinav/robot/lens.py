"""From a robot's camera to the frames that a model reads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.core.geometry import Array, rotation_from_rpy

_SAMPLES = 4
"""Along each side of one of the model's pixels. Their mean stands for its area."""
_ASPECT_SLACK, _EDGE_SLACK = 0.02, 0.01
_LUMA = np.array([[0.299], [0.587], [0.114]], np.float32)


@dataclass(frozen=True)
class Lens:
    """A calibration, as in `sensor_msgs/CameraInfo`: the centre of the top left pixel is (0, 0).

    Attributes:
        rpy_rad: Of the camera's forward-left-up frame in the body's, if it is not mounted as the model's was.
    """

    width_px: int
    height_px: int
    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    distortion_model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()
    rpy_rad: tuple[float, ...] = ()

    @classmethod
    def pinhole(cls, width_px: int, height_px: int, horizontal_fov_rad: float) -> Lens:
        focal_px = Camera(width_px, height_px, horizontal_fov_rad).focal_px
        return cls(width_px, height_px, (focal_px, focal_px), ((width_px - 1) / 2, (height_px - 1) / 2))

    def project(self, right: Array, down: Array) -> tuple[Array, Array]:
        """The column and row at which it shows points one metre ahead."""
        k, r2 = np.append(self.distortion, np.zeros(8)), right**2 + down**2
        if self.distortion_model == "equidistant":
            radius = np.sqrt(r2 + 1e-18)
            angle = np.arctan(radius)
            scale = angle / radius * np.polyval([*k[3::-1], 1], angle**2)
            right, down = right * scale, down * scale
        elif self.distortion_model in ("plumb_bob", "rational_polynomial") or not k.any():
            scale = np.polyval([k[4], k[1], k[0], 1], r2) / np.polyval([k[7], k[6], k[5], 1], r2)
            right, down = (
                right * scale + 2 * k[2] * right * down + k[3] * (r2 + 2 * right**2),
                down * scale + 2 * k[3] * right * down + k[2] * (r2 + 2 * down**2),
            )
        else:
            raise InputError(
                f"distortion {self.distortion_model[:40]!r} is not plumb_bob, rational_polynomial or equidistant"
            )
        return self.focal_px[0] * right + self.centre_px[0], self.focal_px[1] * down + self.centre_px[1]


class Resampler:
    """For pictures of one size. With a `lens` they are warped into the model's camera, and without one only scaled."""

    def __init__(self, width_px: int, height_px: int, lens: Lens | None, camera: Camera, channels: int) -> None:
        within = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
        across, down = np.broadcast_arrays(
            within[:, None, None] + np.arange(camera.width_px),
            within[:, None, None, None] + np.arange(camera.height_px)[:, None],
        )
        if lens is None:
            _require_same_shape(width_px, height_px, camera)
            columns, rows = across * width_px / camera.width_px - 0.5, down * height_px / camera.height_px - 0.5
        elif (lens.width_px, lens.height_px) != (width_px, height_px):
            raise InputError(
                f"it is {width_px} x {height_px}, but was calibrated at {lens.width_px} x {lens.height_px}"
            )
        else:
            columns, rows = _warped(across, down, lens, camera)
        nearest = np.ravel_multi_index(np.rint([rows, columns]).astype(int), (height_px, width_px), mode="clip")
        self._picks, self._channels = np.reshape(nearest, (-1, camera.height_px, camera.width_px)), channels
        if (self._picks == self._picks[0]).all():
            self._picks = self._picks[:1]

    def __call__(self, pixels: Array) -> Array:
        if pixels.shape[2] < self._channels:
            raise InputError("it is grey, and the model reads colour")
        totals = pixels.reshape(-1, pixels.shape[2]).take(self._picks, axis=0).sum(0, dtype=np.uint16)
        means = totals / np.float32(len(self._picks))
        return np.asarray(np.rint(means if pixels.shape[2] == self._channels else means @ _LUMA), np.uint8)


def _require_same_shape(width_px: int, height_px: int, camera: Camera) -> None:
    if abs(width_px * camera.height_px / (height_px * camera.width_px) - 1) > _ASPECT_SLACK:
        raise InputError(
            f"it is {width_px} x {height_px}, which does not scale to the model's "
            f"{camera.width_px} x {camera.height_px}"
        )


def _warped(across: Array, down: Array, lens: Lens, camera: Camera) -> tuple[Array, Array]:
    """Where the lens shows what the model's camera would show at these distances from its left and top edges."""
    if not min(lens.focal_px) > 0:
        raise InputError("its calibration has no focal length")
    rays = np.stack(
        [np.full_like(down, camera.focal_px), camera.width_px / 2 - across, camera.height_px / 2 - down], -1
    )
    if lens.rpy_rad:
        rays = rays @ (camera.R_body_camera.T @ rotation_from_rpy(lens.rpy_rad))
    forward, left, up = np.moveaxis(rays, -1, 0)
    columns, rows = lens.project(-left / forward, -up / forward)
    off_centre = np.maximum(np.abs((columns + 0.5) / lens.width_px - 0.5), np.abs((rows + 0.5) / lens.height_px - 0.5))
    seen = (forward > 0) & (off_centre <= 0.5 + _EDGE_SLACK)
    if not seen.all():
        wide_deg, up_deg = np.degrees([camera.horizontal_fov_rad, camera.uptilt_rad])
        raise InputError(
            f"it covers only {np.floor(100 * seen.mean()):.0f}% of the model's view, which is "
            f"{wide_deg:.0f} degrees wide and tilted up by {up_deg:.0f}"
        )
    return columns, rows
