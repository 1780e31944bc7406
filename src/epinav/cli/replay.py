"""`epinav replay`"""

from __future__ import annotations

import math
import time
from pathlib import Path
from typing import Annotated

import typer

from epinav.cli.camera_option import CameraMountOption, mounted, numbers_of
from epinav.cli.common import JsonOption, OverwriteOption, allow_plugin, progress
from epinav.cli.dataset_options import option
from epinav.core.errors import InputError
from epinav.formats.output_folder import LOG_FILE, REPORT_FILE, dated_folder, require_free, writing_to


def replay(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="IMU samples as CSV, a ROS bag, or a run folder.")],
    poses: Annotated[Path | None, option("FILE", "Poses as CSV or TUM, if they are not in LOG.")] = None,
    model: Annotated[str | None, option("NAME|DIR", "Fuse the images through this model, in place of poses.")] = None,
    images: Annotated[Path | None, option("FILE", "A CSV of t and file, if the images are not in LOG.")] = None,
    noise: Annotated[
        str, typer.Option("--filter", metavar="NAME", help="calibrated, paper, learned, or package.module:Class.")
    ] = "calibrated",
    track: Annotated[Path | None, option("FILE", "The gates that the images show.")] = None,
    truth: Annotated[str | None, option("FILE|TOPIC", "Score against this. The filter never sees it.")] = None,
    score_above: Annotated[float | None, option("M", "Score only where the truth is higher than this.")] = None,
    imu_topic: Annotated[str | None, option("TOPIC", "Needed if the bag has several.")] = None,
    pose_topic: Annotated[str | None, option("TOPIC", "Likewise, and to fuse poses beside images.")] = None,
    image_topic: Annotated[str | None, option("TOPIC", "Needed if the bag has several.")] = None,
    column: Annotated[list[str] | None, option("NAME=HEADING", "Such as ax=acc0; may be repeated.")] = None,
    time_unit: Annotated[str | None, option("UNIT", "s, ms, us or ns.")] = None,
    length_unit: Annotated[str | None, option("UNIT", "m, cm, mm or ft.")] = None,
    angle_unit: Annotated[str | None, option("UNIT", "rad or deg.")] = None,
    accel_unit: Annotated[str | None, option("UNIT", "m/s2, g or mg.")] = None,
    gyro_unit: Annotated[str | None, option("UNIT", "rad/s or deg/s.")] = None,
    imu_axes: Annotated[str, option("F,L,U", "The IMU's axes that point forward, left and up.")] = "x,y,z",
    ned: Annotated[
        bool, typer.Option("--ned", help="Poses are north-east-down, of a forward-right-down body.")
    ] = False,
    position_only: Annotated[bool, typer.Option("--position-only", help="Ignore the poses' attitude.")] = False,
    time_offset: Annotated[float, option("S", "Added to the stamps of poses and images.")] = 0.0,
    camera_mount: CameraMountOption = None,
    start: Annotated[
        str | None, option("X,Y,Z,YAW", "The body at the first IMU sample, in metres and degrees.")
    ] = None,
    position_sd: Annotated[float | None, option("M", "Of a pose. [default: as stated, or their scatter]")] = None,
    attitude_sd: Annotated[float | None, option("RAD", "Likewise.")] = None,
    accel_noise: Annotated[float | None, option("DENSITY", "In m/s2 per root Hz. [default: fitted]")] = None,
    gyro_noise: Annotated[float | None, option("DENSITY", "In rad/s per root Hz. [default: fitted]")] = None,
    gyro_jitter: Annotated[float | None, option("SHARE", "More of it for each rad/s. [default: fitted]")] = None,
    accel_bias: Annotated[float, option("M/S2", "The sd of the accelerometer's bias.")] = 0.15,
    gyro_bias: Annotated[float, option("RAD/S", "The sd of the gyro's bias.")] = 0.005,
    multirotor: Annotated[bool, typer.Option("--multirotor", help="Read velocity from rotor drag.")] = False,
    wind: Annotated[float | None, option("M/S", "With --multirotor, the wind's sd; 0 indoors. [default: 2]")] = None,
    out: Annotated[Path | None, option("DIR", "[default: runs/replay-DATE-TIME]")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run the filter over a log of IMU samples with poses or images, and write a trajectory and a report."""
    import numpy as np

    from epinav import replay as library
    from epinav.core.camera import Camera
    from epinav.core.track import Landmark
    from epinav.formats.track_file import read_track
    from epinav.models.folder import Model

    began_s, log = time.perf_counter(), log / LOG_FILE if (log / LOG_FILE).is_file() else log
    if out is not None:
        _require_apart(out, overwrite, log)
    if wind is not None and not multirotor:
        raise InputError("--wind needs --multirotor")
    if image_topic and not model:
        raise InputError("--image-topic needs --model")
    allow_plugin(noise)
    units = {"time": time_unit, "length": length_unit, "angle": angle_unit, "accel": accel_unit, "gyro": gyro_unit}
    options = library.LogOptions(
        use_images=model is not None,
        poses=poses,
        images=images,
        truth=truth,
        imu_topic=imu_topic,
        pose_topic=pose_topic,
        image_topic=image_topic,
        columns=_headings(column or []),
        units={kind: unit for kind, unit in units.items() if unit},
        imu_axes=imu_axes,
        ned=ned,
        position_only=position_only,
        time_offset_s=time_offset,
    )
    loaded, place = Model(model) if model else None, numbers_of("--start", start, 4) if start else None
    settings = library.Settings(
        model=loaded,
        filter=noise,
        landmarks=read_track(track).gates if track else None,
        mount=mounted(loaded.manifest.camera if loaded else Camera(), camera_mount) if camera_mount else None,
        position_sd_m=position_sd,
        attitude_sd_rad=attitude_sd,
        imu=library.ImuTuning(accel_noise, gyro_noise, gyro_jitter, accel_bias, gyro_bias),
        drag=(library.RotorDrag() if wind is None else library.RotorDrag(wind)) if multirotor else None,
        start=Landmark(np.array(place[:3]), math.radians(place[3])) if place else None,
    )
    with progress() as show:
        show("Reading the log", 0)
        recorded, true_poses = library.read_log(log, options), library.read_truth(log, options)
        if score_above is not None and true_poses is None:
            raise InputError("--score-above needs --truth")
        result = library.replay(recorded, settings, show)
        scored = true_poses and library.score(result, true_poses, -math.inf if score_above is None else score_above)
        show("Writing the report", 1)
        from epinav.reports.replay_folder import write_replay

        out = out or dated_folder(Path("runs"), "replay")
        with writing_to(out, overwrite) as folder:
            summary = write_replay(folder, result, scored or None, time.perf_counter() - began_s)
    figures = [f"  {name:<26}{value}" for name, value in summary.figures().items()]
    print(summary.model_dump_json(indent=2) if as_json else "\n".join([summary.verdict, *summary.hints, *figures]))
    typer.echo(f"Report: {(out / REPORT_FILE).resolve()}", err=as_json)


def _headings(pairs: list[str]) -> dict[str, str]:
    split = [pair.partition("=") for pair in pairs]
    if wrong := [name for name, _, heading in split if not heading.strip()]:
        raise InputError(f"--column takes NAME=HEADING, such as ax=acc0; got {wrong[0]!r}")
    return {name.strip().lower(): heading for name, _, heading in split}


def _require_apart(out: Path, overwrite: bool, log: Path) -> None:
    if log.name == LOG_FILE and out.resolve() == log.resolve().parent:
        raise InputError(f"{out} holds the run itself, whose report and summary would be lost: choose another --out")
    require_free(out, overwrite)
