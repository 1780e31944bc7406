"""Which AirSim the server stands in for, and what is to go wrong with it."""

import re
from collections import Counter
from dataclasses import dataclass, field

from epinav.core.errors import InputError
from epinav.core.track import Track
from epinav.sim.airsim.wire import Dialect

DIALECTS = {
    "airsim": Dialect(),
    "airsim-1.5": Dialect(),
    "colosseum": Dialect(arrays=True),
    "cosys": Dialect(version=4),
}
FAULTS = {
    "empty-image": "0 x 0 with one byte",
    "no-pixels": "the right size with no bytes",
    "short-image": "the right size with too few bytes",
    "repeated-image": "the last frame again",
    "lagging-image": "rendered from where the camera was 40 ms before its stamp",
    "rgba": "four channels",
    "slow-image": "a third of a second each",
    "hanging-image": "never answered",
    "dying": "the connection closes half way through an image",
    "nan-pose": "objects have no pose",
    "hanging-reset": "never answered",
    "runaway-step": "simContinueForTime answers at once, and never pauses again",
    "late-replies": "some come after those of later calls",
}


class Faults:
    """`NAME` strikes every time, `NAME/5` every fifth time, and `NAME@5+2` the fifth time and the sixth."""

    def __init__(self, *texts: str) -> None:
        self._rules: dict[str, tuple[int, int, float]] = {}
        self._chances = Counter[str]()
        for text in texts:
            match = re.fullmatch(r"([a-z-]+)(?:/([1-9]\d{0,8})|@([1-9]\d{0,8})(?:\+(\d{1,9}))?)?", text)
            if match is None or match[1] not in FAULTS:
                raise InputError(
                    f"fault {text!r} must be NAME, NAME/EVERY or NAME@FIRST+COUNT, from {', '.join(FAULTS)}"
                )
            self._rules[match[1]] = (int(match[2] or 1), int(match[3] or 1), float(match[4] or "inf"))

    def strikes(self, name: str) -> bool:
        if name not in self._rules:
            return False
        self._chances[name] += 1
        (every, first, count), chance = self._rules[name], self._chances[name]
        return chance % every == 0 and first <= chance < first + count


@dataclass(frozen=True)
class Options:
    """
    Attributes:
        settings: The text of a `settings.json`. By default, a drone with the bundled models' cameras.
        track: Gates that are part of the level.
        gusts: The built-in simulator's gusts and error of mass, which AirSim lacks.
    """

    dialect: str = "airsim"
    settings: str | None = None
    track: Track | None = None
    seed: int = 0
    gusts: bool = False
    faults: Faults = field(default_factory=Faults)

    def __post_init__(self) -> None:
        if self.dialect not in DIALECTS:
            raise InputError(f"unknown dialect {self.dialect!r}: choose from {', '.join(DIALECTS)}")
