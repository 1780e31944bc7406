"""A legged robot's footprint and limits, as TOML."""

import math
import tomllib
from pathlib import Path

from epinav.core.errors import InputError
from epinav.core.legged import LeggedRobot

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "robots").glob("*.toml"))}
_REQUIRED = ("length_m", "width_m", "max_step_m", "max_slope_deg")
_KEYS = (*_REQUIRED, "max_speed_mps", "max_yaw_rate_radps")
_MAX_BYTES, _LEAST_SLOPE_DEG, _MOST_SLOPE_DEG = 1 << 20, 2, 80


def read_robot(name_or_path: str | Path = "go1") -> LeggedRobot:
    """A preset by name, or a file."""
    path = PRESETS.get(str(name_or_path).lower(), Path(name_or_path))
    if not path.is_file():
        raise InputError(f"no robot file at {path}: give a TOML file, or one of {', '.join(PRESETS)}")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of 1 MB")
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig", errors="replace"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None
    for key, value in values.items():
        if key not in _KEYS:
            raise InputError(f"{path}: unknown key {key[:40]!r}; the keys are {', '.join(_KEYS)}")
        if type(value) not in (int, float):
            raise InputError(f"{path}: {key} must be a number, got {str(value)[:40]!r}")
    if missing := [key for key in _REQUIRED if key not in values]:
        raise InputError(f"{path} lacks {', '.join(missing)}")
    slope_deg = values.pop("max_slope_deg")
    if not _LEAST_SLOPE_DEG <= slope_deg <= _MOST_SLOPE_DEG:
        raise InputError(
            f"{path}: max_slope_deg must be {_LEAST_SLOPE_DEG} to {_MOST_SLOPE_DEG} degrees, got {slope_deg}"
        )
    try:
        return LeggedRobot(max_slope_rad=math.radians(slope_deg), **values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
