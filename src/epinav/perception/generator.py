"""Networks that draw the frame expected at a pose."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from epinav.core.dataset import Domain
from epinav.perception.glimpse import GLIMPSE_PX, Glimpser
from epinav.perception.layers import PoseBox, as_frames, as_images

_FREQUENCIES = 64
_BACKDROP_SHRINK = 4


class FourierDecoder(nn.Module):
    """Random Fourier features of values in -1..1, then transposed convolutions up to an image."""

    frequencies: Tensor

    def __init__(self, inputs: int, shape: tuple[int, int, int], width: int, scales: tuple[float, float]) -> None:
        """`shape` is (channels, height, width). Frequencies spread over `scales`, in radians a unit."""
        super().__init__()
        channels, self.height, self.width = shape
        spread = torch.logspace(math.log10(scales[0]), math.log10(scales[1]), _FREQUENCIES)
        self.register_buffer("frequencies", torch.randn(inputs, _FREQUENCIES) * spread)
        seed_shape = (width, math.ceil(self.height / 8), math.ceil(self.width / 8))
        self.layers = nn.Sequential(
            nn.Linear(2 * _FREQUENCIES, 96),
            nn.SiLU(),
            nn.Linear(96, math.prod(seed_shape)),
            nn.Unflatten(1, seed_shape),
            nn.SiLU(),
            nn.ConvTranspose2d(width, width, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose2d(width, 16, 4, 2, 1),
            nn.ReLU(),
            # The same as a last transposed convolution, but CPUs are slow with three output channels.
            nn.Conv2d(16, 4 * channels, 3, padding=1),
            nn.PixelShuffle(2),
        )

    def forward(self, unit: Tensor) -> Tensor:
        phases = (unit[:, :, None] * self.frequencies).sum(1)
        images: Tensor = self.layers(torch.cat([phases.sin(), phases.cos()], 1))
        return images[:, :, : self.height, : self.width].float()


class Generator(nn.Module, ABC):
    """Poses in; uint8 frames out."""

    def __init__(self, box: PoseBox) -> None:
        super().__init__()
        self.box = box

    def forward(self, poses: Tensor) -> Tensor:
        return as_frames(self.draw(poses))

    @abstractmethod
    def draw(self, poses: Tensor) -> Tensor:
        """Images in -1..1, shape (batch, channels, height, width)."""

    def loss(self, frames: Tensor, poses: Tensor) -> Tensor:
        return functional.mse_loss(self.draw(poses), as_images(frames))


class PlainGenerator(Generator):
    """One decoder for the whole frame, for any pose space."""

    def __init__(self, domain: Domain, code: PoseBox, detail: float) -> None:
        """`detail` is the highest frequency that the images call for, in radians a half-width."""
        super().__init__(code)
        height, width, channels = domain.frame_shape
        self.decoder = FourierDecoder(code.size, (channels, height, width), 32, (min(1.0, detail / 2), detail))

    def draw(self, poses: Tensor) -> Tensor:
        return torch.as_tensor(self.decoder(self.box.to_unit(poses)))


class SightGenerator(Generator):
    """A coarse backdrop, and over it a sharp glimpse of the landmark."""

    feather: Tensor

    def __init__(self, domain: Domain, glimpser: Glimpser) -> None:
        super().__init__(PoseBox(domain.lower, domain.upper))
        height, width, channels = domain.frame_shape
        self.glimpser = glimpser
        backdrop_shape = (channels, height // _BACKDROP_SHRINK, width // _BACKDROP_SHRINK)
        self.backdrop = FourierDecoder(6, backdrop_shape, 16, (0.3, 1.5))
        self.landmark = FourierDecoder(3, (channels, GLIMPSE_PX, GLIMPSE_PX), 32, (1.0, 8.0))
        edge = (torch.minimum(torch.arange(GLIMPSE_PX), torch.arange(GLIMPSE_PX).flip(0)) / 3).clamp(max=1)
        self.register_buffer("feather", (edge[:, None] * edge)[None, None], persistent=False)

    def draw(self, poses: Tensor) -> Tensor:
        unit = self.box.to_unit(poses)
        backdrop = functional.interpolate(self.backdrop(unit), scale_factor=_BACKDROP_SHRINK, mode="bilinear")
        glimpses = self.landmark(unit[:, :3])
        pasted = self.glimpser.paste(torch.cat([glimpses, torch.ones_like(glimpses[:, :1])], 1) * self.feather, poses)
        return torch.as_tensor(pasted[:, :-1] + (1 - pasted[:, -1:]) * backdrop)

    def loss(self, frames: Tensor, poses: Tensor) -> Tensor:
        images, unit = as_images(frames), self.box.to_unit(poses)
        glimpses = self.glimpser.cut(images, poses)
        in_frame = (glimpses != 0).any(1, keepdim=True)
        landmark = ((self.landmark(unit[:, :3]) - glimpses) * in_frame).square().mean()
        some = len(images) // 4
        backdrop = functional.avg_pool2d(images[:some], _BACKDROP_SHRINK)
        return torch.as_tensor(landmark + functional.mse_loss(self.backdrop(unit[:some]), backdrop))
