"""Images with poses, as training takes them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from epinav.core.camera import Camera
from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace


class Frames(Protocol):
    """An array of frames, or a file that gives them by row."""

    def __getitem__(self, rows: slice | Array, /) -> Array: ...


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
class StoredShots:
    """Shots whose frames stay where they are until some rows are asked for."""

    frames: Frames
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

    def shows_landmark(self, poses: Array) -> Array:
        """Whether a gate's centre is in the picture. A scene is all around the camera, so it always shows."""
        if not self.space.is_sight:
            return np.ones(len(poses), bool)
        centre_px = self.camera.focal_px * np.array([np.tan(poses[:, 4]) / np.cos(poses[:, 5]), np.tan(poses[:, 5])])
        return np.asarray(np.all(np.abs(centre_px.T) < np.array(self.frame_shape[:2]) / 2 - 2, axis=1))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everything a model may learn from.

    Attributes:
        clips: Short videos, never trained on, that show how errors drift.
        videos: For each shot, the number of the video that it is a frame of, or -1 for an independent view.
            A video's frames are consecutive rows. By default every shot is independent.
    """

    name: str
    domain: Domain
    shots: Shots | StoredShots
    clips: tuple[Shots | StoredShots, ...] = ()
    videos: Array | None = None
