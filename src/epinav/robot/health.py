"""What is wrong with a robot's inputs and services, for its diagnostics."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from enum import IntEnum

SHOWN_S = 2.0
"""So that a fault that lasts one message is still seen."""


class Level(IntEnum):
    """Numbered as in `diagnostic_msgs`."""

    OK = 0
    WARN = 1
    ERROR = 2


@dataclass(frozen=True)
class Trouble:
    level: Level
    text: str
    noted_s: float = field(default_factory=time.monotonic)


class Health:
    """A trouble shows until `SHOWN_S` after it was last noted, so one that lasts is noted again and again.

    Attributes:
        figures: Shown beside the troubles.
    """

    def __init__(self) -> None:
        self.figures: dict[str, object] = {}
        self._troubles: dict[str, Trouble] = {}
        self._told: set[str] = set()

    def note(self, subject: str, text: object, level: Level = Level.ERROR) -> None:
        self._troubles[subject] = Trouble(level, f"{subject}: {text}")

    def clear(self, subject: str) -> None:
        self._troubles.pop(subject, None)

    def troubles(self) -> dict[str, Trouble]:
        """By subject, the worst first."""
        shown = (pair for pair in self._troubles.items() if time.monotonic() < pair[1].noted_s + SHOWN_S)
        return dict(sorted(shown, key=lambda pair: -pair[1].level))

    def summary(self) -> tuple[Level, str]:
        troubles = self.troubles().values()
        return max((t.level for t in troubles), default=Level.OK), "; ".join(t.text for t in troubles) or "ok"

    def news(self) -> list[Trouble]:
        """For a log: the subjects that have come or gone since the last call. One that has gone may not be mended."""
        troubles, told = self.troubles(), self._told
        self._told = set(troubles)
        cleared = [Trouble(Level.OK, f"{subject}: no longer reported") for subject in sorted(told - self._told)]
        return [trouble for subject, trouble in troubles.items() if subject not in told] + cleared
