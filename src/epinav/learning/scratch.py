"""Where an unfinished training run keeps its scaled images and its checkpoints."""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from epinav.core.errors import InputError
from epinav.formats.output_folder import RESUMABLE_FOLDER

_ORDER_FILE = "order.sha256"
_LOG = logging.getLogger("epinav")


@contextmanager
def scratch_in(out: Path, overwrite: bool, *order: object) -> Iterator[Path]:
    """It is removed once the run has finished. `order` is all that the run depends on, which a resumed one shares."""
    digest = hashlib.sha256()
    for part in order:
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    scratch, is_new = out / RESUMABLE_FOLDER, not out.exists()
    resumes = _holds_training(scratch) and (scratch / _ORDER_FILE).read_text() == digest.hexdigest()
    if _holds_training(scratch) and not (resumes or overwrite):
        raise InputError(
            f"{out} holds an unfinished training with other data or options: "
            "repeat that command to finish it, or add --overwrite"
        )
    if resumes:
        _LOG.warning("Carrying on with the unfinished training in %s", out)
    else:
        shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True, exist_ok=True)
    (scratch / _ORDER_FILE).write_text(digest.hexdigest())
    try:
        yield scratch
    except InputError:
        if not _holds_training(scratch):
            shutil.rmtree(out if is_new else scratch)
        raise
    except KeyboardInterrupt:
        _LOG.warning("Interrupted. The same command carries on from here.")
        raise
    shutil.rmtree(scratch)


def _holds_training(scratch: Path) -> bool:
    return any(scratch.glob("*.safetensors"))
