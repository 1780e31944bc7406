"""Networks that read a pose from a frame."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from epinav.core.dataset import Domain
from epinav.perception.layers import ExactLinear, PoseBox, as_images, conv_block

FEATURES = 192
_NOISE_WIDTH = 0.1


class PoseNetwork(nn.Module, ABC):
    """Frames in; poses out, with the last hidden layer for the variance head."""

    def __init__(self, box: PoseBox) -> None:
        super().__init__()
        self.box = box

    @abstractmethod
    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """Poses (batch, axes) and features (batch, FEATURES) of uint8 frames."""

    @abstractmethod
    def loss(self, frames: Tensor, poses: Tensor) -> Tensor:
        """What training minimises."""


class PlainPoseNetwork(PoseNetwork):
    """Strided convolutions and a regression, for any pose space."""

    def __init__(self, domain: Domain, code: PoseBox) -> None:
        super().__init__(code)
        height, width, channels = domain.frame_shape
        blocks, outputs = [], 24
        while max(height, width) > 4:
            blocks.append(conv_block(channels, outputs, 3, 2))
            channels, outputs = outputs, min(2 * outputs, 96)
            height, width = (height + 1) // 2, (width + 1) // 2
        self.body = nn.Sequential(*blocks, nn.Flatten(), nn.Linear(channels * height * width, FEATURES), nn.SiLU())
        self.head = ExactLinear(FEATURES, code.size)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(as_images(frames))
        return self.box.from_unit(self.head(features)), features

    def loss(self, frames: Tensor, poses: Tensor) -> Tensor:
        images = as_images(frames)
        # Fresh noise keeps it from learning a featureless place by the grain of each image.
        noisy = torch.add(images, torch.rand_like(images).sub_(0.5), alpha=_NOISE_WIDTH)
        return functional.smooth_l1_loss(self.head(self.body(noisy)), self.box.to_unit(poses), beta=0.02)


class WithVarianceHead(nn.Module):
    """The published baseline: a frozen pose network, and a head that learns each axis's error."""

    def __init__(self, network: PoseNetwork) -> None:
        super().__init__()
        self.network = network
        self.head = nn.Sequential(nn.Linear(FEATURES, 48), nn.SiLU(), ExactLinear(48, len(network.box.centre)))

    def log_sd(self, features: Tensor) -> Tensor:
        return torch.as_tensor(self.head(features) + torch.log(0.02 * self.network.box.half_width))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        poses, features = self.network(frames)
        return poses, self.log_sd(features).exp()
