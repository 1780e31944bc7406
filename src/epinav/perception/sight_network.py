"""A pose network for landmarks of known size: find it in the frame, then read it from a glimpse."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from epinav.core.camera import Camera
from epinav.core.dataset import Domain
from epinav.perception.glimpse import GLIMPSE_PX, Glimpser, euler_change
from epinav.perception.layers import ExactLinear, PoseBox, as_images, conv_block
from epinav.perception.pose_network import FEATURES, PoseNetwork

_CELL_PX = 16
_READINGS = 2
"""The second glimpse is centred by the first reading, which leaves less to correct."""
_AIM_ERROR = (0.1, 0.12, 0.1, 0.1)
"""What the reader learns to correct: log range, twist [rad], and two offsets in glimpse half-widths."""
_LOSS_WEIGHTS = (1.0, 1.0, 3.0, 2.0, 4.0, 4.0)


class Finder(nn.Module):
    """Each cell of the frame votes on whether the nearest landmark is centred in it, and roughly how."""

    cell_centres_px: Tensor

    def __init__(self, camera: Camera, channels: int) -> None:
        super().__init__()
        self.focal_px = camera.focal_px
        self.stem = nn.Sequential(conv_block(channels, 16, 4, 4), conv_block(16, 32, 3, 2), conv_block(32, 48, 3, 2))
        self.context = nn.ModuleList(conv_block(48, 48, 3, 1) for _ in range(3))
        self.head = ExactLinear(48, 5)
        up, left = torch.meshgrid(
            (camera.height_px - _CELL_PX) / 2 - torch.arange(0, camera.height_px, _CELL_PX),
            (camera.width_px - _CELL_PX) / 2 - torch.arange(0, camera.width_px, _CELL_PX),
            indexing="ij",
        )
        self.register_buffer("cell_centres_px", torch.stack([left, up], -1).flatten(0, 1), persistent=False)

    def votes(self, images: Tensor) -> Tensor:
        """Per cell: a logit, log range, twist, and the centre's offset left and up in cells."""
        features = self.stem(images)
        for block in self.context:
            features = features + block(features)
        return torch.as_tensor(self.head(features.flatten(2).transpose(1, 2)))

    def forward(self, images: Tensor) -> Tensor:
        """A pose in sight axes that is good enough to aim a glimpse. Its view angles are zero."""
        votes = self.votes(images)
        best = votes[..., 0].argmax(1)
        vote = votes.gather(1, best[:, None, None].expand(-1, 1, 5))[:, 0]
        left, up = ((self.cell_centres_px[best] + _CELL_PX * vote[:, 3:]) / self.focal_px).unbind(1)
        down = torch.atan(-up / torch.sqrt(1 + left * left))
        zero = torch.zeros_like(left)
        return torch.stack([zero, zero, vote[:, 1], vote[:, 2], down, left.atan()], 1)

    def loss(self, images: Tensor, poses: Tensor) -> Tensor:
        votes = self.votes(images)
        centre_px = self.focal_px * torch.stack([poses[:, 5].tan(), -poses[:, 4].tan() / poses[:, 5].cos()], 1)
        offsets = (centre_px[:, None] - self.cell_centres_px) / _CELL_PX
        shares = torch.softmax(-4 * offsets.square().sum(-1), 1)
        targets = torch.cat([poses[:, None, 2:4].expand(-1, offsets.shape[1], -1), offsets], -1)
        misfit = ((votes[..., 1:] - targets).abs().sum(-1) * shares).sum(1)
        return misfit.mean() + 0.5 * functional.cross_entropy(votes[..., 0], shares)


class SightPoseNetwork(PoseNetwork):
    """The finder, then the reader."""

    aim_error: Tensor
    loss_weights: Tensor

    def __init__(self, domain: Domain, glimpser: Glimpser) -> None:
        super().__init__(PoseBox(domain.lower, domain.upper))
        channels = domain.channels
        self.glimpser = glimpser
        self.finder = Finder(domain.camera, channels)
        self.reader = nn.Sequential(
            conv_block(channels, 16, 4, 2),
            conv_block(16, 32, 3, 2),
            conv_block(32, 64, 3, 2),
            conv_block(64, 96, 3, 2),
            nn.Flatten(),
            nn.Linear(96 * (GLIMPSE_PX // 16) ** 2, FEATURES),
        )
        self.context = nn.Linear(4, FEATURES)
        self.mixer = nn.Sequential(nn.SiLU(), nn.Linear(FEATURES, FEATURES), nn.SiLU())
        self.head = ExactLinear(FEATURES, 6)
        self.register_buffer("aim_error", torch.tensor(_AIM_ERROR), persistent=False)
        self.register_buffer("loss_weights", torch.tensor(_LOSS_WEIGHTS), persistent=False)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        images = as_images(frames)
        poses = self.finder(images)
        for _ in range(_READINGS):
            poses, features = self.read(images, poses)
        return poses, features

    def read(self, images: Tensor, aim: Tensor) -> tuple[Tensor, Tensor]:
        """Poses read from glimpses aimed at `aim`."""
        glimpses = self.glimpser.cut(images, aim).contiguous(memory_format=torch.channels_last)
        features = self.mixer(self.reader(glimpses) + self.context(self.box.to_unit(aim)[:, 2:]))
        reading = self.head(features)
        return torch.cat([0.3 * reading[:, :2], self._moved(aim, reading[:, 2:])], 1), features

    def loss(self, frames: Tensor, poses: Tensor) -> Tensor:
        images = as_images(frames)
        miss = torch.randn_like(poses[:, 2:]) * torch.rand_like(poses[:, :1]).square() * 1.5
        aim = torch.cat([poses[:, :2], self._moved(poses, miss)], 1)
        error = self.read(images, aim)[0] - poses
        error = torch.cat([error[:, :4], error[:, 4:] / self.glimpser.half_angle(poses)], 1) * self.loss_weights
        # A logarithm spends the network on views that can be read precisely, not on hopeless ones.
        reading = torch.log(torch.sqrt(error.square() + 1e-5) + 0.04).mean()
        some = len(images) // 2  # the finder's task is the easier one
        return reading + self.finder.loss(images[:some], poses[:some])

    def _moved(self, aim: Tensor, by: Tensor) -> Tensor:
        """Range, twist and bearing after moving the aim `by` multiples of `_AIM_ERROR`."""
        step = by * self.aim_error
        turn_rad = torch.cat([step[:, 1:2], step[:, 2:] * self.glimpser.half_angle(aim)], 1)
        return aim[:, 2:] + torch.cat([step[:, :1], euler_change(aim, turn_rad)], 1)
