"""What every kind of model has on disk: a folder, a manifest, and files with checksums."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from epinav.core.errors import InputError, ModelMismatchError

MANIFEST_FILE = "manifest.json"
BUNDLED = Path(__file__).parent / "bundled"
POSE_KIND = "pose"
"""The kind of a manifest that names none."""


class Record(BaseModel):
    """A part of a manifest."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


ManifestT = TypeVar("ManifestT", bound=Record)


class Bundle(Generic[ManifestT]):
    """A bundled model by name, or a model folder by path. The manifest needs `format_version` and `sha256`.

    Raises:
        InputError: There is no such model, it is of another kind, or it is damaged.
    """

    kind: ClassVar[str]

    def __init__(self, name_or_folder: str | Path, manifest_type: type[ManifestT]) -> None:
        self.folder = _folder_of(name_or_folder)
        self.name = self.folder.resolve().name
        self.manifest = self._read_manifest(manifest_type)
        # Of what the file holds, so that a field added later with a default changes no stored model's hash.
        self.hash = hashlib.sha256(to_json(_manifest_json(self.folder))).hexdigest()[:16]
        self._checksums: dict[str, str] = self.manifest.model_dump()["sha256"]

    def read(self, file_name: str) -> bytes:
        """One of the model's files, checked against the manifest."""
        path = self.folder / file_name
        if not path.is_file():
            raise InputError(f"model {self.folder} is damaged: {file_name} is missing")
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self._checksums.get(file_name):
            raise InputError(f"model {self.folder} is damaged: {file_name} does not match its checksum")
        return content

    def require_hash(self, model_hash: str) -> None:
        if model_hash != self.hash:
            raise ModelMismatchError(f"model_hash is {model_hash!r}, but {self.name} ({self.hash}) is loaded")

    def _read_manifest(self, manifest_type: type[ManifestT]) -> ManifestT:
        folder, kind = self.folder, kind_of(self.folder)
        if kind != self.kind:
            choices = ", ".join(bundled_names(self.kind))
            if kind is None:
                raise InputError(f"no model at {folder}: give a folder that holds {MANIFEST_FILE}, or one of {choices}")
            raise InputError(f"{self.name} is a {kind} model, and this needs a {self.kind} model, such as {choices}")
        try:
            return manifest_type.model_validate(_manifest_json(folder))
        except ValidationError as error:
            first = error.errors()[0]
            if first["loc"] == ("format_version",):
                readable = manifest_type.model_fields["format_version"].default
                raise InputError(
                    f"model {folder} has format version {first['input']!r}; this epinav reads {readable}"
                ) from error
            where = ".".join(map(str, first["loc"])) or "top level"
            raise InputError(f"model {folder} is damaged: {MANIFEST_FILE}, {where}: {first['msg']}") from error


def bundled_names(kind: str = POSE_KIND) -> list[str]:
    return sorted(folder.name for folder in BUNDLED.iterdir() if kind_of(folder) == kind)


def kind_of(name_or_folder: str | Path) -> str | None:
    """None if there is no model there."""
    folder = _folder_of(name_or_folder)
    if not (folder / MANIFEST_FILE).is_file():
        return None
    content = _manifest_json(folder)
    return str(content.get("kind", POSE_KIND)) if isinstance(content, dict) else POSE_KIND


def write_bundle(folder: Path, manifest: Record, files: dict[str, bytes]) -> None:
    """The manifest goes last, and gets the checksums."""
    for name, content in files.items():
        (folder / name).write_bytes(content)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    text = manifest.model_copy(update={"sha256": checksums}).model_dump_json(indent=2)
    (folder / MANIFEST_FILE).write_text(text + "\n", encoding="utf-8")


def _folder_of(name_or_folder: str | Path) -> Path:
    is_bundled = isinstance(name_or_folder, str) and name_or_folder in (folder.name for folder in BUNDLED.iterdir())
    return BUNDLED / name_or_folder if is_bundled else Path(name_or_folder)


def _manifest_json(folder: Path) -> Any:
    try:
        return json.loads((folder / MANIFEST_FILE).read_bytes())
    except ValueError as error:
        raise InputError(f"model {folder} is damaged: {MANIFEST_FILE} is not JSON ({error})") from error
