"""A campaign's trials, from the options of `race`, `fly` or `walk` as those commands themselves read them."""

from __future__ import annotations

import itertools
import math
import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from epinav.cli.fly import fly_setup
from epinav.cli.race import race_setup
from epinav.cli.run_command import MakeSetup, Sources, setup_parser
from epinav.cli.walk import walk_setup
from epinav.core.errors import InputError

if TYPE_CHECKING:
    from epinav.campaign.trial import Trial

MOST_RUNS = 20_000
_SETUPS: dict[str, MakeSetup] = {"race": race_setup, "fly": fly_setup, "walk": walk_setup}
_COURSE_OPTIONS = ("--track", "--terrain", "--noise")
"""Their values are places to compare methods on, and are not themselves compared."""
_NOT_HERE = {
    "--seed": "give --seeds N and --first-seed S",
    "--overwrite": "it never loses a run, and does again any whose options, files or code have changed",
    **dict.fromkeys(("--remote", "--service", "--credentials"), "each run has its parts in its own process"),
}
Given = tuple[str, ...]
"""An option's name and its values."""


def trials_of(kind: str, words: Sequence[str], methods: Sequence[str], seeds: range) -> list[Trial]:
    """Seed by seed, so that a campaign cut short still compares like with like."""
    from epinav.campaign.trial import Trial

    if kind not in _SETUPS:
        raise InputError(f"begin with what to run, which is one of {', '.join(_SETUPS)}; got {kind!r}")
    parser = setup_parser(_SETUPS[kind], Sources())
    known = {name: option for option in parser.params for name in option.opts}
    common, varied = _sorted_out(_options_in(words, known, kind), known)
    courses = [values for name, values in varied.items() if name in _COURSE_OPTIONS]
    rivals = [values for name, values in varied.items() if name not in _COURSE_OPTIONS]
    wholes = [_method(text, known, kind, varied) for text in dict.fromkeys(methods)] or [[]]
    if (count := len(seeds) * len(wholes) * math.prod(map(len, varied.values()))) > MOST_RUNS:
        raise InputError(f"that is {count} runs, over the limit of {MOST_RUNS}")
    trials = []
    for seed, course, whole, rival in itertools.product(
        seeds, itertools.product(*courses), wholes, itertools.product(*rivals)
    ):
        line = [word.replace("{seed}", str(seed)) for given in (*common, *course, *whole, *rival) for word in given]
        setup = parser.main([*line, "--seed", str(seed)], f"epinav {kind}", standalone_mode=False)
        trials.append(Trial(_label([*whole, *rival]) or "default", _label(course), setup))
    return trials


def _options_in(words: Sequence[str], known: Mapping[str, Any], kind: str) -> list[Given]:
    rest, options = iter(words), []
    for word in rest:
        name, equals, value = word.partition("=")
        if name in _NOT_HERE:
            raise InputError(f"{name} does not go with a campaign: {_NOT_HERE[name]}")
        if name not in known:
            raise InputError(f"{word!r} is no option of a campaign or of a run: see epinav {kind} --help")
        count, values = 0 if known[name].is_flag else known[name].nargs, [value] if equals else []
        values += itertools.islice(rest, max(count - len(values), 0))
        if len(values) != count:
            raise InputError(f"{name} takes {count} value{'s' * (count != 1)}, got {len(values)}")
        options.append((name, *values))
    return options


def _sorted_out(options: list[Given], known: Mapping[str, Any]) -> tuple[list[Given], dict[str, list[Given]]]:
    """Those that every run has, and those with values to compare. One such as --fault adds up when repeated."""
    by_name: dict[str, list[Given]] = {}
    for given in dict.fromkeys(options):
        by_name.setdefault(given[0], []).append(given)
    varied = {name: values for name, values in by_name.items() if len(values) > 1 and not known[name].multiple}
    return [given for given in options if given[0] not in varied], varied


def _method(text: str, known: Mapping[str, Any], kind: str, varied: Mapping[str, object]) -> list[Given]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"--method {text!r}: {str(error).lower()}") from None
    options, repeated = _sorted_out(_options_in(words, known, kind), known)
    for name in (*repeated, *(given[0] for given in options if given[0] in varied)):
        raise InputError(f"--method {text!r} would have several values of {name}: give it in one place")
    return options


def _label(options: Sequence[Given]) -> str:
    return ", ".join(" ".join(given).removeprefix("--") for given in options)
