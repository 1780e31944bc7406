"""What AirSim's record button writes: `airsim_rec.txt`, with `images/` beside it."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from epinav.core.checks import MAX_MAGNITUDE
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.ned import flip_quaternion, flip_vector
from epinav.formats.text_file import read_lines

RECORDING_FILE, IMAGES_FOLDER = "airsim_rec.txt", "images"
_NUMBERS = ("TimeStamp", "POS_X", "POS_Y", "POS_Z", "Q_W", "Q_X", "Q_Y", "Q_Z")
_LATEST_MS = 1e14
_IMAGE_NAME = re.compile(r"img_(?P<camera>.*)_(?P<kind>\d+)_\d+\.\w+")
_SCENE = "0"
_HEADS = ("VehicleName", "TimeStamp")
"""A header comes again where recordings were joined."""


@dataclass(frozen=True, eq=False)
class AirSimRecording:
    """One vehicle's rows, in our frames, from its spawn point. The poses are the body's, not a camera's.

    Attributes:
        stamps_s: On the simulator's clock.
        images: Colour pictures by camera, with None for a row that has none. The default camera is "0".
            They are not opened, and shared recordings often lack them.
        lines: The line of the file that each row is on.
    """

    vehicle: str
    stamps_s: Array
    positions_m: Array
    quaternions_wxyz: Array
    images: dict[str, list[Path | None]]
    lines: list[int]

    def images_of(self, camera: str | None = None) -> list[Path | None]:
        """Those of the named camera, or of the only one."""
        if not self.images:
            raise InputError(f"{RECORDING_FILE} names no colour images")
        return self.images[_choose("camera", camera, list(self.images))]


def is_airsim_recording(path: Path) -> bool:
    return path.name == RECORDING_FILE or (path / RECORDING_FILE).is_file()


def read_airsim_recording(path: Path, vehicle: str | None = None) -> AirSimRecording:
    """`path` is the folder or the file. `vehicle` may be left out if there is only one.

    Raises:
        InputError: Naming the file, the line and the cause.
    """
    path = path / RECORDING_FILE if path.is_dir() else path
    rows = _rows(path)
    vehicle = _choose("vehicle", vehicle, list(dict.fromkeys(row.get("vehiclename", "") for row in rows.values())))
    rows = {line: row for line, row in rows.items() if row.get("vehiclename", "") == vehicle}
    numbers = np.array([_numbers(f"{path}, line {line}", row) for line, row in rows.items()])
    lines, backwards = list(rows), np.flatnonzero(np.diff(numbers[:, 0]) < 0)
    if len(backwards):
        raise InputError(f"{path}, line {lines[backwards[0] + 1]}: TimeStamp is earlier than on the row before")
    images: dict[str, list[Path | None]] = {}
    for index, row in enumerate(rows.values()):
        for camera, name in _colour_images(row.get("imagefile", ""), vehicle).items():
            if camera not in images:
                images[camera] = [None] * len(rows)
            images[camera][index] = path.parent / IMAGES_FOLDER / name
    quaternions = flip_quaternion(numbers[:, 4:] / np.linalg.norm(numbers[:, 4:], axis=1, keepdims=True))
    return AirSimRecording(vehicle, numbers[:, 0] / 1000, flip_vector(numbers[:, 1:4]), quaternions, images, lines)


def _choose(kind: str, wanted: str | None, present: list[str]) -> str:
    if wanted is None and len(present) == 1:
        return present[0]
    if wanted is None or wanted not in present:
        cause = f"holds more than one {kind}" if wanted is None else f"has no {kind} {wanted!r}"
        raise InputError(f"{RECORDING_FILE} {cause}: name one of {', '.join(present[:20])}")
    return wanted


def _rows(path: Path) -> dict[int, dict[str, str]]:
    """Cells by lower-case column name, for each line that has any."""
    lines = {number: line for number, line in enumerate(read_lines(path), 1) if line.strip(" \t,")}
    lines = {number: line for number, line in lines.items() if not line.startswith("#")}
    header = _cells(lines.pop(min(lines)).lower()) if lines else []
    if wrong := [name for name in _NUMBERS if header.count(name.lower()) != 1]:
        raise InputError(f"{path}: the header must name {', '.join(wrong)} once, with tabs between the columns")
    rows = {number: cells for number, line in lines.items() if (cells := _cells(line)) and cells[0] not in _HEADS}
    if not rows:
        raise InputError(f"{path} has a header but no rows")
    for number, cells in rows.items():
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {number}: {len(cells)} values under a header of {len(header)} columns")
    return {number: dict(zip(header, cells, strict=False)) for number, cells in rows.items()}


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[: csv.field_size_limit()]], delimiter="\t"))]


def _numbers(where: str, row: dict[str, str]) -> list[float]:
    numbers = []
    for name in _NUMBERS:
        text = row.get(name.lower(), "")
        try:
            numbers.append(float(text))
        except ValueError:
            cause = f"is {text[:40]!r}, not a number" if text else "is missing"
            raise InputError(f"{where}: {name} {cause}") from None
        if not abs(numbers[-1]) < (_LATEST_MS if name == "TimeStamp" else MAX_MAGNITUDE):
            raise InputError(f"{where}: {name} is {text[:40]}, which is out of range")
    if not numbers[0].is_integer():
        raise InputError(f"{where}: TimeStamp is {numbers[0]}, and AirSim's are whole milliseconds")
    if abs(sum(part**2 for part in numbers[4:]) - 1) > 0.02:
        raise InputError(f"{where}: Q_W, Q_X, Q_Y and Q_Z are not a unit quaternion")
    return numbers


def _colour_images(cell: str, vehicle: str) -> dict[str, str]:
    """File names by camera. They are `img_<vehicle>_<camera>_<type>_<time>`, and older builds leave out the vehicle."""
    found = {}
    for name in filter(None, (PureWindowsPath(part.strip()).name for part in cell.split(";"))):
        parts = _IMAGE_NAME.fullmatch(name)
        if parts is None:
            found["0"] = name
        elif parts["kind"] == _SCENE:
            found[parts["camera"].removeprefix(f"{vehicle}_") or "0"] = name
    return found
