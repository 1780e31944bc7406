"""How a method is declared, and its arguments checked as strictly as rpclib checks them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from epinav.sim.airsim import wire
from epinav.sim.airsim.wire import Dialect

from .level import Level
from .options import DIALECTS, Options

Answer = Callable[[Any], None]
NEVER = object()
"""Returned by a method that does not answer at all."""


@dataclass(frozen=True)
class Later:
    """Returned by a method that answers when something has happened. `begin` is given the way to answer."""

    begin: Callable[[Answer], None]


class BadCast(Exception):
    def __str__(self) -> str:
        return "bad cast"


@dataclass(frozen=True)
class Method:
    function: Callable[..., Any]
    parameters: tuple[str, ...]
    result: str


class Methods:
    """A group of them. Parameters and results are bool, int, float, str, a struct's name, or one of those and `[]`."""

    def __init__(self, level: Level, options: Options) -> None:
        self.level, self.faults, self.dialect = level, options.faults, DIALECTS[options.dialect]
        self.is_old = options.dialect == "airsim-1.5"

    def table(self) -> dict[str, Method]:
        raise NotImplementedError


def method(function: Callable[..., Any], parameters: str = "", result: str = "") -> Method:
    return Method(function, tuple(parameters.split()), result)


def checked(kind: str, value: Any, dialect: Dialect) -> Any:
    """A struct comes back as a map."""
    if kind.endswith("[]") and isinstance(value, list):
        return [checked(kind[:-2], each, dialect) for each in value]
    if kind in wire.STRUCTS and isinstance(value, list if dialect.arrays else dict):
        struct = wire.read(kind, value) if dialect.arrays else value
        return {name: _field(inner, name, struct) for name, inner in wire.STRUCTS[kind].items()}
    if kind == "float" and type(value) in (int, float) and not math.isnan(value):
        return float(value)
    if type(value).__name__ != kind or kind == "float":
        raise BadCast
    return value


def _field(kind: str, name: str, struct: Any) -> Any:
    if name not in struct:
        raise BadCast
    if kind:
        return checked(kind, struct[name], Dialect())
    plain = {
        "camera_name": "str",
        "image_type": "int",
        "is_rate": "bool",
        "compress": "bool",
        "pixels_as_float": "bool",
    }
    return checked(plain.get(name, "float"), struct[name], Dialect())


def written(kind: str, result: Any, dialect: Dialect) -> Any:
    if kind.endswith("[]"):
        return [written(kind[:-2], each, dialect) for each in result]
    return dialect.write(kind, result) if kind else result


def require_finite(values: Sequence[float]) -> None:
    if not all(abs(value) < 1e7 for value in values):
        raise BadCast
