"""Options, statistics and tables that the benchmarks share."""

import argparse
import os
import platform
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from epinav.campaign.workers import LocalWorkers, results_in_order
from epinav.cli.common import progress
from epinav.core.errors import EpinavError, PluginError
from epinav.core.geometry import Array
from epinav.core.track import Track
from epinav.formats.track_file import read_track

FIRST_SEED = 1000
"""Nothing was tuned on this seed or later ones."""


class _Help(argparse.RawDescriptionHelpFormatter, argparse.ArgumentDefaultsHelpFormatter):
    pass


def run(main: Callable[[], None]) -> None:
    """Bad input gets one line, as it does from `epinav`."""
    try:
        main()
    except (EpinavError, PluginError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}, got {text}")
        return int(text)

    return whole_number


def parser_for(description: str | None, seeds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=_Help)
    parser.add_argument("--data", type=Path, metavar="DIR", help="public data: see docs/benchmarks.md")
    parser.add_argument("--seeds", type=at_least(1), default=seeds, metavar="N", help="how many")
    parser.add_argument("--first-seed", type=at_least(0), default=FIRST_SEED, metavar="S", help="they count up from it")
    parser.add_argument("--workers", type=at_least(1), default=2, metavar="N", help="processes, where nothing is timed")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"), metavar="DIR", help="for pictures")
    return parser


def seeds_of(options: argparse.Namespace) -> range:
    return range(options.first_seed, options.first_seed + options.seeds)


def track_of(options: argparse.Namespace) -> Track:
    """The paper's track if the public data is given, or else the bundled one."""
    return read_track(options.data / "tracks" / "soccer-field.csv") if options.data else read_track()


def picture_path(options: argparse.Namespace, name: str) -> Path:
    options.out.mkdir(parents=True, exist_ok=True)
    print(f"Picture: {options.out / name}")
    return Path(options.out / name)


def in_parallel(function: Callable[[Any], Any], jobs: Iterable[Any], workers: int) -> list[Any]:
    os.environ["OMP_NUM_THREADS"] = "1"
    with progress() as show:
        return results_in_order(LocalWorkers(workers), [partial(function, job) for job in jobs], show)


def with_interval(statistic: Callable[..., float], *samples: ArrayLike, digits: int = 3, resamples: int = 2000) -> str:
    """The statistic and its 95% bootstrap interval. Samples are resampled together, so pairs stay pairs."""
    arrays = [np.asarray(sample) for sample in samples]
    if len(arrays[0]) < 2:
        return f"{statistic(*arrays):.{digits}f}"
    picks = np.random.default_rng(0).integers(len(arrays[0]), size=(resamples, len(arrays[0])))
    low, high = np.percentile([statistic(*(array[rows] for array in arrays)) for rows in picks], [2.5, 97.5])
    return f"{statistic(*arrays):.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    """As Markdown, ready for the docs."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *([str(value) for value in row.values()] for row in rows)]
    print("", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def print_machine() -> None:
    print(f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}, Python {platform.python_version()}")
