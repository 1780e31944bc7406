"""A model on disk. Each part is read, and checked, only when it is needed."""

from __future__ import annotations

import hashlib
import json
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy
from pydantic import ValidationError

from epinav.core.dataset import Domain
from epinav.core.errors import InputError, ModelMismatchError
from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace
from epinav.models.field import VERY_UNCERTAIN, UncertaintyField
from epinav.models.manifest import FORMAT_VERSION, Manifest

MANIFEST_FILE = "manifest.json"
PERCEPTION_FILE = "perception.onnx"
GENERATOR_FILE = "generator.onnx"
FIELD_FILE = "field.safetensors"
NETWORKS_FILE = "networks.safetensors"
BUNDLED = Path(__file__).parent / "bundled"


def bundled_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in BUNDLED.glob(f"*/{MANIFEST_FILE}"))


class Model:
    """A bundled model by name, or a model folder by path.

    Raises:
        InputError: There is no such model, or it is damaged.
    """

    def __init__(self, name_or_folder: str | Path = "epistemic") -> None:
        is_bundled = name_or_folder in bundled_names()
        self.folder = BUNDLED / name_or_folder if is_bundled else Path(name_or_folder)
        self.name = self.folder.resolve().name
        self.manifest = manifest = _read_manifest(self.folder)
        self.space = PoseSpace(self.manifest.pose_axes)
        lower, upper = np.array(manifest.trusted_lower), np.array(manifest.trusted_upper)
        self.domain = Domain(self.space, manifest.camera, manifest.channels, lower, upper, manifest.landmark_size_m)
        self.hash = hashlib.sha256(self.manifest.model_dump_json().encode()).hexdigest()[:16]

    def read(self, file_name: str) -> bytes:
        """One of the model's files, checked against the manifest."""
        path = self.folder / file_name
        if not path.is_file():
            raise InputError(f"model {self.folder} is damaged: {file_name} is missing")
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.manifest.sha256.get(file_name):
            raise InputError(f"model {self.folder} is damaged: {file_name} does not match its checksum")
        return content

    def check_files(self) -> None:
        for file_name in (PERCEPTION_FILE, GENERATOR_FILE, FIELD_FILE, NETWORKS_FILE):
            self.read(file_name)

    def cartesian_sd(self, cartesian_poses: Array) -> Array:
        """The field's sd on each of `space.cartesian_axes`, at poses in those axes, shape (count, axes)."""
        poses = self.space.from_cartesian(cartesian_poses)
        sds = np.linalg.norm(self.space.cartesian_jacobian(poses) @ self.field.factor(poses), axis=2)
        # Very near the landmark a huge relative error is few metres, but nothing is known there either.
        return np.asarray(np.maximum(sds, VERY_UNCERTAIN * (self.field.outside(poses) >= 1)[:, None]))

    @cached_property
    def field(self) -> UncertaintyField:
        return UncertaintyField(safetensors.numpy.load(self.read(FIELD_FILE)), self.domain.lower, self.domain.upper)

    def require_hash(self, model_hash: str) -> None:
        if model_hash != self.hash:
            raise ModelMismatchError(f"model_hash is {model_hash!r}, but {self.name} ({self.hash}) is loaded")


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    if not path.is_file():
        raise InputError(
            f"no model at {folder}: give a folder that holds {MANIFEST_FILE}, or one of {', '.join(bundled_names())}"
        )
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"model {folder} is damaged: {MANIFEST_FILE} is not JSON ({error})") from error
    try:
        return Manifest.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("format_version",):
            raise InputError(
                f"model {folder} has format version {first['input']!r}; this epinav reads {FORMAT_VERSION}"
            ) from error
        where = ".".join(map(str, first["loc"])) or "top level"
        raise InputError(f"model {folder} is damaged: {MANIFEST_FILE}, {where}: {first['msg']}") from error
