"""Name the usual mistakes in a log: the gyro's unit, the IMU's axes, an offset between the clocks, the mounting."""

import numpy as np

from epinav.core.geometry import Array
from epinav.core.sensors import Fix, FrameQuality, Sighting
from epinav.replay.measurements import rotations_of
from epinav.replay.recording import Recording

_FASTEST_GYRO_RADPS = 35.0
_STEP_S, _MOST_STEPS, _FEWEST_STEPS = 0.2, 3000, 20
_OFFSETS_S = np.linspace(-0.5, 0.5, 11)
_LEAST_OFFSET_S = 0.025
_MOST_LEAN_DEG = 30.0
"""Turns and drag lean the mean specific force away from the vertical, but seldom by this much."""


def mounting_hints(recording: Recording) -> list[str]:
    """Compares which way is up in the body: as the accelerometer feels it, and as the images and the mounting say."""
    model, imu = recording.model, recording.imu
    seen = [
        each for each in recording.measurements if isinstance(each, Sighting) and each.quality is FrameQuality.USABLE
    ]
    if model is None or len(seen) < _FEWEST_STEPS or not {"roll", "pitch"} <= set(model.space.cartesian_axes):
        return []
    _, R_landmark_camera = model.space.decode(np.array([each.pose for each in seen]))
    read = model.domain.camera.R_body_camera @ R_landmark_camera[:, 2].mean(0)
    rows = np.searchsorted(imu.stamps_s, [each.stamp_s for each in seen]).clip(max=len(imu) - 1)
    felt = imu.specific_forces_mps2[rows].mean(0)
    apart_deg = np.degrees(np.arctan2(np.linalg.norm(np.cross(read, felt)), read @ felt))
    if apart_deg < _MOST_LEAN_DEG:
        return []
    return [
        f"The images show the camera tilted {apart_deg:.0f} degrees from where gravity and its mounting put it: "
        "check --camera-mount, whose angles are in degrees, and --imu-axes."
    ]


def hints(recording: Recording) -> list[str]:
    """Each compares what the gyro felt with how the poses turned, and is given only if it explains much of the gap."""
    imu, fixes = recording.imu, [each for each in recording.measurements if isinstance(each, Fix)]
    stamps_s = np.array([fix.stamp_s for fix in fixes])
    rows = np.unique((stamps_s - stamps_s[:1]) // _STEP_S, return_index=True)[1][:_MOST_STEPS]
    if len(rows) < _FEWEST_STEPS:
        is_too_fast = np.percentile(np.abs(imu.body_rates_radps), 99) > _FASTEST_GYRO_RADPS
        return ["The gyro reads over 2000 degrees a second: is it --gyro-unit deg/s?"] if is_too_fast else []
    attitudes, stamps_s = rotations_of(np.array([fixes[row].quaternion_wxyz for row in rows])), stamps_s[rows]
    near = np.diff(stamps_s) < 3 * np.median(np.diff(stamps_s))
    seen = (attitudes[:-1].inv() * attitudes[1:]).as_rotvec()[near]
    angles = np.cumsum(imu.body_rates_radps * np.diff(imu.stamps_s, prepend=imu.stamps_s[0])[:, None], axis=0)

    def felt(offset_s: float) -> Array:
        at_poses = [np.interp(stamps_s + offset_s, imu.stamps_s, axis) for axis in angles.T]
        return np.asarray(np.diff(at_poses).T[near])

    def explains(turns: Array) -> bool:
        return bool(((seen - turns) ** 2).sum() < 0.6 * min(((seen - felt(0)) ** 2).sum(), (seen**2).sum()))

    if explains(np.radians(felt(0))):
        return ["The gyro seems to be in degrees a second: try --gyro-unit deg/s."]
    left, _, right = np.linalg.svd(seen.T @ felt(0))
    turn = np.round(left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right)
    if np.array_equal(turn @ turn.T, np.eye(3)) and explains(felt(0) @ turn.T):
        axes = ",".join("-"[: int(row.sum() < 0)] + "xyz"[np.abs(row).argmax()] for row in turn)
        return [f"The IMU's axes seem not to be those of the poses: try --imu-axes {axes}, from the default."]
    offset_s = 0.0
    for tried_s in (_OFFSETS_S, _OFFSETS_S / 10):
        offset_s = min(offset_s + tried_s, key=lambda each_s: ((seen - felt(each_s)) ** 2).sum())
    if abs(offset_s) > _LEAST_OFFSET_S and explains(felt(offset_s)):
        return [f"The poses seem to be on another clock than the IMU: try adding {offset_s:.2f} to --time-offset."]
    return []
