"""Read columns of numbers and names from a CSV file, as people and spreadsheets save them.

The file is read a block at a time. numpy parses a block of plain rows; any other is read cell by cell.
"""

import csv
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.formats.columns import ANGLE_UNITS, Column, Located, candidates, locate, normalised, plain_column, words_of
from epinav.formats.text_file import MAX_BYTES, read_blocks

_HEADER_WITHIN_LINES, _LONGEST_HEADER = 50, 20_000
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_BLANKS = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"}


@dataclass(frozen=True, eq=False)
class Table:
    """Values in SI units and texts, by column name, and the line of the file that each row is on."""

    columns: dict[str, Array]
    lines: Array
    texts: dict[str, list[str]]


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    kinds: Mapping[str, Column] | None = None,
    max_bytes: int = MAX_BYTES,
    header: str | None = None,
) -> Table:
    """Other columns, blank rows, `#` comments and anything above the header are passed over.

    Args:
        kinds: By name, the columns that are not plain lengths, or roll, pitch and yaw.
        header: With spaces between its names, for a format that has none of its own.

    Raises:
        InputError: Naming the file, the line and the cause.
    """
    wanted = {name: (kinds or {}).get(name) or plain_column(name) for name in (*required, *optional)}
    blocks = read_blocks(path, max_bytes)
    if all(column.units for column in wanted.values()):  # names must stay as they are written
        blocks = map(normalised, blocks)
    lines = next(blocks).split("\n")
    header_index, delimiter = (-1, " ") if header else _find_header(path, lines, wanted, required)
    rows = _Rows(path, header or lines[header_index], delimiter, wanted, header_index + 2)
    for block in itertools.chain(["\n".join(lines[header_index + 1 :])], blocks):
        rows.add(block)
    return rows.table()


def _cells(line: str, delimiter: str) -> list[str]:
    line = line[:_LONGEST_HEADER]
    if delimiter == " ":
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _find_header(
    path: Path, lines: list[str], wanted: Mapping[str, Column], required: Sequence[str]
) -> tuple[int, str]:
    """The line and delimiter that name most columns. It may be a comment, as numpy writes it, if no plain one does."""
    missing, ranks = list(required), {}
    for index, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        readings = []
        for delimiter in [each for each in ",;\t| " if each in line] or [","]:
            headings = [words_of(cell) for cell in _cells(line, delimiter)]
            if any(words and words[0][0].isalpha() for words in headings):
                named = {name for name, column in wanted.items() if candidates(name, column, headings)}
                readings.append((named, delimiter, len(headings)))
        named, delimiter, width = max(readings, key=lambda reading: len(reading[0]), default=(set(), ",", 0))
        lacking = [name for name in required if name not in named]
        missing = min(missing, lacking, key=len)
        if named and not lacking:
            is_plain = not line.lstrip().startswith("#")
            ranks[index, delimiter] = (is_plain and len(named) > 1, len(named), is_plain, -width)
    if ranks:
        return max(ranks, key=ranks.__getitem__)
    needed, lacked = ([wanted[name].heading or name for name in names] for names in (required or wanted, missing))
    if len(missing) < len(required):
        raise InputError(f"{path}: the header has no column {', '.join(lacked)}; it needs {','.join(needed)}")
    raise InputError(f"{path} has no header row: it must be CSV text in UTF-8 that begins {','.join(needed)}")


def _numbers(lines: list[str], delimiter: str | None, indices: list[int]) -> Array | None:
    try:
        values = np.loadtxt(lines, delimiter=delimiter, usecols=indices, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if len(values) == len(lines) else None


def _filled(lines: list[str], delimiter: str) -> list[str]:
    """With NaN in each empty cell but the first. Replacements do not overlap, so a run of them takes two."""
    empty, filled = 2 * delimiter, f"{delimiter}nan{delimiter}"
    text = "\n".join([*lines, ""]).replace(empty, filled).replace(empty, filled)
    return text.replace(f"{delimiter}\n", f"{delimiter}nan\n").split("\n")[:-1]


class _Rows:
    """Gathers the wanted columns from the blocks under a header."""

    def __init__(self, path: Path, header: str, delimiter: str, wanted: Mapping[str, Column], first_line: int) -> None:
        self._path, self._delimiter, self._next_line = path, delimiter, first_line
        self._header = _cells(header, delimiter)
        if delimiter == " " and self._header[0] == "#":  # numpy's mark, not a column of numbers
            del self._header[0]
        try:
            located = locate(self._header, wanted)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        self._numeric = {name: place for name, place in located.items() if place.column.units}
        self._textual = {name: place.index for name, place in located.items() if not place.column.units}
        self._has_labels = all(place.index for place in located.values())
        self._values: list[Array] = []
        self._lines: list[Array] = []
        self._texts: dict[str, list[str]] = {name: [] for name in self._textual}
        self._first_with_comma: tuple[int, str] | None = None
        self._has_points = self._has_unmarked_rows = False
        self._first_labelled: tuple[int, str] | None = None

    def add(self, block: str) -> None:
        lines = block.removesuffix("\n").split("\n")
        if '"' in block or "#" in block or not self._add_plain(lines):
            self._add_any(lines)
        self._next_line += len(lines) if block else 0

    def table(self) -> Table:
        if self._first_labelled and self._has_unmarked_rows:
            number, text = self._first_labelled
            raise InputError(
                f"{self._path}, line {number}: {text[:40]!r} could be a label or begin a comment; "
                "remove the # or the line"
            )
        if not self._lines:
            raise InputError(f"{self._path} has a header but no rows")
        lines, columns = np.concatenate(self._lines), {}
        for index, (name, place) in enumerate(self._numeric.items()):
            values = np.concatenate([block[:, index] for block in self._values])
            self._require_in_range(name, place, values, lines)
            columns[name] = values * place.scale
        return Table(columns, lines, self._texts)

    def _add_plain(self, lines: list[str]) -> bool:
        """False unless every line is a full row, with finite numbers, or allowed blanks, where they belong."""
        delimiter, width = None if self._delimiter == " " else self._delimiter, len(self._header)
        counts = map(methodcaller("count", delimiter), lines) if delimiter else map(len, map(str.split, lines))
        if not (self._numeric and all(lines)) or set(counts) != {width - 1 if delimiter else width}:
            return False
        indices = [place.index for place in self._numeric.values()]
        may_be_blank = np.array([place.column.may_be_blank for place in self._numeric.values()])
        values = _numbers(lines, delimiter, indices)
        if values is None and delimiter and not may_be_blank.all():  # a row of blanks must not pass for one of NaN
            values = _numbers(_filled(lines, delimiter), delimiter, indices)
        if values is None or not (np.isfinite(values) | (np.isnan(values) & may_be_blank)).all():
            return False
        for name, index in self._textual.items():
            self._texts[name] += [line.split(delimiter, index + 1)[index].strip() for line in lines]
        self._values.append(values)
        self._lines.append(self._next_line + np.arange(len(lines)))
        self._has_unmarked_rows = True
        self._has_points = self._has_points or bool((values > np.floor(values)).any())
        self._require_one_decimal_mark()
        return True

    def _add_any(self, lines: list[str]) -> None:
        width, rows = len(self._header), {}
        for number, cells in self._records(lines):
            if not any(cells) or cells == self._header or self._is_comment(number, cells):
                continue
            if any(cells[width:]):
                raise InputError(f"{self._path}, line {number}: {len(cells)} values under a header of {width} columns")
            rows[number] = cells + [""] * (width - len(cells))
        if not rows:
            return
        for name, index in self._textual.items():
            self._texts[name] += [cells[index] for cells in rows.values()]
        values = [
            [self._number(number, name, place, cells[place.index]) for name, place in self._numeric.items()]
            for number, cells in rows.items()
        ]
        self._values.append(np.array(values))
        self._lines.append(np.array(list(rows)))

    def _records(self, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        """Cells, with the number of the line that they begin on. A quoted cell may run over several lines."""
        first, delimiter = self._next_line, self._delimiter
        if delimiter == " ":
            yield from enumerate((line.partition(" #")[0].split() for line in lines), first)
            return
        unquoted = (line.replace('"', "") if line.lstrip().startswith("#") else line for line in lines)
        reader, number = csv.reader(unquoted, delimiter=delimiter, skipinitialspace=True), first
        try:
            for cells in reader:
                spans_lines = first + reader.line_num > number + 1
                if spans_lines and any(cell.count(delimiter) >= len(cells) - 1 > 0 for cell in cells):
                    raise InputError(f"{self._path}, line {number}: a quotation mark is not closed")
                yield number, list(map(str.strip, cells))
                number = first + reader.line_num
        except csv.Error as error:
            raise InputError(f"{self._path}, line {number}: {error}") from None

    def _is_comment(self, number: int, cells: list[str]) -> bool:
        """A row that begins with # is one, unless that is a spreadsheet's error, or a label such as #1."""
        if not cells[0].startswith("#") or _SHEET_ERROR.fullmatch(cells[0]):
            self._has_unmarked_rows = True
            return False
        if self._has_labels and len(cells) == len(self._header) and any(map(_NUMBER.fullmatch, cells)):
            self._first_labelled = self._first_labelled or (number, cells[0])
            return False
        return True

    def _number(self, number: int, name: str, place: Located, text: str) -> float:
        if not _NUMBER.fullmatch(text):
            text = normalised(text).partition(" #")[0].strip()
            if place.column.may_be_blank and text.lower() in _BLANKS:
                return math.nan
            if not _NUMBER.fullmatch(text):
                where = f"{self._path}, line {number}: {place.column.heading or name}"
                raise InputError(f"{where} is {text[:40]!r}, not a finite number" if text else f"{where} is missing")
        if "," in text:
            self._first_with_comma = self._first_with_comma or (number, text)
        self._has_points = self._has_points or "." in text
        self._require_one_decimal_mark()
        return float(text.replace(",", "."))

    def _require_one_decimal_mark(self) -> None:
        """Beside decimal points a comma could mean thousands, and the other way round."""
        if self._first_with_comma and self._has_points:
            number, text = self._first_with_comma
            raise InputError(
                f"{self._path}, line {number}: {text[:40]!r} has a comma in a file with decimal points; "
                "use one decimal mark and no thousands separator"
            )

    def _require_in_range(self, name: str, place: Located, values: Array, lines: Array) -> None:
        in_radians_by_default = place.column.units is ANGLE_UNITS and not place.unit
        beyond = np.abs(values) >= (2 * math.pi + 0.01 if in_radians_by_default else place.column.limit)
        if not beyond.any():
            return
        name = place.column.heading or name
        found = f"{self._path}, line {lines[beyond.argmax()]}: {name} is {values[beyond.argmax()]:.10g}"
        if in_radians_by_default:
            raise InputError(
                f"{found}, more than a full turn in radians; "
                f"name the column {name}_deg if it holds degrees, or {name}_rad if not"
            )
        raise InputError(f"{found}, over the limit of {place.column.limit:g}")
