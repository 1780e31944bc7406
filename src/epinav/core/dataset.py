"""Images with poses, as training takes them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from epinav.core.camera import Camera
from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace


@dataclass(frozen=True, eq=False)
class Shots:
    """Frames, shape (count, height, width, channels) uint8, and their encoded poses."""

    frames: Array
    poses: Array

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, index: slice | Array) -> Shots:
        return Shots(self.frames[index], self.poses[index])


@dataclass(frozen=True, eq=False)
class Domain:
    """What a model is for, which fixes the shape of its networks.

    Attributes:
        lower, upper: The box of poses the model will be asked about. Parts of it may hold no data.
        landmark_size_m: Width and height of the landmark's opening, for a model of gates.
    """

    space: PoseSpace
    camera: Camera
    channels: Literal[1, 3]
    lower: Array
    upper: Array
    landmark_size_m: tuple[float, float] | None = None

    @property
    def frame_shape(self) -> tuple[int, int, int]:
        return self.camera.height_px, self.camera.width_px, self.channels


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everything a model may learn from.

    Attributes:
        shots: Independent views, in random order.
        clips: Short videos, never trained on, that show how errors drift.
    """

    name: str
    domain: Domain
    shots: Shots
    clips: tuple[Shots, ...]
