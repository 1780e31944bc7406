"""Users' text files, read within limits of size."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from epinav.core.errors import InputError
from epinav.formats.columns import normalised

MAX_BYTES, MAX_LONG_BYTES, MAX_LINES = 64 << 20, 1 << 30, 2_000_000
_BLOCK_CHARACTERS = 1 << 20
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
_COMMENT = re.compile(r"#(\s.*|$)")
"""Without the space it could be a spreadsheet's error, such as #N/A."""


def read_lines(path: Path) -> list[str]:
    return normalised("".join(read_blocks(path, MAX_BYTES))).splitlines()


def read_bare_rows(path: Path, names: Sequence[str]) -> dict[int, list[str]]:
    """Cells by line number, of a table that needs no header. Commas, semicolons and spaces all separate.

    Blank lines, `# ` comments and a header of these names are passed over.
    """
    texts = (_COMMENT.sub("", line).replace('"', "").strip(" \t,;") for line in read_lines(path))
    rows = {number: _SEPARATOR.split(text) for number, text in enumerate(texts, 1) if text}
    return {number: cells for number, cells in rows.items() if list(map(str.lower, cells)) != list(names)}


def read_blocks(path: Path, max_bytes: int) -> Iterator[str]:
    """Whole lines, and whole quoted cells. A note in another encoding does no harm."""
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} is a folder, not a file" if path.is_dir() else f"{path} does not exist")
    _require_within_limits(path, path.stat().st_size, max_bytes, 0)
    if path.is_file() and path.stat().st_size > MAX_LINES:
        with path.open("rb") as raw:
            chunks = iter(partial(raw.read, _BLOCK_CHARACTERS), b"")
            _require_within_limits(path, 0, max_bytes, sum(chunk.count(b"\n") for chunk in chunks))
    size, line_count, has_text = 0, 0, False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while block := file.read(_BLOCK_CHARACTERS):
            rest = file.readline(_BLOCK_CHARACTERS)
            if len(rest) == _BLOCK_CHARACTERS:
                raise InputError(f"{path} has a line longer than the limit of {_BLOCK_CHARACTERS >> 20} MB")
            quotes = block.count('"') + rest.count('"')
            while quotes % 2 and len(rest) < csv.field_size_limit() and (line := file.readline(_BLOCK_CHARACTERS)):
                rest, quotes = rest + line, quotes + line.count('"')
            block += rest
            size, line_count = size + len(block), line_count + block.count("\n")
            _require_within_limits(path, size, max_bytes, line_count)  # a pipe has no size beforehand
            if has_text := has_text or not block.isspace():
                yield block
    if not has_text:
        raise InputError(f"{path} is empty")


def _require_within_limits(path: Path, size: int, max_bytes: int, line_count: int) -> None:
    if size > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes >> 20} MB")
    if line_count > MAX_LINES:
        raise InputError(f"{path} has more lines than the limit of {MAX_LINES:,}")
