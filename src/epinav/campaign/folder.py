"""A campaign's folder. A run appears in it whole or not at all, whenever the campaign is killed."""

import fcntl
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from epinav.core.errors import InputError

RUNS_FOLDER = "runs"
_LOCK_FILE, _UNFINISHED_FOLDER = ".campaign", ".unfinished"


@dataclass(frozen=True)
class CampaignFolder:
    path: Path

    def run(self, name: str) -> Path:
        return self.path / RUNS_FOLDER / name

    def names(self) -> set[str]:
        return {path.name for path in (self.path / RUNS_FOLDER).glob("*/")}

    def keep(self, name: str, files: Mapping[str, bytes]) -> None:
        """Replaces a damaged run of the same name."""
        with self._staging() as staging:
            for file_name, content in files.items():
                with (staging / Path(file_name).name).open("xb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            shutil.rmtree(self.run(name), ignore_errors=True)
            self.run(name).parent.mkdir(exist_ok=True)
            staging.rename(self.run(name))

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Where to write files that then take the place of those at the top of the folder."""
        with self._staging() as staging:
            yield staging
            for file in staging.iterdir():
                file.replace(self.path / file.name)

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        staging = self.path / _UNFINISHED_FOLDER
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def opened(path: Path) -> Iterator[CampaignFolder]:
    """A new folder, an empty one or an earlier campaign's, for this process alone."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, not a folder")
    if path.exists() and any(path.iterdir()) and not (path / _LOCK_FILE).exists():
        raise InputError(f"{path} holds something other than a campaign: choose another folder")
    path.mkdir(parents=True, exist_ok=True)
    with (path / _LOCK_FILE).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another campaign is running in {path}") from None
        yield CampaignFolder(path)
