"""Choose a model's pose space, range and frame size from its data."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from epinav.core.dataset import Domain
from epinav.core.errors import InputError
from epinav.core.geometry import Array, wrap_angle
from epinav.core.pose_space import CARTESIAN_AXES, SIGHT_AXES, PoseSpace
from epinav.learning.source import Source

_ANGLES = CARTESIAN_AXES[3:]
_SCENE_PIXELS, _GATE_PIXELS, _LEAST_SIDE_PX, _GATE_STRIDE_PX = 80 * 60, 128 * 96, 8, 4
_PIXELS_KEPT_WHOLE, _MOST_INPUT_PIXELS = 256 * 192, 2_100_000
_STEEP_RAD, _NEARLY_FULL_CIRCLE_RAD = 1.0, 5.2
_NARROWEST_SHARE, _NARROWEST_RAD = 0.05, 0.1
"""An axis that hardly varies still gets this half-width, so that a slightly wrong belief stays within the range."""
_CONSTANT = 1e-6


def domain_of(source: Source, observed: Sequence[str] = CARTESIAN_AXES) -> Domain:
    """For networks of our own. An axis that never varies, or that is not `observed`, is left out."""
    space = _space_of(source, tuple(axis for axis in source.images.axes if axis in observed))
    lower, upper = _range_of(space, source.poses_in(space))
    for axis, (low, high) in source.ranges.items():
        if axis not in space.axes or not low < high:
            raise InputError(
                f"a range is for one of {', '.join(space.axes)}, from low to high; got {axis}={low}:{high}"
            )
        index = space.axes.index(axis)
        lower[index], upper[index] = min(lower[index], low), max(upper[index], high)
    upper = np.where(space.is_angle, np.minimum(upper, lower + 2 * np.pi), upper)
    height, width, channels = source.images.shape
    domain = Domain(space, source.camera, 1 if channels == 1 else 3, lower, upper, source.gate_size_m)
    if space.is_sight:
        return _resized(domain, _GATE_PIXELS, _GATE_STRIDE_PX)
    least = _LEAST_SIDE_PX**2 * max(width / height, height / width)
    return _resized(domain, max(min(width * height, _SCENE_PIXELS), least), 1)


def domain_around(domain: Domain, source: Source, input_size: tuple[int, int] | None) -> Domain:
    """For a user's network: the images as they are, or if they are large, scaled to just cover its input."""
    whole = dataclasses.replace(domain, camera=source.camera)
    width, height = source.camera.width_px, source.camera.height_px
    needed = width * height if input_size is None else input_size[0] * input_size[1]
    if needed > _MOST_INPUT_PIXELS:
        raise InputError(
            f"the network's input has {needed:,} pixels, over the limit of {_MOST_INPUT_PIXELS:,}: set --input-size"
        )
    if input_size is None or width * height <= _PIXELS_KEPT_WHOLE:
        return whole
    scale = max(input_size[0] / width, input_size[1] / height)
    return _resized(whole, scale**2 * width * height, 1, least_share=1) if scale < 1 else whole


def _space_of(source: Source, axes: tuple[str, ...]) -> PoseSpace:
    if not axes:
        raise InputError(f"the network gives none of the dataset's axes, which are {','.join(source.images.axes)}")
    if source.gate_size_m is not None:
        if axes != CARTESIAN_AXES:
            raise InputError(
                f"a model of a gate needs all of {','.join(CARTESIAN_AXES)}; there is only {','.join(axes)}"
            )
        return PoseSpace(SIGHT_AXES)
    angles, space = set(axes) & set(_ANGLES), PoseSpace(axes)
    if 0 < len(angles) < 3 and abs(source.camera.uptilt_rad) > _STEEP_RAD:
        raise InputError("a camera that looks straight down or up needs all three angles, or a mounting with no pitch")
    space = _levelled(source, space) if len(angles) == 3 else space
    poses = source.poses_in(space)
    extents = np.ptp(space.residual(poses, poses[0]), axis=0)
    varies = extents > _CONSTANT * np.where(space.is_angle, 10, extents[~space.is_angle].max(initial=0))
    if not varies.any():
        raise InputError(f"every image of {source.images.name} has the same pose")
    if space.level is not None and varies[-3:-1].any():  # a levelled angle can be left out only where it is zero
        varies[-3:] = True
    kept = tuple(np.array(axes)[varies].tolist())
    return PoseSpace(kept, space.level if set(kept) & set(_ANGLES) else None)


def _levelled(source: Source, space: PoseSpace) -> PoseSpace:
    """If the camera comes near gimbal lock, measure its angles about the axis that it mostly turns around."""
    poses = source.poses_in(space)
    mean = space.decode(poses)[1].mean(0)
    in_scene, strengths, _ = np.linalg.svd(mean)
    axis = np.eye(3)[2] if np.linalg.norm(mean[2]) > strengths[0] - 0.05 else in_scene[:, 0]
    levelled = PoseSpace(space.axes, (_tilt_to(axis), _tilt_to(axis @ mean)))
    before, after = (np.quantile(np.abs(some[:, -2]), 0.99) for some in (poses, source.poses_in(levelled)))
    return levelled if before > max(_STEEP_RAD, after + 0.2) else space


def _tilt_to(direction: Array) -> tuple[float, float, float]:
    """Roll, pitch and yaw that take z there."""
    x, y, z = direction.tolist()
    return float(np.arctan2(-y, np.hypot(x, z))), float(np.arctan2(x, z)), 0.0


def _range_of(space: PoseSpace, poses: Array) -> tuple[Array, Array]:
    lower, upper = poses.min(0), poses.max(0)
    for index in np.flatnonzero(space.is_angle & (not space.is_sight)):
        lower[index], upper[index] = _arc_of(poses[:, index])
    centre, half_width = (upper + lower) / 2, (upper - lower) / 2
    narrowest = _NARROWEST_SHARE * half_width[~space.is_angle].max(initial=0)
    half_width = np.maximum(half_width, np.where(space.is_angle, _NARROWEST_RAD, narrowest))
    return centre - half_width, centre + half_width


def _arc_of(angles_rad: Array) -> tuple[float, float]:
    """The shortest arc that holds them all. It may run past pi."""
    around = np.sort(wrap_angle(angles_rad))
    gaps = np.diff(around, append=around[0] + 2 * np.pi)
    start, length = around[(gaps.argmax() + 1) % len(around)], 2 * np.pi - gaps.max()
    return (-np.pi, np.pi) if length > _NEARLY_FULL_CIRCLE_RAD else (start, start + length)


def _resized(domain: Domain, pixels: float, stride_px: int, least_share: float = 0.85) -> Domain:
    """To about that many pixels, in whole strides, and as near to the camera's proportions as can be."""
    aspect = domain.camera.width_px / domain.camera.height_px
    ideal = np.sqrt(pixels * aspect) / stride_px
    widths = np.arange(max(np.ceil(least_share * ideal - 1e-6), 1), 1.2 * ideal + 1)
    heights = np.maximum(np.round(widths / aspect), 1)
    best = np.argmin(np.abs(np.log(widths / heights / aspect)) + 0.01 * np.abs(np.log(widths / ideal)))
    size = {"width_px": stride_px * int(widths[best]), "height_px": stride_px * int(heights[best])}
    return dataclasses.replace(domain, camera=dataclasses.replace(domain.camera, **size))  # type: ignore[arg-type]
