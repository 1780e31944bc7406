"""Logs of scans, commands and footholds, as NumPy archives."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from epinav.core.errors import InputError
from epinav.core.footholds import FootholdLog
from epinav.core.scan import SCAN_SHAPE

FORMAT_VERSION, MAX_BYTES = 1, 1 << 30
_SHAPES = {"scans_m": SCAN_SHAPE, "commands": (3,), "footholds_m": (4, 3)}
_FARTHEST_FOOT_M, _MOST_DATUM_GAP_M, _FASTEST_COMMAND = 3.0, 0.1, 10.0


def write_log(path: Path, log: FootholdLog) -> None:
    np.savez_compressed(path, format_version=FORMAT_VERSION, **vars(log))


def log_paths(path: Path) -> list[Path]:
    """One archive, or every one in a folder and the folders inside it."""
    return [path] if path.is_file() and path.suffix == ".npz" else sorted(path.rglob("[!.]*.npz"))


def read_logs(path: Path) -> list[FootholdLog]:
    """Raises `InputError`, naming the file and the cause."""
    logs, room_bytes = [], MAX_BYTES
    for file in log_paths(path):
        try:
            with zipfile.ZipFile(file) as archive:
                room_bytes -= sum(member.file_size for member in archive.infolist())
            if room_bytes < 0:
                raise InputError(f"with it the logs unpack to more than the limit of {MAX_BYTES >> 20} MB")
            with np.load(file) as arrays:
                logs.append(_checked(dict(arrays)))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        except (ValueError, EOFError, OSError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{file} is not a NumPy archive of numbers ({error})") from None
    return logs


def _checked(arrays: dict[str, np.ndarray]) -> FootholdLog:
    if not np.array_equal(arrays.get("format_version", FORMAT_VERSION), FORMAT_VERSION):
        raise InputError(f"it has format version {arrays['format_version']}; this epinav reads {FORMAT_VERSION}")
    if missing := [name for name in _SHAPES if name not in arrays]:
        raise InputError(f"it lacks {', '.join(missing)}, and holds {', '.join(arrays)}")
    count = arrays["commands"].shape[:1]
    for name, shape in _SHAPES.items():
        if arrays[name].shape != (*count, *shape) or arrays[name].dtype.kind not in "fiu":
            raise InputError(
                f"{name} must be numbers of shape {(*count, *shape)}, got {arrays[name].dtype} {arrays[name].shape}"
            )
    scans_m, commands, feet_m = (arrays[name].astype(np.float32) for name in _SHAPES)
    scans_m[np.isinf(scans_m)] = np.nan
    for name, fine, rule in (
        ("commands", (np.abs(commands) < _FASTEST_COMMAND).all(1), "finite, in m/s and rad/s"),
        ("footholds_m", (np.abs(feet_m[..., :2]) < _FARTHEST_FOOT_M).all((1, 2)), "in metres from the body"),
        ("footholds_m", np.isfinite(feet_m).all((1, 2)), "finite"),
    ):
        if not fine.all():
            raise InputError(f"{name} must be {rule}, and row {np.argmin(fine)} is not")
    if len(commands):
        _require_conventions(scans_m, feet_m)
    return FootholdLog(scans_m, commands, feet_m)


def _require_conventions(scans_m: np.ndarray, feet_m: np.ndarray) -> None:
    """Mistakes that would train without complaint, and give a wrong model."""
    forward_m, left_m = np.median(feet_m[..., :2], axis=0).T
    if min(forward_m[:2]) <= max(forward_m[2:]) or min(left_m[::2]) <= max(left_m[1::2]):
        raise InputError("the feet must come in the order FL, FR, RL, RR, with x forward and y to the left")
    gaps_m = scans_m[:, 2:4, 3:6].mean(axis=(1, 2)) - feet_m[..., 2].mean(1)
    gaps_m = gaps_m[np.isfinite(gaps_m)]
    if len(gaps_m) and np.median(np.abs(gaps_m)) > _MOST_DATUM_GAP_M:
        raise InputError(
            f"the scans lie {np.median(np.abs(gaps_m)):.2f} m from the feet: "
            "both need heights that rise upwards from one datum"
        )
