"""Images with the poses they were taken from: a folder with `poses.csv`, an AirSim recording, or a ROS bag."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from epinav.core.airsim_settings import FRONT_ALIASES, read_settings
from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.core.frames import rpy_of
from epinav.core.geometry import Array
from epinav.core.pose_space import CARTESIAN_AXES
from epinav.core.pose_track import PoseTrack
from epinav.formats import bag_topics
from epinav.formats.airsim_recording import RECORDING_FILE, is_airsim_recording, read_airsim_recording
from epinav.formats.bag import choose_topic, is_bag, naming, open_bag
from epinav.formats.columns import Column, normalised
from epinav.formats.dataset_file import POSES_FILE, DatasetFacts, read_dataset_facts
from epinav.formats.images import BagImages, ImageFiles, Shape, Source, shape_of, stream
from epinav.formats.pose_table import POSE_COLUMNS, STAMP_COLUMN, pose_columns, require_rising
from epinav.formats.table import Table, read_table
from epinav.formats.text_file import MAX_LONG_BYTES, read_lines

FILE_COLUMN = Column(None, ("filename", "file name", "image", "image file", "path"))
_COLUMNS = {"file": FILE_COLUMN, **POSE_COLUMNS, "t": replace(STAMP_COLUMN, may_be_blank=True), "clip": Column(None)}
_TABLE_SUFFIXES = (".csv", ".tsv")


@dataclass(frozen=True, eq=False)
class PosedImages:
    """One row an image.

    Attributes:
        axes: Those of `CARTESIAN_AXES` that the source gives, in that order.
        poses: Shape (count, axes), in metres and radians.
        stamps_s: They rise within each clip. An independent view may have NaN.
        clips: Rows that share a number are consecutive frames of one video, and -1 is an independent view.
            None if the source does not say.
        labels: The file's name, or the stamp.
        shape: The first image's height and width, and 1 channel if the images are grey or else 3.
        is_body_pose: The poses are a vehicle's, so the camera's mounting still applies.
    """

    name: str
    axes: tuple[str, ...]
    poses: Array
    stamps_s: Array | None
    clips: Array | None
    labels: Sequence[str]
    shape: Shape
    facts: DatasetFacts
    is_body_pose: bool
    source: Source

    def __len__(self) -> int:
        return len(self.poses)

    def frames(self, shape: Shape) -> Iterator[Array]:
        """Every image in row order as uint8, scaled to (height, width, channels), in bounded memory.

        Raises:
            InputError: Naming an image that is corrupt, or of other proportions than the first.
        """
        return stream(self.source, self.shape, shape)


def holds_posed_images(path: Path) -> bool:
    return _table_in(path) is not None or is_airsim_recording(path) or is_bag(path)


def read_posed_images(path: Path, image_topic: str | None = None, pose_topic: str | None = None) -> PosedImages:
    """Topics are needed only where there is a choice. In an AirSim recording they name the camera and the vehicle.

    Raises:
        InputError: Naming the file, the line or topic, and the cause.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if (table := _table_in(path)) is not None:
        if image_topic or pose_topic:
            raise InputError(f"{table} is a table, which has no topics to choose from")
        return _from_table(table)
    if is_airsim_recording(path):
        return _from_airsim(path if path.is_dir() else path.parent, image_topic, pose_topic)
    if is_bag(path):
        return _from_bag(path, image_topic, pose_topic)
    raise InputError(f"{path} is not a dataset: it needs a {POSES_FILE} or an {RECORDING_FILE}, or to be a ROS bag")


def image_files(path: Path, table: Table) -> ImageFiles:
    """Those of a table's `file` column, which are named from the table's own folder, each once."""
    names = [name.replace("\\", "/") for name in table.texts["file"]]
    first_rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if not name:
            raise InputError(f"{path}, line {table.lines[row]}: file is missing")
        if (first := first_rows.setdefault(posixpath.normpath(name), row)) != row:
            raise InputError(f"{path}, line {table.lines[row]}: {name[:120]} is already on line {table.lines[first]}")
    return ImageFiles(path.parent, names, path)


def _table_in(path: Path) -> Path | None:
    if not path.is_dir():
        return path if path.suffix.lower() in _TABLE_SUFFIXES else None
    spellings = (POSES_FILE, POSES_FILE.capitalize(), POSES_FILE.upper(), POSES_FILE.replace("csv", "CSV"))
    return next((path / name for name in spellings if (path / name).is_file()), None)


def _from_table(path: Path) -> PosedImages:
    table = read_table(path, ["file"], list(_COLUMNS)[1:], _COLUMNS, MAX_LONG_BYTES)
    columns = pose_columns(path, table)
    if not columns:
        raise InputError(f"{path}: the header has no pose column; use any of {','.join(CARTESIAN_AXES)} or qx,qy,qz,qw")
    clips, stamps_s = None, table.columns.get("t")
    if "clip" in table.texts:
        numbers = {"": -1}
        names = (normalised(name).casefold() for name in table.texts["clip"])
        clips = np.array([numbers.setdefault(name, len(numbers) - 1) for name in names])
    if stamps_s is not None:
        _require_videos_in_order(path, stamps_s, clips, table.lines)
    files, poses = image_files(path, table), np.column_stack(list(columns.values()))
    name, facts = path.absolute().parent.name, read_dataset_facts(path.parent)
    return PosedImages(name, tuple(columns), poses, stamps_s, clips, files.names, shape_of(files), facts, False, files)


def _require_videos_in_order(path: Path, stamps_s: Array, clips: Array | None, lines: Array) -> None:
    advice = "; sort the rows, or tell videos apart with a clip column" if clips is None else ", in the same clip"
    clips = np.zeros(len(lines), int) if clips is None else clips
    if (blank := np.isnan(stamps_s) & (clips >= 0)).any():
        raise InputError(f"{path}, line {lines[blank.argmax()]}: t is missing")
    order = np.argsort(clips, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(clips[order])) + 1):
        if clips[rows[0]] >= 0:
            require_rising(path, stamps_s[rows], lines[rows], advice)


def _from_airsim(folder: Path, camera: str | None, vehicle: str | None) -> PosedImages:
    recording = read_airsim_recording(folder, vehicle)
    paths = recording.images_of(camera)
    rows = np.flatnonzero([path is not None for path in paths])
    rows = rows[np.unique(recording.stamps_s[rows], return_index=True)[1]]  # a paused simulator goes on recording
    names = [path.relative_to(folder).as_posix() for row in rows if (path := paths[row])]
    track = PoseTrack(recording.stamps_s, recording.positions_m, recording.quaternions_wxyz)[rows]
    files = ImageFiles(folder, names, folder / RECORDING_FILE)
    facts = read_dataset_facts(folder)
    lens = facts.camera or _airsim_camera(
        folder / "settings.json", recording.vehicle, camera or next(iter(recording.images))
    )
    return _of_a_vehicle(folder.absolute().name, track, names, facts.model_copy(update={"camera": lens}), files)


def _airsim_camera(path: Path, vehicle: str, camera: str) -> Camera | None:
    """Only settings kept with the recording count. AirSim's own, a folder up, may have changed since."""
    if not path.is_file():
        return None
    text = "\n".join(read_lines(path))
    with naming(path):
        vehicles = read_settings(text)
        cameras, unusable = next(((v.cameras, v.unusable) for v in vehicles if vehicle in (v.name, "")), ({}, {}))
        names = [name for name in (camera, *FRONT_ALIASES * (camera in FRONT_ALIASES)) if name in cameras]
        if not names:
            raise InputError(f"it has no camera {camera!r} on {vehicle!r}, so it is not this recording's")
        if names[0] in unusable:
            raise InputError(f"its camera {names[0]!r} {unusable[names[0]]}")
    return cameras[names[0]]


def _from_bag(path: Path, image_topic: str | None, pose_topic: str | None) -> PosedImages:
    facts = read_dataset_facts(path if path.is_dir() else path.parent)
    with naming(path), open_bag(path) as bag:
        image_topic = choose_topic(bag, bag_topics.IMAGE_KINDS, image_topic, "--image-topic")
        pose_topic = choose_topic(bag, bag_topics.POSE_KINDS, pose_topic, "--pose-topic")
        stamps_s, places = bag_topics.image_stamps(bag, image_topic)
        recorded = bag_topics.read_pose_track(bag, pose_topic)
        facts = facts.model_copy(update={"camera": facts.camera or bag_topics.camera_of(bag, image_topic)})
        known, track = recorded.at(stamps_s)
        if not known.any():
            raise InputError(
                f"no image has a pose near it in time: {image_topic} runs from {stamps_s[0]:.1f} to "
                f"{stamps_s[-1]:.1f} s, and {pose_topic} has {len(recorded)} poses from {recorded.stamps_s[0]:.1f} "
                f"to {recorded.stamps_s[-1]:.1f} s"
            )
    labels = [f"{stamp_s:.6f}" for stamp_s in track.stamps_s.tolist()]
    return _of_a_vehicle(path.absolute().stem, track, labels, facts, BagImages(path, image_topic, places[known]))


def _of_a_vehicle(name: str, track: PoseTrack, labels: list[str], facts: DatasetFacts, source: Source) -> PosedImages:
    assert track.quaternions_wxyz is not None
    poses = np.hstack([track.positions_m, rpy_of(track.quaternions_wxyz)])
    return PosedImages(name, CARTESIAN_AXES, poses, track.stamps_s, None, labels, shape_of(source), facts, True, source)
