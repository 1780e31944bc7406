"""A user's dataset with the camera's own poses, and which of its rows are videos."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.core.geometry import Array, rotation_from_yaw
from epinav.core.pose_space import CARTESIAN_AXES, PoseSpace
from epinav.formats.image_file import by_number
from epinav.formats.posed_images import PosedImages, read_posed_images
from epinav.perception.novelty import PoseMetric

_VIDEO_STEP = 0.2
"""Rows are a video if the step from one to the next is under this share of the step between any two."""


@dataclass(frozen=True)
class DatasetOptions:
    """What the files do not say, or say differently.

    Attributes:
        image_topic, pose_topic: Of a bag that has several.
        mounting: A `Camera` whose place on the body is the real one's. Its size and lens are not read.
        horizontal_fov_rad, gate_size_m: With both, the poses are relative to a gate with that opening.
        ranges: By axis, poses that the model will be asked about beyond those of its data.
    """

    image_topic: str | None = None
    pose_topic: str | None = None
    mounting: Camera | None = None
    horizontal_fov_rad: float | None = None
    gate_size_m: tuple[float, float] | None = None
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Source:
    """`camera` is mounted as the real one is. `order` puts each video's rows together, and `videos` follows it."""

    images: PosedImages
    camera: Camera
    gate_size_m: tuple[float, float] | None
    ranges: Mapping[str, tuple[float, float]]
    order: Array
    videos: Array

    def poses_in(self, space: PoseSpace) -> Array:
        """In the order of `images`."""
        needed = CARTESIAN_AXES if space.is_sight else space.cartesian_axes
        if missing := [axis for axis in needed if axis not in self.images.axes]:
            raise InputError(f"{self.images.name} has no {', '.join(missing)}; the model needs {','.join(needed)}")
        if space.is_cartesian and not self.images.is_body_pose:
            return self.images.poses[:, [self.images.axes.index(axis) for axis in space.axes]]
        positions_m, rotations = PoseSpace(self.images.axes).decode(self.images.poses)
        if self.images.is_body_pose:
            positions_m, rotations = self.camera.pose_on(positions_m, rotations)
        if space.is_sight:  # a gate looks the same from behind
            turns = rotation_from_yaw(np.pi * (positions_m[:, 0] > 0))
            positions_m, rotations = np.einsum("nij,nj->ni", turns, positions_m), turns @ rotations
        return space.encode(positions_m, rotations)


def open_source(path: Path, options: DatasetOptions, known_camera: Camera | None = None) -> Source:
    """`known_camera` is a model's. It gives way to a dataset's camera that has a mounting of its own."""
    images = read_posed_images(path, options.image_topic, options.pose_topic)
    facts, (height, width, _) = images.facts, images.shape
    gate_size_m = options.gate_size_m or facts.landmark_size_m
    described = facts.camera if _is_mounted(facts.camera) else known_camera or facts.camera
    if gate_size_m and not (options.horizontal_fov_rad or described):
        raise InputError("a gate's size needs the camera's field of view beside it: add --fov")
    if gate_size_m and not all(0 < size_m < 1e3 for size_m in gate_size_m):
        raise InputError(f"a gate's size must be positive, got {gate_size_m}")
    described = described or Camera(uptilt_rad=0.0)
    fov_rad = described.horizontal_fov_rad if options.horizontal_fov_rad is None else options.horizontal_fov_rad
    camera = dataclasses.replace(options.mounting or described, width_px=1, height_px=1, horizontal_fov_rad=fov_rad)
    camera.check()
    camera = dataclasses.replace(camera, width_px=width, height_px=height)
    return Source(images, camera, gate_size_m, {**facts.ranges, **options.ranges}, *_videos_of(images))


def _is_mounted(camera: Camera | None) -> bool:
    """Files that give only a lens leave it level, at the body's origin."""
    return camera is not None and any((*camera.offset_m, camera.roll_rad, camera.uptilt_rad, camera.pan_rad))


def _videos_of(images: PosedImages) -> tuple[Array, Array]:
    count = len(images)
    if images.clips is not None:
        order = np.argsort(images.clips, kind="stable")
        return order, images.clips[order]
    if images.stamps_s is not None:
        return np.arange(count), np.zeros(count, int)
    space = PoseSpace(images.axes)
    points = PoseMetric(np.where(space.is_angle, 1, images.poses.std(0) + 1e-9), space.is_angle).points(images.poses)

    def step(order: Array) -> float:
        return float(np.median(np.linalg.norm(np.diff(points[order], axis=0), axis=1))) if count > 1 else 0.0

    # A table may have been shuffled, while the numbers in its file names still tell the order of filming.
    names = list(map(by_number, images.labels))
    order = min(np.arange(count), np.array(sorted(range(count), key=names.__getitem__)), key=step)
    is_video = step(order) < _VIDEO_STEP * step(np.random.default_rng(0).permutation(count))
    return order, np.full(count, 0 if is_video else -1)
