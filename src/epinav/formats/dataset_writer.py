"""Add images and poses to a dataset's folder. Nothing that is there is changed, and a killed run leaves it whole."""

import csv
import fcntl
import io
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from epinav.core.dataset import Domain, Shots
from epinav.core.errors import InputError
from epinav.core.pose_space import CARTESIAN_AXES
from epinav.formats.dataset_file import DATASET_FILE, POSES_FILE, DatasetFacts, read_dataset_facts

IMAGES_FOLDER = "images"
_COLUMNS = ["file", *CARTESIAN_AXES, "clip"]
_FOR_GRAINY_IMAGES = zlib.Z_RLE
"""Sensor noise leaves no repeats to find, so not looking for them is quicker, and no larger."""


def require_extendable(folder: Path) -> DatasetFacts | None:
    """The facts of the dataset that is there, or None if there is none yet."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder")
    if not (folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir())):
        return None
    facts = read_dataset_facts(folder)
    if facts.camera is None or facts.landmark_size_m is None:
        raise InputError(f"{folder} is not empty, and has no {DATASET_FILE} that gives a camera and a gate's size")
    return facts


class DatasetWriter(ExitStack):
    """Raises `InputError` if the folder holds views by another camera, gate or renderer, or is being written."""

    def __init__(self, folder: Path, domain: Domain, rendered_by: dict[str, str | float], widens: bool = True) -> None:
        """With `widens`, the ranges of a dataset that is there grow to hold the domain's."""
        super().__init__()
        self._folder, self._domain, self._rendered_by, self._widens = folder, domain, rendered_by, widens

    def __enter__(self) -> Self:
        folder, facts = self._folder, self._facts()
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._table = stack.enter_context((folder / POSES_FILE).open("a+b", buffering=0))
            try:
                fcntl.flock(self._table, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another epinav collect is writing to {folder}") from None
            self._read_rows()
            (folder / f".{DATASET_FILE}").write_text(facts.model_dump_json(indent=2) + "\n", encoding="utf-8")
            (folder / f".{DATASET_FILE}").replace(folder / DATASET_FILE)
            (folder / IMAGES_FOLDER).mkdir(exist_ok=True)
            self.push(stack.pop_all())
        return self

    def has(self, name: str) -> bool:
        return _file(name, 0) in self.files

    def add(self, name: str, shots: Shots) -> None:
        """More than one frame is a clip. Its rows reach the table in one write, after its images."""
        text, clip = io.StringIO(), name if len(shots) > 1 else ""
        rows = csv.DictWriter(text, self._header, extrasaction="ignore", lineterminator="\n")
        for index, pose in enumerate(np.round(self._domain.space.to_cartesian(shots.poses), 6).tolist()):
            Image.fromarray(shots.frames[index]).save(
                self._folder / _file(name, index), compress_type=_FOR_GRAINY_IMAGES
            )
            rows.writerow(dict(zip(_COLUMNS, [_file(name, index), *pose, clip], strict=True)))
            self.files.add(_file(name, index))
        self._table.write(text.getvalue().encode())

    @property
    def takes_clips(self) -> bool:
        return "clip" in self._header

    def _facts(self) -> DatasetFacts:
        domain, known = self._domain, require_extendable(self._folder)
        ranges = dict(
            zip(domain.space.axes, zip(domain.lower.tolist(), domain.upper.tolist(), strict=True), strict=True)
        )
        if known is None:
            return DatasetFacts(
                camera=domain.camera,
                landmark_size_m=domain.landmark_size_m,
                ranges=ranges,
                rendered_by=self._rendered_by,
            )
        for name, now in self._rendered_by.items():
            if (before := known.rendered_by.get(name, now)) != now:
                raise InputError(
                    f"{self._folder} holds views made with {name}={before}, and these would be with {name}={now}: "
                    "collect them into another folder"
                )
        if (known.camera, known.landmark_size_m) != (domain.camera, domain.landmark_size_m):
            raise InputError(
                f"{self._folder} holds views of {known.landmark_size_m} m gates by {known.camera}, "
                f"and these would be of {domain.landmark_size_m} m gates by {domain.camera}"
            )
        wider = {
            a: (min(low, ranges[a][0]), max(high, ranges[a][1]))
            for a, (low, high) in known.ranges.items()
            if a in ranges
        }
        ranges = known.ranges | wider if self._widens else known.ranges
        return known.model_copy(update={"ranges": ranges, "rendered_by": self._rendered_by})

    def _read_rows(self) -> None:
        self._table.seek(0)
        text = self._table.read().decode("utf-8-sig", errors="replace")
        rows = csv.DictReader(io.StringIO(text, newline=""))
        self._header = list(rows.fieldnames or _COLUMNS)
        if not set(_COLUMNS[:-1]) <= set(self._header):
            path = self._folder / POSES_FILE
            raise InputError(f"rows can be added to {path} only if its first line has {','.join(_COLUMNS[:-1])}")
        try:
            self.files = {row["file"] for row in rows if row["file"]}
        except csv.Error as error:
            raise InputError(f"{self._folder / POSES_FILE}, line {rows.line_num}: {error}") from None
        if not text.endswith("\n"):
            self._table.write(b"\n" if text else ",".join(_COLUMNS).encode() + b"\n")


def _file(name: str, index: int) -> str:
    return f"{IMAGES_FOLDER}/{name}{f'-{index:02d}' if index else ''}.png"
