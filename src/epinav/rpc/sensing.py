"""Readings, sightings, and the filter's answers."""

import numpy as np

from epinav.core.belief import Estimate, Outcome, Sensor, Verdict
from epinav.core.checks import require_stamp
from epinav.core.errors import InputError
from epinav.core.sensors import Fix, Frame, FrameQuality, Motion, MotionSource, Sighting
from epinav.core.track import Landmark
from epinav.rpc import values
from epinav.rpc.transport import MAX_MESSAGE_BYTES
from epinav.rpc.values import EnumCodec, read_vector, required, write_vector
from epinav.v1 import filter_pb2, types_pb2

_SOURCES, _QUALITIES = EnumCodec(MotionSource, types_pb2.MotionSource), EnumCodec(FrameQuality, types_pb2.FrameQuality)
_SENSORS, _VERDICTS = EnumCodec(Sensor, filter_pb2.Sensor), EnumCodec(Verdict, filter_pb2.Verdict)


def write_motion(motion: Motion) -> types_pb2.Motion:
    return types_pb2.Motion(
        stamp_s=motion.stamp_s,
        sequence=motion.sequence,
        specific_force_mps2=write_vector(motion.specific_force_mps2, "motion.specific_force_mps2"),
        body_rate_radps=write_vector(motion.body_rate_radps, "motion.body_rate_radps"),
        source=_SOURCES.write[motion.source],
    )


def read_motion(message: types_pb2.Motion) -> Motion:
    force, rate = read_vector(message.specific_force_mps2), read_vector(message.body_rate_radps)
    return Motion(message.stamp_s, message.sequence, force, rate, _SOURCES.read(message.source, "motion.source"))


def write_fix(fix: Fix) -> types_pb2.Fix:
    return types_pb2.Fix(
        stamp_s=fix.stamp_s,
        sequence=fix.sequence,
        position_m=write_vector(fix.position_m, "fix.position_m"),
        attitude=values.write_quaternion(fix.quaternion_wxyz, "fix.quaternion_wxyz"),
        position_sd_m=fix.position_sd_m,
        attitude_sd_rad=fix.attitude_sd_rad,
    )


def read_fix(message: types_pb2.Fix) -> Fix:
    position_m = read_vector(required(message, "position_m", "fix"))
    attitude = values.read_quaternion(required(message, "attitude", "fix"))
    return Fix(message.stamp_s, message.sequence, position_m, attitude, message.position_sd_m, message.attitude_sd_rad)


def write_frame(frame: Frame) -> types_pb2.Frame:
    pixels = frame.pixels
    if pixels.ndim != 3 or pixels.dtype != np.uint8 or pixels.size >= MAX_MESSAGE_BYTES:
        raise InputError(
            f"frame.pixels must be uint8 with shape (height, width, channels), and under {MAX_MESSAGE_BYTES >> 20} MB; "
            f"got {pixels.dtype} {pixels.shape}"
        )
    height, width, channels = pixels.shape
    return types_pb2.Frame(
        stamp_s=frame.stamp_s,
        sequence=frame.sequence,
        width_px=width,
        height_px=height,
        channels=channels,
        pixels=pixels.tobytes(),
    )


def read_frame(message: types_pb2.Frame) -> Frame:
    require_stamp("frame.stamp_s", message.stamp_s)
    height, width, channels = message.height_px, message.width_px, message.channels
    pixels = np.frombuffer(message.pixels, np.uint8)
    if not 0 < len(pixels) == height * width * channels:
        raise InputError(
            f"frame.pixels holds {len(pixels)} bytes, but its height, width and channels are {height, width, channels}"
        )
    # A copy is writable, like any other frame, so compiled code needs no second version.
    return Frame(message.stamp_s, message.sequence, pixels.reshape(height, width, channels).copy())


def write_sighting(sighting: Sighting) -> types_pb2.Sighting:
    return types_pb2.Sighting(
        stamp_s=sighting.stamp_s,
        sequence=sighting.sequence,
        pose=sighting.pose.ravel().tolist(),
        learned_sd=sighting.learned_sd.ravel().tolist(),
        quality=_QUALITIES.write[sighting.quality],
        digest=sighting.digest,
        model_hash=sighting.model_hash,
    )


def read_sighting(message: types_pb2.Sighting) -> Sighting:
    return Sighting(
        message.stamp_s,
        message.sequence,
        values.read_doubles(message.pose),
        values.read_doubles(message.learned_sd),
        _QUALITIES.read(message.quality, "sighting.quality"),
        message.digest,
        message.model_hash,
    )


def write_estimate(estimate: Estimate) -> filter_pb2.TrackResponse:
    rows = () if estimate.landmarks is None else estimate.landmarks
    return filter_pb2.TrackResponse(
        belief=values.write_belief(estimate.belief),
        outcomes=map(_write_outcome, estimate.outcomes),
        degraded=estimate.degraded,
        landmarks=[values.write_landmark(Landmark(row[:3], row[3])) for row in rows],
    )


def read_estimate(message: filter_pb2.TrackResponse) -> Estimate:
    rows = [(m.position_m.x, m.position_m.y, m.position_m.z, m.yaw_rad) for m in message.landmarks]
    outcomes = tuple(map(_read_outcome, message.outcomes))
    return Estimate(values.read_belief(message.belief), outcomes, message.degraded, np.array(rows) if rows else None)


def _write_outcome(outcome: Outcome) -> filter_pb2.Outcome:
    return filter_pb2.Outcome(
        sensor=_SENSORS.write[outcome.sensor],
        stamp_s=outcome.stamp_s,
        sequence=outcome.sequence,
        verdict=_VERDICTS.write[outcome.verdict],
        nis=outcome.nis,
        landmark=outcome.landmark,
    )


def _read_outcome(message: filter_pb2.Outcome) -> Outcome:
    return Outcome(
        _SENSORS.read(message.sensor, "outcome.sensor"),
        message.stamp_s,
        message.sequence,
        _VERDICTS.read(message.verdict, "outcome.verdict"),
        message.nis if message.HasField("nis") else None,
        message.landmark if message.HasField("landmark") else None,
    )
