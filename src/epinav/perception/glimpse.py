"""A virtual camera aimed at the landmark and zoomed so that it fills the picture.

In a glimpse the landmark's look depends only on where it is seen from, not on where it falls in the
frame, so a small network reads it, and draws it, to a fraction of a pixel.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from epinav.core.camera import Camera

GLIMPSE_PX = 48


def _rays(width: int, height: int, focal_px: float) -> Tensor:
    """Forward-left-up directions through each pixel's centre, shape (3, height * width)."""
    up, left = torch.meshgrid(
        height / 2 - 0.5 - torch.arange(height), width / 2 - 0.5 - torch.arange(width), indexing="ij"
    )
    return torch.stack([torch.ones_like(up), left / focal_px, up / focal_px]).flatten(1)


def sight_rotation(poses: Tensor) -> Tensor:
    """R_camera_sight from poses in sight axes, shape (batch, 3, 3)."""
    (cr, cp, cy), (sr, sp, sy) = poses[:, 3:].cos().unbind(1), poses[:, 3:].sin().unbind(1)
    entries = [
        *(cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr),
        *(sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr),
        *(-sp, cp * sr, cp * cr),
    ]
    return torch.stack(entries, 1).reshape(-1, 3, 3)


def euler_change(poses: Tensor, turn_rad: Tensor) -> Tensor:
    """How twist and bearing change when the line of sight makes a small turn about its own axes."""
    twist, down = poses[:, 3], poses[:, 4]
    about_x, about_y, about_z = turn_rad.unbind(1)
    left = (about_y * twist.sin() + about_z * twist.cos()) / down.cos()
    return torch.stack([about_x + left * down.sin(), about_y * twist.cos() - about_z * twist.sin(), left], 1)


class Glimpser(nn.Module):
    """Cuts glimpses out of frames and pastes them back."""

    glimpse_rays: Tensor
    frame_rays: Tensor
    frame_zoom: Tensor

    def __init__(self, camera: Camera, radius_m: float) -> None:
        """`radius_m` is half the glimpse's width at the landmark's range."""
        super().__init__()
        self.camera, self.radius_m = camera, radius_m
        self.register_buffer("glimpse_rays", _rays(GLIMPSE_PX, GLIMPSE_PX, GLIMPSE_PX / 2), persistent=False)
        frame_rays = _rays(camera.width_px, camera.height_px, camera.focal_px)
        self.register_buffer("frame_rays", frame_rays, persistent=False)
        zoom = [1, 2 * camera.focal_px / camera.width_px, 2 * camera.focal_px / camera.height_px]
        self.register_buffer("frame_zoom", torch.tensor(zoom)[:, None], persistent=False)

    def half_angle(self, poses: Tensor) -> Tensor:
        """Tangent of half the glimpse's field of view, shape (batch, 1)."""
        return self.radius_m * torch.exp(-poses[:, 2:3])

    def cut(self, images: Tensor, poses: Tensor) -> Tensor:
        """Glimpses of `images`. What lies outside the frame is zero."""
        with torch.autocast(images.device.type, enabled=False):
            homography = self.frame_zoom * sight_rotation(poses) * self._widths(poses)[:, None, :]
            return _sample(images, homography @ self.glimpse_rays, GLIMPSE_PX, GLIMPSE_PX)

    def paste(self, glimpses: Tensor, poses: Tensor) -> Tensor:
        """Whole frames that hold `glimpses` where they belong, and zero elsewhere."""
        with torch.autocast(glimpses.device.type, enabled=False):
            homography = sight_rotation(poses).transpose(1, 2) / self._widths(poses)[:, :, None]
            return _sample(glimpses, homography @ self.frame_rays, self.camera.height_px, self.camera.width_px)

    def _widths(self, poses: Tensor) -> Tensor:
        half_angle = self.half_angle(poses)
        return torch.cat([torch.ones_like(half_angle), half_angle, half_angle], 1)


def _sample(images: Tensor, rays: Tensor, height: int, width: int) -> Tensor:
    grid = rays[:, 1:] / -rays[:, :1].clamp(min=1e-3)
    grid = grid.transpose(1, 2).reshape(-1, height, width, 2)
    return functional.grid_sample(images.float(), grid, align_corners=False)
