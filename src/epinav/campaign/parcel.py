"""Tasks packed for a machine that shares no disk with this one.

A setup holds its track, map and robot as values. Its model is only a path, so the model's files go along, as do the
user's own modules.
"""

import io
import pickle
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from epinav.models.bundle import MANIFEST_FILE, Bundle

Files = Mapping[str, bytes]


def pack(task: Callable[[], object]) -> tuple[bytes, list[Bundle[Any]]]:
    """The task, and the models whose `model_files` it needs."""
    models: dict[Path, Bundle[Any]] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            if isinstance(value, Bundle):
                models[value.folder] = value
            return _folder_of(models[value]) if isinstance(value, Path) and value in models else None

    Packer(packed := io.BytesIO()).dump(task)
    return packed.getvalue(), list(models.values())


def model_files(model: Bundle[Any]) -> Files:
    files = {name: model.read(name) for name in model.manifest.sha256}
    files[MANIFEST_FILE] = (model.folder / MANIFEST_FILE).read_bytes()
    return {f"{_folder_of(model)}/{Path(name).name}": content for name, content in files.items()}


def unpack(packed: bytes, *luggage: Files) -> Any:
    """The task, with its files written to a folder that lasts as long as this process."""
    root = Path(_landing().name)

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, folder: str) -> Path:
            return root / folder

    for files in luggage:
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
    return Unpacker(io.BytesIO(packed)).load()


def _folder_of(model: Bundle[Any]) -> str:
    return f"model-{model.hash}"


@cache
def _landing() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="epinav-worker-")
    sys.path.insert(0, folder.name)  # ahead of any older copy of the user's modules on this machine
    return folder
