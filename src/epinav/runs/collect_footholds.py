"""Foothold training data from a robot that a publisher streams, whatever drives it."""

import secrets
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from epinav.client import SourceClient
from epinav.core.errors import InputError
from epinav.core.footholds import FootholdLog
from epinav.core.stop import Stop
from epinav.formats.foothold_log import read_logs, write_log
from epinav.runs.scan_map import ScanMap
from epinav.runs.streamed_walk import Sensed, Senses
from epinav.runs.stride_finder import LONGEST_GAP_S

_STRETCH_S, _MARGIN_M, _LEAST_SCANNED = 10.0, 2.0, 0.9
_STEPS_TO_JUDGE = 50


def collect_footholds(
    folder: Path, source: SourceClient, count: int, stop: Stop, on_progress: Callable[[str, float], None]
) -> int:
    """Add a log for each stretch of walking, until the folder holds `count` strides. Returns how many it holds."""
    folder.mkdir(parents=True, exist_ok=True)
    held, stretches = sum(map(len, read_logs(folder))), _stretches(source, stop)
    while held < count and (stretch := next(stretches, None)) is not None:
        if len(log := _log_of(stretch)):
            name = f"footholds-{secrets.token_hex(4)}.npz"
            write_log(folder / f".{name}", log)  # readers pass over it until it is whole
            (folder / f".{name}").rename(folder / name)
        held += len(log)
        on_progress(f"{held} of {count} strides", held / count)
    return held


def _stretches(source: SourceClient, stop: Stop) -> Iterator[list[Sensed]]:
    first, stretch, stamps_s = None, list[Sensed](), deque[float](maxlen=_STEPS_TO_JUDGE)
    for state in (state for feed in source for state in feed.states):
        if state.feet_m is None or state.command is None:
            raise InputError("the source sends no feet, or no command: give the publisher a contact sensor")
        stamps_s.append(state.stamp_s)
        if len(stamps_s) == _STEPS_TO_JUDGE and (step_s := np.diff(stamps_s).min()) > LONGEST_GAP_S - 1e-6:
            raise InputError(f"the source's steps are {step_s:.3g} s apart; footfalls need under {LONGEST_GAP_S:g} s")
        if first is None or state.episode != first.episode or not 0 <= state.stamp_s - first.stamp_s < _STRETCH_S:
            yield from [stretch] * bool(stretch)
            first, senses, stretch = state, Senses(state), []
        stretch.append(senses.read(state))
        if stop.is_set():
            break
    yield from [stretch] * bool(stretch)


def _log_of(stretch: list[Sensed]) -> FootholdLog:
    """Each stride is scanned from the whole stretch's map, since a scanner may see less far ahead than the model."""
    ground = ScanMap(np.array([sensed.pose[:2] for sensed in stretch]), _MARGIN_M)
    for sensed in stretch:
        if sensed.scan is not None:
            ground.add(*sensed.scan)
    if len(stretch) > 100 and not ground.cells_seen:
        raise InputError("the source sends no height scans: give the publisher a scanner")
    log = FootholdLog.of_strides([stride for sensed in stretch for stride in sensed.strides], ground.elevation())
    return log[np.flatnonzero(np.isfinite(log.scans_m).mean((1, 2)) >= _LEAST_SCANNED)]
