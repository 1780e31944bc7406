"""Options and terminal behaviour that commands share. Results go to stdout, and progress to stderr."""

import csv
import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

ModelOption = Annotated[
    str,
    typer.Option(metavar="NAME|DIR", help="A bundled model (epistemic, aleatoric, full) or a model folder."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace the results that --out already holds.")]

_LOG_EVERY_S = 5.0
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """Yields a function of a description and the share done: a bar on a terminal, and occasional lines in a log."""
    if not sys.stderr.isatty():
        logged_s = time.monotonic()

        def log(description: str, done: float) -> None:
            nonlocal logged_s
            if time.monotonic() - logged_s > _LOG_EVERY_S:
                logged_s = time.monotonic()
                print(f"{description} ({done:.0%})", file=sys.stderr)

        yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("", total=1)
        yield lambda description, done: bar.update(task, description=description, completed=done)


@contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM set the event, so that the work can end in good order."""
    stop = threading.Event()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def print_rows(rows: Sequence[Mapping[str, str | float | bool]], as_json: bool) -> None:
    if as_json:
        print(json.dumps(rows))
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows(map(_cell, row.values()) for row in rows)


def _cell(value: str | float | bool) -> str:
    if isinstance(value, str):
        # Only file names are text. With ./ in front one is the same file, and no formula in a spreadsheet.
        return f"./{value}" if value.startswith(_FORMULA_STARTS) else value
    return str(value).lower() if isinstance(value, bool) else f"{value:.6g}"
