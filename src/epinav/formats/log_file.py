"""Read a sensor log from tables or a ROS bag, in our frames and units."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from rosbags.highlevel import AnyReader

from epinav.core.belief import Belief
from epinav.core.checks import require_finite
from epinav.core.errors import InputError
from epinav.core.geometry import GRAVITY_MPS2, heading_of, rotation_from_quaternion
from epinav.core.imu_track import ImuTrack
from epinav.core.pose_track import PoseTrack
from epinav.core.ros_message import stamp_of, wxyz, xyz
from epinav.core.track import Landmark
from epinav.formats import log_tables
from epinav.formats.bag import choose_topic, is_bag, messages, naming, open_bag, topics_of
from epinav.formats.bag_topics import (
    IMAGE_KINDS,
    IMU_KINDS,
    POINT_KINDS,
    POSE_KINDS,
    image_stamps,
    read_imu_rows,
    read_pose_track,
)
from epinav.formats.images import BagImages
from epinav.formats.sensor_log import ImageTrack, LogOptions, SensorLog

_TRACK_KINDS = (*POSE_KINDS, *POINT_KINDS)
_GATES, _GPS, _BELIEF, _TRUTH = "/gates", "/gps", "/belief", "/truth"
_SLOWEST_IMU_S, _GRAVITY_CHECKED_S = 0.11, 5.0


def read_log(path: str | Path, options: LogOptions | None = None) -> SensorLog:
    """A CSV file, a ROS 1 or ROS 2 bag, or a run's `run.mcap`.

    Raises:
        InputError: Naming the file, the line or topic, and the cause.
    """
    path, options = Path(path), options or LogOptions()
    log_tables.require_known_columns(options)
    require_finite("--time-offset", float(options.time_offset_s), (), limit=1e11)
    R_body_imu, offset_s = options.R_body_imu, options.time_offset_s
    if not path.exists():
        raise InputError(f"{path} does not exist")
    log = _from_bag(path, options) if is_bag(path) else _from_table(path, options)
    poses, images, sources = log.poses, log.images, dict(log.sources)
    if options.poses:
        poses, sources["poses"] = log_tables.read_pose_table(options.poses, options), options.poses.name
    if options.images:
        images, sources["images"] = log_tables.read_image_table(options.images, options), options.images.name
    if poses is not None:
        poses = options.in_our_frames(_without_held(poses))
        turns = None if options.position_only else poses.quaternions_wxyz
        poses = replace(poses, stamps_s=poses.stamps_s + offset_s, quaternions_wxyz=turns)
    images = images and replace(images, stamps_s=images.stamps_s + offset_s)
    imu = ImuTrack(
        log.imu.stamps_s, log.imu.specific_forces_mps2 @ R_body_imu.T, log.imu.body_rates_radps @ R_body_imu.T
    )
    with naming(path):
        _require_si_units(imu)
    return replace(log, imu=imu, poses=poses, images=images, name=path.name, sources=sources)


def read_truth(path: str | Path, options: LogOptions | None = None) -> PoseTrack | None:
    """What `options.truth` names, for the log at `path`; or the truth of one of epinav's own runs; or None."""
    path, options = Path(path), options or LogOptions()
    if options.truth is None or (is_bag(path) and not Path(options.truth).exists()):
        if not is_bag(path):
            return None
        with naming(path), open_bag(path) as bag:
            if options.truth is None and not (_is_own_run(bag) and _TRUTH in bag.topics):
                return None
            return options.in_our_frames(_topic_poses(bag, options.truth or _TRUTH, "--truth", options)[1])
    file, prefix = Path(options.truth), log_tables.TRUTH_PREFIX
    columns = {
        name.removeprefix(prefix): heading for name, heading in options.columns.items() if name.startswith(prefix)
    }
    if file.resolve() not in (path.resolve(), options.poses and options.poses.resolve()):
        return options.in_our_frames(log_tables.read_pose_table(file, LogOptions(columns=columns)))
    columns = {name: heading for name, heading in options.columns.items() if name == "t"} | columns
    return options.in_our_frames(log_tables.read_pose_table(file, replace(options, columns=columns)))


def _from_table(path: Path, options: LogOptions) -> SensorLog:
    if options.imu_topic or options.pose_topic or options.image_topic:
        raise InputError(f"{path} is not a ROS bag, so it has no topics to choose from")
    log = SensorLog(log_tables.read_imu_table(path, options), sources={"imu": path.name})
    if options.use_images and not options.images:
        return replace(
            log, images=log_tables.read_image_table(path, options), sources={**log.sources, "images": path.name}
        )
    if options.use_images or options.images or options.poses:
        return log
    return replace(log, poses=log_tables.read_pose_table(path, options), sources={**log.sources, "poses": path.name})


def _from_bag(path: Path, options: LogOptions) -> SensorLog:
    with naming(path), open_bag(path) as bag:
        sources = {"imu": choose_topic(bag, IMU_KINDS, options.imu_topic, "--imu-topic")}
        rows = read_imu_rows(bag, sources["imu"])
        rows = rows[np.isfinite(rows).all(1)]
        imu = ImuTrack(rows[:, 0], rows[:, 1:4] * options.scale("accel"), rows[:, 4:] * options.scale("gyro"))
        poses, images, is_own = None, None, _is_own_run(bag)
        if options.pose_topic or not (options.use_images or options.images or options.poses):
            if is_own and not options.pose_topic and _GPS not in bag.topics:
                raise InputError("the run had no GPS: give --model to replay its images")
            wanted = options.pose_topic or (_GPS if is_own else None)
            sources["poses"], poses = _topic_poses(bag, wanted, "--pose-topic", options)
        if options.use_images and not options.images:
            sources["images"] = choose_topic(bag, IMAGE_KINDS, options.image_topic, "--image-topic")
            stamps_s, places = image_stamps(bag, sources["images"])
            images = ImageTrack(stamps_s, BagImages(path, sources["images"], places))
        gates, start = (_gates(bag), _first_belief(bag)) if is_own else ((), None)
    return SensorLog(imu, poses, images, gates, start, sources=sources)


def _topic_poses(bag: AnyReader, wanted: str | None, option: str, options: LogOptions) -> tuple[str, PoseTrack]:
    topic = choose_topic(bag, _TRACK_KINDS, wanted, option, besides=options.truth or "")
    poses, scale = read_pose_track(bag, topic), options.scale("length")
    sds = None if poses.sds is None else poses.sds * (scale, 1)
    return topic, replace(poses, positions_m=poses.positions_m * scale, sds=sds)


def _is_own_run(bag: AnyReader) -> bool:
    return _GATES in topics_of(bag, ["PoseArray"])


def _gates(bag: AnyReader) -> tuple[Landmark, ...]:
    poses = next(messages(bag, _GATES)).poses
    return tuple(
        Landmark(np.array(xyz(pose.position)), float(heading_of(np.array(wxyz(pose.orientation))))) for pose in poses
    )


def _first_belief(bag: AnyReader) -> Belief | None:
    """Where the robot took itself to be as it set off."""
    if _BELIEF not in topics_of(bag, ["Odometry"]):
        return None
    first = next(messages(bag, _BELIEF))
    attitude, pose_variances = np.array(wxyz(first.pose.pose.orientation)), first.pose.covariance[::7]
    variances = np.concatenate([pose_variances[:3], first.twist.covariance[:15:7], pose_variances[3:]])
    velocity_mps = rotation_from_quaternion(attitude) @ xyz(first.twist.twist.linear)
    position_m = np.array(xyz(first.pose.pose.position))
    return Belief(stamp_of(first.header), position_m, velocity_mps, attitude, np.diag(variances))


def _without_held(poses: PoseTrack) -> PoseTrack:
    """A logger that writes the latest pose on every row would have each one counted many times."""
    changes = np.flatnonzero(np.diff(poses.positions_m, axis=0, prepend=np.nan).any(1))
    return poses[changes] if len(changes) > 2 and np.median(np.diff(changes)) > 1 else poses


def _require_si_units(imu: ImuTrack) -> None:
    if len(imu) < 2:
        raise InputError(f"it has {len(imu)} IMU samples, too few to replay")
    period_s = np.median(np.diff(imu.stamps_s))
    if period_s > _SLOWEST_IMU_S:
        raise InputError(
            f"its IMU samples are {period_s:.3g} s apart, and 10 a second are needed; "
            "give --time-unit if the times are not in seconds"
        )
    early = imu.specific_forces_mps2[imu.stamps_s < imu.stamps_s[0] + _GRAVITY_CHECKED_S]
    force_mps2 = np.median(np.hypot.reduce(early, axis=1))
    if not GRAVITY_MPS2 / 2 < force_mps2 < 4 * GRAVITY_MPS2:
        units = [unit for unit, size in (("g", 1), ("mg", 1000)) if 0.7 < force_mps2 / size < 2]
        raise InputError(
            f"the accelerometer reads about {force_mps2:.3g} m/s2, and must include gravity's 9.81: "
            + (f"give --accel-unit {units[0]} if that is its unit" if units else "see --accel-unit")
        )
