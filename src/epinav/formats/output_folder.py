"""Folders for results. Earlier results are replaced only when asked, and only by finished ones."""

import itertools
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from epinav.core.errors import InputError

TRAJECTORY_FILE, LOG_FILE, SUMMARY_FILE, REPORT_FILE = "trajectory.csv", "run.mcap", "summary.json", "report.html"
RESUMABLE_FOLDER = "unfinished-training"


def dated_folder(parent: Path, kind: str) -> Path:
    """Make a folder named for the time, which no other process has been given."""
    parent.mkdir(parents=True, exist_ok=True)
    name = f"{kind}-{datetime.now():%Y%m%d-%H%M%S}"
    for copy in itertools.count(1):
        folder = parent / (name if copy == 1 else f"{name}-{copy}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def require_free(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    if folder.exists() and _holds_results(folder) and not overwrite:
        raise InputError(f"{folder} is not empty: choose another folder, or add --overwrite")


@contextmanager
def writing_to(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Where to write what belongs in `folder`.

    If it holds earlier results, that is a folder inside it, whose files replace those of the same
    name once the block has finished. Other files are left alone.
    """
    require_free(folder, overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    if not _holds_results(folder):
        yield folder
        return
    staging = Path(tempfile.mkdtemp(prefix="unfinished-", dir=folder))
    try:
        yield staging
        for file in staging.iterdir():
            file.replace(folder / file.name)
    finally:
        if not any(staging.iterdir()):
            shutil.rmtree(staging)


def _holds_results(folder: Path) -> bool:
    return any(path.name != RESUMABLE_FOLDER for path in folder.iterdir())
