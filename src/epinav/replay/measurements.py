"""A log's poses and images as the filter's readings."""

import math
from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.pose_track import PoseTrack
from epinav.core.sensors import Fix, Frame, Sighting
from epinav.filtering.fixes import PositionFix
from epinav.filtering.noise_models import NoiseModel
from epinav.formats.image_file import require_fit
from epinav.formats.images import shape_of, stream
from epinav.formats.sensor_log import ImageTrack
from epinav.perception.perceiver import Perceiver
from epinav.replay.settings import Settings

Progress = Callable[[str, float], None]
_LEAST_SDS = (0.005, 0.005)
"""Even motion capture is this far from the IMU, in metres and radians, once mounting and timing are counted."""
_FEWEST_FOR_SCATTER = 12


def fixes_of(poses: PoseTrack, settings: Settings) -> tuple[list[Fix | PositionFix], dict[str, str]]:
    """The fixes, and for each of their sds its size and where it came from."""
    if settings.mount is not None and settings.model is None:
        poses = _of_the_body(poses, settings.mount)
    stamps_s, turns = poses.stamps_s.tolist(), poses.quaternions_wxyz
    position_sds, position_origin = _sds(poses, 0, settings.position_sd_m, "--position-sd")
    origins = {"position sd": f"{np.median(position_sds):.3g} m, {position_origin}"}
    numbers = range(len(poses))
    if turns is None:
        return list(map(PositionFix, stamps_s, numbers, poses.positions_m, position_sds)), origins
    attitude_sds, attitude_origin = _sds(poses, 1, settings.attitude_sd_rad, "--attitude-sd")
    origins["attitude sd"] = f"{np.median(attitude_sds):.3g} rad, {attitude_origin}"
    return list(map(Fix, stamps_s, numbers, poses.positions_m, turns, position_sds, attitude_sds)), origins


def sightings_of(images: ImageTrack, noise: NoiseModel, on_progress: Progress) -> list[Sighting]:
    perceiver, own_shape = Perceiver(noise.model), shape_of(images.source)
    shape = perceiver.frame_shape
    require_fit("the images are", (own_shape[1], own_shape[0]), shape)
    sightings = []
    for number, pixels in enumerate(stream(images.source, own_shape, shape)):
        frame = Frame(float(images.stamps_s[number]), number, pixels)
        sightings.append(noise.read(frame, perceiver.perceive(frame)))
        on_progress("Reading the images", number / len(images.stamps_s))
    return sightings


def rotations_of(quaternions_wxyz: Array) -> Rotation:
    return Rotation.from_quat(np.roll(quaternions_wxyz, -1, axis=-1))


def quaternions_of(rotations: Rotation) -> Array:
    return np.roll(np.asarray(rotations.as_quat()), 1, axis=-1)


def _of_the_body(poses: PoseTrack, camera: Camera) -> PoseTrack:
    if poses.quaternions_wxyz is None:
        raise InputError("--camera-mount needs poses with an attitude, or images")
    body = rotations_of(poses.quaternions_wxyz) * Rotation.from_matrix(camera.R_body_camera.T)
    return PoseTrack(poses.stamps_s, poses.positions_m - body.apply(camera.offset_m), quaternions_of(body), poses.sds)


def _sds(poses: PoseTrack, part: int, given: float | None, option: str) -> tuple[list[float], str]:
    """Of the position (part 0) or the attitude (part 1) of each pose."""
    if given is not None:
        return [given] * len(poses), "as given"
    if poses.sds is not None and (stated := poses.sds[:, part] > 0).any():
        sds = np.where(stated, poses.sds[:, part], poses.sds[stated, part].max())
        return sds.clip(max=1e6).tolist(), "as the log states"
    if len(poses) < _FEWEST_FOR_SCATTER:
        raise InputError(f"{len(poses)} poses are too few to show their own noise: give {option}")
    if part and poses.quaternions_wxyz is not None:
        turns = rotations_of(poses.quaternions_wxyz)
        steps = (turns[1:] * turns[:-1].inv()).as_rotvec()
    else:
        steps = np.diff(poses.positions_m, axis=0)
    # Third differences remove smooth motion and multiply white noise by the root of 20. The median ignores gaps.
    scatter = np.median(np.abs(np.diff(steps, 2, axis=0)), axis=0) / 0.6745 / math.sqrt(20)
    return [max(float(np.sqrt(np.mean(scatter**2))), _LEAST_SDS[part])] * len(poses), "from their scatter"
