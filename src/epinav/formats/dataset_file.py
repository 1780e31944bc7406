"""`dataset.json`: what a dataset's images and poses do not say about themselves. A dataset need not have one."""

from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveFloat, ValidationError, field_validator

from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.models.bundle import Record

POSES_FILE, DATASET_FILE = "poses.csv", "dataset.json"


class DatasetFacts(Record):
    """
    Attributes:
        camera: Its field of view and mounting. The images give the size.
        landmark_size_m: The opening's width and height, if the poses are relative to a gate.
        ranges: By axis, the poses that the model will be asked about, with or without data.
        rendered_by: The simulator that `epinav collect` used, and those of its options that change a frame.
    """

    format_version: Literal[1] = 1
    camera: Camera | None = None
    landmark_size_m: tuple[PositiveFloat, PositiveFloat] | None = None
    ranges: dict[str, tuple[float, float]] = {}  # noqa: RUF012 (pydantic copies it)
    rendered_by: dict[str, str | float] = {}  # noqa: RUF012

    @field_validator("camera", mode="before")
    @classmethod
    def _level_unless_tilted(cls, camera: Any) -> Any:
        """`Camera`'s own default is the built-in drone's tilt, which a user's camera does not share."""
        return {"uptilt_rad": 0.0} | camera if isinstance(camera, dict) else camera


def read_dataset_facts(folder: Path) -> DatasetFacts:
    path = folder / DATASET_FILE
    if not path.is_file():
        return DatasetFacts()
    try:
        return DatasetFacts.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}, {'.'.join(map(str, first['loc'])) or 'top level'}: {first['msg']}") from error
