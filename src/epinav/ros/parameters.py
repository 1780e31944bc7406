"""A node's parameters, as the fields of a dataclass. A field that is itself a dataclass gives dotted names."""

import dataclasses
import difflib
import math
from collections.abc import Mapping
from typing import Any, TypeVar

from epinav.core.errors import InputError

Settings = TypeVar("Settings")


def flattened(settings: Any, prefix: str = "") -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, value in vars(settings).items():
        named |= flattened(value, f"{prefix}{name}.") if dataclasses.is_dataclass(value) else {prefix + name: value}
    return named


def read_parameters(defaults: Settings, given: Mapping[str, Any]) -> Settings:
    """ROS passes over names that it does not know. One that is nearly ours is a slip, and is refused."""
    ours = flattened(defaults)
    for name in sorted(given.keys() - ours.keys()):
        if meant := difflib.get_close_matches(name, ours, 1, 0.8):
            raise InputError(f"there is no parameter {name}; did you mean {meant[0]}?")
    settings: Settings = _replaced(defaults, given, "")
    return settings


def _replaced(defaults: Any, given: Mapping[str, Any], prefix: str) -> Any:
    changes = {}
    for field, default in vars(defaults).items():
        name = prefix + field
        if dataclasses.is_dataclass(default):
            changes[field] = _replaced(default, given, f"{name}.")
        elif given.get(name) is not None:
            changes[field] = _like(default, given[name], name)
    return dataclasses.replace(defaults, **changes)


def _like(default: Any, value: Any, name: str) -> Any:
    """Whole numbers serve as floats, which ROS itself would refuse. An empty default is a list of floats."""
    if isinstance(default, tuple):
        items = [value] if isinstance(value, str | float | int) else value
        return tuple(_like(default[0] if default else 0.0, item, name) for item in items)
    if type(default) is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if type(default) is type(value) is not float:
        return value
    wanted = {float: "finite numbers", bool: "true or false", str: "text"}[type(default)]
    raise InputError(f"parameter {name} takes {wanted}, got {value!r}")
