"""Time and memory of each interface beside its peer, each in a fresh process: docs/performance.md."""

import argparse
import pkgutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, chdir
from pathlib import Path

from benchmarks import common, performance
from benchmarks.fleet_stack import Stack, running
from benchmarks.performance.case import Case
from benchmarks.performance.measure import OURS, Measured, cases_of, measure

_NOT_SUITES = ("__main__", "case", "measure")
SUITES = [module.name for module in pkgutil.iter_modules(performance.__path__) if module.name not in _NOT_SUITES]


def _duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (1e3 * seconds, "ms")
    return f"{value:.{0 if value >= 20 else 1 if value >= 2 else 2}f} {unit}"


def _beside(name: str, peer: Measured, ours: Measured) -> str:
    warm = peer.each_s is not None and ours.each_s is not None
    peer_s, ours_s = (peer.each_s, ours.each_s) if warm else (peer.first_s, ours.first_s)
    ratio = peer_s / ours_s
    digits = 0 if ratio >= 10 else 1 if ratio >= 1 else 2
    return f"{name}: {_duration(peer_s)}, {peer.peak_mb:.0f} MB (**{ratio:.{digits}f}x**)"


def rows_of(suite: str, case: Case, stack: Stack | None) -> Iterator[dict[str, object]]:
    for place, (size, value) in enumerate(case.sizes.items()):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for service in case.needs:
                (folder / f"{service}.address").write_text(stack.address(service))
            case.inputs(value, folder)
            with chdir(folder), case.around(value, folder):
                ours = measure(suite, case, OURS, size, folder)
                served = "".join(f" + {stack.resident_mb(service):.0f}" for service in case.needs)
                peers = [_beside(peer, measure(suite, case, peer, size, folder), ours) for peer in case.peers]
        yield {
            "Interface": "" if place else case.name,
            "Input": size,
            "First result": _duration(ours.first_s),
            "Then each": "" if ours.each_s is None else _duration(ours.each_s),
            "Peak [MB]": f"{ours.peak_mb:.0f}{served}",
            "Peer or baseline": "; ".join(peers),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--only", default="", metavar="TEXT", help="the cases whose names contain it")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}: choose from {', '.join(SUITES)}")
    common.print_machine()
    for suite in options.suites or SUITES:
        cases = [case for case in cases_of(suite) if options.only in case.name]
        needed = {service: 1 for case in cases for service in case.needs}
        with ExitStack() as started:
            stack = started.enter_context(running(needed)) if needed else None
            if rows := [row for case in cases for row in rows_of(suite, case, stack)]:
                print(f"## {suite}")
                common.print_table(rows)


if __name__ == "__main__":
    common.run(main)
