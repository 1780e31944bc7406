"""The belief that a replay starts from, out of the log's first measurement."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from epinav.core.belief import Belief
from epinav.core.errors import InputError
from epinav.core.geometry import GRAVITY_MPS2, Array, quaternion_from_rpy, rotation_from_rpy
from epinav.core.sensors import Fix, FrameQuality, Sighting
from epinav.core.track import Landmark
from epinav.filtering.fixes import PositionFix
from epinav.models.folder import Model
from epinav.replay.measurements import quaternions_of
from epinav.replay.recording import Recording, log_likelihoods
from epinav.replay.tuning import CAUTIOUS, liveliest_span

_SPEED_SD_MPS, _TILT_SD_RAD, _LEVELLED_OVER_S = 10.0, 0.15, 0.2
_GIVEN_SD_M = 0.1
_HEADINGS, _CLEAR_WIN = 8, 5.0
_MOST_SAMPLES, _MOST_MEASUREMENTS = 40_000, 2000
_FIRST_FRAME_SDS = 2.0
"""The field is asked at the pose that was read, not the true one, so it may understate the error."""


def given_start(recording: Recording, place: Landmark) -> Belief:
    stamp_s = float(recording.imu.stamps_s[0])
    tilt_rad, tilt_sd_rad = _tilt(recording, stamp_s)
    attitude = quaternion_from_rpy([*tilt_rad, place.yaw_rad])
    return _belief(stamp_s, place.position_m, attitude, _GIVEN_SD_M, tilt_sd_rad)


def found_start(recording: Recording) -> tuple[Belief, str]:
    """The belief, and how it was found. A pose is preferred to an image, which is taken to show the first landmark."""
    first = next((each for each in recording.measurements if not isinstance(each, Sighting)), None)
    if isinstance(first, Fix):
        sds = first.position_sd_m, first.attitude_sd_rad
        return _belief(first.stamp_s, first.position_m, first.quaternion_wxyz, *sds), "the first pose"
    if isinstance(first, PositionFix):
        return _with_searched_heading(recording, first.stamp_s, first.position_m, first.position_sd_m)
    model = recording.model
    for each in recording.measurements:
        is_usable = isinstance(each, Sighting) and each.quality is FrameQuality.USABLE
        if model and isinstance(each, Sighting) and is_usable and model.field.outside(each.pose[None])[0] == 0:
            return _from_sighting(recording, model, each)
    raise InputError(
        f"none of the {len(recording.measurements)} images passes the frame check and shows a pose in the model's "
        "range, so there is nowhere to start from"
    )


def _from_sighting(recording: Recording, model: Model, sighting: Sighting) -> tuple[Belief, str]:
    space, camera, landmark, stamp_s = model.space, model.domain.camera, recording.landmarks[0], sighting.stamp_s
    camera_m, R_landmark_camera = space.decode(sighting.pose)
    camera_m = landmark.position_m + landmark.R_world_landmark @ camera_m
    sds = _FIRST_FRAME_SDS * model.cartesian_sd(space.to_cartesian(sighting.pose[None]))[0]
    sd_of = dict(zip(space.cartesian_axes, sds.tolist(), strict=True))
    position_sd_m = max(sd_of.get(axis, 0.01) for axis in "xyz") + math.hypot(*camera.offset_m)
    if "yaw" not in sd_of:
        return _with_searched_heading(recording, stamp_s, camera_m, position_sd_m)
    if "roll" in sd_of and "pitch" in sd_of:
        R_world_body = landmark.R_world_landmark @ R_landmark_camera @ camera.R_body_camera.T
        attitude_sd_rad = min(max(sd_of["roll"], sd_of["pitch"], sd_of["yaw"]), 1.0)
    else:
        tilt_rad, tilt_sd_rad = _tilt(recording, stamp_s)
        rpys_rad = np.column_stack([np.tile(tilt_rad, (360, 1)), np.radians(np.arange(360))])
        bodies = rotation_from_rpy(rpys_rad)
        expected = space.encode(np.zeros((360, 3)), landmark.R_world_landmark.T @ bodies @ camera.R_body_camera)
        R_world_body = bodies[(space.residual(expected, sighting.pose)[:, space.is_angle] ** 2).sum(1).argmin()]
        attitude_sd_rad = min(max(sd_of["yaw"], tilt_sd_rad), 1.0)
    attitude, body_m = quaternions_of(Rotation.from_matrix(R_world_body)), camera_m - R_world_body @ camera.offset_m
    return _belief(stamp_s, body_m, attitude, position_sd_m, attitude_sd_rad), "the first usable image"


def _with_searched_heading(recording: Recording, stamp_s: float, position_m: Array, sd_m: float) -> tuple[Belief, str]:
    """Positions show the heading only through acceleration, so each of several is tried over the log's start."""
    (tilt_rad, tilt_sd_rad), starts = _tilt(recording, stamp_s), []
    for yaw_rad in np.linspace(0, 2 * np.pi, _HEADINGS, endpoint=False):
        sds_rad = [tilt_sd_rad, tilt_sd_rad, np.pi / _HEADINGS]
        starts.append(_belief(stamp_s, position_m, quaternion_from_rpy([*tilt_rad, yaw_rad]), sd_m, np.array(sds_rad)))
    rest = recording.between(stamp_s, np.inf).imu[:_MOST_SAMPLES]
    part = recording.between(stamp_s, liveliest_span(rest)[1] if len(rest) else stamp_s).thinned(_MOST_MEASUREMENTS)
    fits = log_likelihoods([part.filtered(start, CAUTIOUS) for start in starts])
    if np.ptp(fits) < _CLEAR_WIN:
        covariance = starts[0].covariance.copy()
        covariance[8, 8] = np.pi**2 / 3
        return replace(starts[0], covariance=covariance), "the first position; nothing shows the heading"
    heading_deg = 360 * fits.argmax() // _HEADINGS
    return starts[fits.argmax()], f"the first position, and the likeliest of {_HEADINGS} headings ({heading_deg} deg)"


def _tilt(recording: Recording, stamp_s: float) -> tuple[tuple[float, float], float]:
    """Roll and pitch if the specific force points up, and their sd. A force stronger than gravity may lean."""
    apart_s = np.abs(recording.imu.stamps_s - stamp_s)
    x, y, z = recording.imu.specific_forces_mps2[apart_s <= apart_s.min() + _LEVELLED_OVER_S].mean(0)
    lean_rad = math.acos(GRAVITY_MPS2 / max(math.hypot(x, y, z), GRAVITY_MPS2))
    return (math.atan2(y, z), math.atan2(-x, math.hypot(y, z))), max(lean_rad, _TILT_SD_RAD)


def _belief(stamp_s: float, position_m: Array, attitude: Array, sd_m: float, sd_rad: float | Array) -> Belief:
    sds = np.concatenate([np.full(3, sd_m), np.full(3, _SPEED_SD_MPS), np.full(3, sd_rad)])
    return Belief(stamp_s, np.array(position_m, float), np.zeros(3), attitude, np.diag(sds**2))
