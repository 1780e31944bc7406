"""What a suite declares. A suite is a module of this package with a list `CASES`.

Each side of a case runs in a fresh process, which imports the suite. Suites therefore import epinav and
its peers inside their functions, so that a case is charged for its own imports and no others.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SEED = 1000


@dataclass(frozen=True)
class Command:
    """`epinav` with these arguments, run whole, in the case's folder."""

    arguments: Callable[[Any], Sequence[object]]
    """Given the size."""


Ready = Callable[[Any], Callable[[], object]]
"""Given the size, in the case's folder: import, load and connect, then return the call to time."""


@dataclass(frozen=True)
class Case:
    name: str
    sizes: Mapping[str, Any]
    """Each size as the page words it, and the value that the functions here are given."""
    ours: Command | Ready
    peers: Mapping[str, Command | Ready] = field(default_factory=dict)
    """By name: what a user could run instead, or a baseline."""
    inputs: Callable[[Any, Path], object] = lambda size, folder: None
    """Writes the input files into the case's folder. It is not timed."""
    needs: Sequence[str] = ()
    """Services that must be running. `address(name)` finds them, and their peak memory is counted."""
    around: Callable[[Any, Path], AbstractContextManager[object]] = lambda size, folder: nullcontext()
    """Anything else that must be running meanwhile."""


def address(service: str) -> str:
    return Path(f"{service}.address").read_text()
