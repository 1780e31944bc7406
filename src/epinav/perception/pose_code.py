"""Poses as numbers of about unit size with no jump anywhere, which is what networks read and write best."""

import torch
from torch import Tensor

from epinav.core.dataset import Domain
from epinav.perception.layers import PoseBox

_RPY = ("roll", "pitch", "yaw")


class PoseCode(PoseBox):
    """Lengths are scaled to -1..1. Three angles become two columns of their rotation; fewer, sines and cosines.

    Those entries are magnified if the angles have a narrow range.
    """

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain.lower, domain.upper)
        self._angles = domain.space.is_angle.nonzero()[0].tolist()
        self._lengths = (~domain.space.is_angle).nonzero()[0].tolist()
        places = [*self._lengths, *self._angles]
        self._order = sorted(range(len(places)), key=places.__getitem__)
        self._rpy = [self._angles.index(domain.space.axes.index(a)) for a in _RPY] if len(self._angles) == 3 else []
        self.size = len(self._lengths) + 2 * len(self._angles)

    def to_unit(self, poses: Tensor) -> Tensor:
        lengths = super().to_unit(poses)[:, self._lengths]
        if not self._angles:
            return lengths
        angles = poses[:, self._angles]
        return torch.cat([lengths, (self._entries(angles) - self._middle()) / self._spread()], 1)

    def from_unit(self, unit: Tensor) -> Tensor:
        count = len(self._lengths)
        lengths = self.centre[self._lengths] + unit[:, :count] * self.half_width[self._lengths]
        if not self._angles:
            return lengths
        first, second = (unit[:, count:] * self._spread() + self._middle()).chunk(2, 1)
        return torch.cat([lengths, self._angles_of(first, second)], 1)[:, self._order]

    def _middle(self) -> Tensor:
        """The mean of the entries over the range, roughly: they shrink to nothing over a full turn."""
        narrowness = 1 - self.half_width[self._angles].max() / torch.pi
        return self._entries(self.centre[None, self._angles]) * narrowness

    def _spread(self) -> Tensor:
        return self.half_width[self._angles].max().clamp(max=1)

    def _entries(self, angles: Tensor) -> Tensor:
        if not self._rpy:
            return torch.cat([angles.sin(), angles.cos()], 1)
        (sr, sp, sy), (cr, cp, cy) = angles[:, self._rpy].sin().unbind(1), angles[:, self._rpy].cos().unbind(1)
        return torch.stack([cy * cp, sy * cp, -sp, cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, cp * sr], 1)

    def _angles_of(self, first: Tensor, second: Tensor) -> Tensor:
        if not self._rpy:
            return torch.atan2(first, second)
        x, y, z = first.unbind(1)
        yaw, pitch = torch.atan2(y, x), torch.atan2(-z, torch.sqrt(x * x + y * y))
        # The second column, in the frame that has the first as its x axis and no roll.
        left = second[:, 1] * yaw.cos() - second[:, 0] * yaw.sin()
        up = (second[:, 0] * yaw.cos() + second[:, 1] * yaw.sin()) * pitch.sin() + second[:, 2] * pitch.cos()
        return torch.stack([torch.atan2(up, left), pitch, yaw], 1)[:, sorted(range(3), key=self._rpy.__getitem__)]
