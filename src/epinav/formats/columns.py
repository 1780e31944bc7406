"""What a table's columns hold, and the headings and units that people give them."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from epinav.core.checks import MAX_MAGNITUDE
from epinav.core.errors import InputError


def _spelled(*scales_and_names: tuple[float, str]) -> dict[str, float]:
    return {"": 1.0} | {name: scale for scale, names in scales_and_names for name in names.split(", ")}


LENGTH_UNITS = _spelled((1.0, "m, metres, meters"), (0.01, "cm"), (0.001, "mm"), (0.3048, "ft"))
ANGLE_UNITS = _spelled((1.0, "rad, radians"), (math.pi / 180, "deg, degrees, °"))
TIME_UNITS = _spelled((1.0, "s, sec, seconds"), (1e-3, "ms"), (1e-6, "us, \N{GREEK SMALL LETTER MU}s"), (1e-9, "ns"))
FORCE_UNITS = _spelled((1.0, "m/s2, m/s^2, m s^-2, mps2"), (9.80665, "g"), (9.80665e-3, "mg"))
RATE_UNITS = _spelled((1.0, "rad/s, rad s^-1, radps"), (math.pi / 180, "deg/s, °/s, dps"))
NO_UNITS = _spelled()


@dataclass(frozen=True)
class Column:
    """How to find and read one column.

    Attributes:
        units: Each unit's size in SI units. With None the column holds text.
        aliases: Other headings that it goes by, best first.
        heading, unit: What the user says they are, whatever the header suggests.
        may_be_blank: An empty cell, or one that says NaN, is read as NaN.
        superseded_by: It is not read from a table that has this other column.
    """

    units: Mapping[str, float] | None = field(default_factory=lambda: LENGTH_UNITS)
    aliases: tuple[str, ...] = ()
    heading: str | None = None
    unit: str | None = None
    limit: float = MAX_MAGNITUDE
    may_be_blank: bool = False
    superseded_by: str | None = None


@dataclass(frozen=True)
class Located:
    """A column's place in a header. `unit` is empty if nothing states one."""

    column: Column
    index: int
    unit: str
    scale: float


def plain_column(name: str) -> Column:
    return Column(ANGLE_UNITS if name in ("roll", "pitch", "yaw") else LENGTH_UNITS)


def normalised(text: str) -> str:
    """Typographic digits, spaces and signs as their plain forms."""
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")


def words_of(heading: str) -> tuple[str, ...]:
    """`Yaw (deg)`, `yaw [deg]` and `yaw_deg` are all the same."""
    return tuple(re.findall(r"°|[^\s_.()\[\]/#%°]+", re.sub(r"^gate[ _]", "", normalised(heading).lower())))


def candidates(name: str, column: Column, headings: Sequence[tuple[str, ...]]) -> list[tuple[int, tuple[str, ...]]]:
    """The index of each heading that could be this column, and its remaining words, which would be its unit."""
    units = {words_of(unit) for unit in column.units or NO_UNITS}
    spellings = [words_of(each) for each in ([column.heading] if column.heading else [name, *column.aliases])]
    by_spelling = [
        [(index, words[len(spelling) :]) for index, words in enumerate(headings) if words[: len(spelling)] == spelling]
        for spelling in spellings
    ]
    for named in by_spelling:
        if known := [(index, unit) for index, unit in named if unit in units]:
            return known
    return by_spelling[0] if column.units else []


def locate(header: Sequence[str], wanted: Mapping[str, Column]) -> dict[str, Located]:
    """Those of the wanted columns that the header has."""
    headings = [words_of(heading) for heading in header]
    found = {name: each for name, column in wanted.items() if (each := candidates(name, column, headings))}
    located = {}
    for name, ((index, stated), *others) in found.items():
        column = wanted[name]
        if column.superseded_by in found:
            continue
        units = column.units or NO_UNITS
        scales = {words_of(unit): scale for unit, scale in units.items()}
        if column.heading and not stated:  # the user's heading may itself end in a unit
            stated = max((unit for unit in scales if headings[index][1:][-len(unit) :] == unit), key=len, default=())
        unit = stated if column.unit is None else words_of(column.unit)
        if unit not in scales:
            choices = ", ".join(filter(None, units)) or "none"
            raise InputError(f"column {name} has the unit {' '.join(unit)[:40]!r}; use one of {choices}")
        if others:
            raise InputError(f"the header names {column.heading or name} more than once")
        located[name] = Located(column, index, " ".join(unit), scales[unit])
    return located
