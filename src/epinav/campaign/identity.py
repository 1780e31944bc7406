"""What makes two runs the same run: the same settings, the same contents of their files, and the same code."""

import dataclasses
import hashlib
import inspect
import sys
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

import epinav
from epinav.campaign.own_modules import own_modules
from epinav.campaign.trial import Trial, as_the_command, bare_if_clean
from epinav.models.bundle import Bundle
from epinav.runs.noise_choice import BUILT_IN, named_noise
from epinav.runs.setup import RaceSetup


def run_names(trials: Sequence[Trial]) -> dict[Trial, str]:
    """A run is named for all that decides it, so none is taken for another's after a file or an option has changed."""
    races = [trial.setup for trial in trials if isinstance(trial.setup, RaceSetup)]
    for name, model in {setup.filter: setup.model for setup in races if setup.filter not in BUILT_IN}.items():
        named_noise(name, model)  # refuses an unknown one, and imports the user's modules
    digests = Digests()
    modules = digests.of(own_modules({setup.filter.partition(":")[0] for setup in races if ":" in setup.filter}))

    def name_of(trial: Trial) -> str:
        has_own_code = trial.run not in (as_the_command, bare_if_clean) or ":" in getattr(trial.setup, "filter", "")
        return f"{trial.seed}-{digests.of((trial.setup, trial.run, code_digest(), modules * has_own_code))[:12]}"

    return {trial: name_of(trial) for trial in trials}


@cache
def code_digest() -> str:
    """Of epinav's source. Its version number says too little in a checkout."""
    root = Path(epinav.__file__).parent
    return Digests().of({path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*.py")})


@cache
def _source_digest(module: str) -> str:
    return Digests().of(inspect.getsource(sys.modules[module]))


class Digests:
    """Hashes values by what they hold. An array that many runs share is read once."""

    def __init__(self) -> None:
        self._arrays: dict[int, tuple[object, str]] = {}

    def of(self, value: object) -> str:
        return hashlib.sha256(value if isinstance(value, bytes) else self._text(value).encode()).hexdigest()

    def _text(self, value: object) -> str:
        if isinstance(value, Bundle):
            return value.hash
        if isinstance(value, bytes):
            return self.of(value)
        if isinstance(value, np.ndarray):
            if id(value) not in self._arrays:  # holding the array keeps its id from being used again
                self._arrays[id(value)] = value, self.of((value.shape, value.dtype.str, value.tobytes()))
            return self._arrays[id(value)][1]
        if dataclasses.is_dataclass(value):
            return self._text({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
        if isinstance(value, partial):
            return self._text((value.func, value.args, value.keywords))
        if inspect.ismethod(value):
            return self._text((value.__func__, value.__self__))
        if inspect.isfunction(value):
            return f"{value.__qualname__}@{_source_digest(value.__module__)}"
        if isinstance(value, Mapping):
            return self._text(sorted(value.items()))
        if isinstance(value, tuple | list):
            return f"({','.join(map(self._text, value))})"
        return ascii(value)
