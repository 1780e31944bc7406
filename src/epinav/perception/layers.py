"""Pieces that the networks share."""

import torch
from torch import Tensor, nn

from epinav.core.geometry import Array


def as_images(frames: Tensor) -> Tensor:
    """uint8 frames (batch, height, width, channels) as floats in -1..1 (batch, channels, height, width)."""
    return frames.float().mul_(2 / 255).sub_(1).permute(0, 3, 1, 2)


def as_frames(images: Tensor) -> Tensor:
    """The inverse of `as_images`."""
    return ((images.float() + 1) * 127.5 + 0.5).clamp(0, 255).permute(0, 2, 3, 1).to(torch.uint8)


def conv_block(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


class ExactLinear(nn.Linear):
    """A last layer that stays in float32 under mixed precision, whose three digits are too few for a pose."""

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())


class PoseBox(nn.Module):
    """Maps the model's range of poses to -1..1 and back."""

    centre: Tensor
    half_width: Tensor

    def __init__(self, lower: Array, upper: Array) -> None:
        super().__init__()
        self.size = len(lower)
        self.register_buffer("centre", torch.tensor((upper + lower) / 2, dtype=torch.float32))
        self.register_buffer("half_width", torch.tensor((upper - lower) / 2, dtype=torch.float32))

    def to_unit(self, poses: Tensor) -> Tensor:
        return (poses - self.centre) / self.half_width

    def from_unit(self, unit: Tensor) -> Tensor:
        return self.centre + unit * self.half_width
