"""Options and terminal behaviour that commands share. Results go to stdout, and progress to stderr."""

import csv
import json
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn, Protocol

import typer

from epinav.core.stop import INTERRUPTED, Stop
from epinav.formats.output_folder import REPORT_FILE

ModelOption = Annotated[
    str,
    typer.Option(metavar="NAME|DIR", help="A bundled model (epistemic, aleatoric, full) or a model folder."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace the results that --out already holds.")]

_LOG_EVERY_S, _GOOD_ORDER_S = 5.0, 1.0
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """Yields a function of a description and the share done: a bar on a terminal, and occasional lines in a log."""
    if not sys.stderr.isatty():
        with _logging_progress() as log:
            yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("", total=1)
        yield lambda description, done: bar.update(task, description=description, completed=done)


@contextmanager
def _logging_progress() -> Iterator[Callable[[str, float], None]]:
    latest, finished = deque[tuple[str, float]](maxlen=1), threading.Event()

    def log() -> None:
        while not finished.wait(_LOG_EVERY_S):
            if latest:
                print("{} ({:.0%})".format(*latest.pop()), file=sys.stderr)

    threading.Thread(target=log, daemon=True).start()
    try:
        yield lambda description, done: latest.append((description, done))
    finally:
        finished.set()


@contextmanager
def stop_on_signal() -> Iterator[Stop]:
    """Ctrl-C, SIGTERM and a hang-up ask the work to end in good order. If it is stuck waiting, it is broken off."""

    def on_signal(*_: object) -> None:
        if not stop.is_set():
            stop.set()
            again.start()
        elif stop.abandonable:
            raise KeyboardInterrupt

    stop, again = Stop(), threading.Timer(_GOOD_ORDER_S, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    numbers = [signal.SIGINT, signal.SIGTERM] + [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)
    previous = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield stop
    finally:
        again.cancel()
        if again.is_alive():
            again.join()
        for number, handler in previous.items():
            signal.signal(number, handler)


def allow_plugin(name: str) -> None:
    """The module of a `package.module:Class` may lie in the working folder."""
    if ":" in name and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


class RunSummary(Protocol):
    ended: str

    @property
    def verdict(self) -> str: ...

    def figures(self) -> dict[str, str]: ...

    def model_dump_json(self, *, indent: int | None = None) -> str: ...


def print_run(summary: RunSummary, folder: Path, as_json: bool, was_judged: bool) -> NoReturn:
    """A run that was judged exits with 0, however badly the robot did. One that was cut short does not."""
    figures = [f"  {name:<26}{value}" for name, value in summary.figures().items()]
    troubles = [f"  Degraded for {steps} steps: {why}" for why, steps in getattr(summary, "degraded_steps", {}).items()]
    print(summary.model_dump_json(indent=2) if as_json else "\n".join([summary.verdict, *figures, *troubles]))
    typer.echo(f"Report: {(folder / REPORT_FILE).resolve()}", err=as_json)
    raise typer.Exit(0 if was_judged else 130 if summary.ended == INTERRUPTED else 1)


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
    if isinstance(value, bool):
        return str(value).lower()
    return (
        f"{value:.6g}" if abs(value) < 100 else f"{value:.4f}".rstrip("0").rstrip(".")
    )  # a map's coordinates are long
