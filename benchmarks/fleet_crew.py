"""Users of every service, through the real clients, who keep note of what they were promised."""

import dataclasses
import hashlib
import itertools
import random
import secrets
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from benchmarks.fleet_stack import FRAMES_A_SECOND, Flight, Stack
from epinav.client import CostmapClient, FilterClient, PerceptionClient, PlannerClient
from epinav.core.errors import EpinavError, NotFoundError, UnavailableError
from epinav.core.grid import Extent, Grid
from epinav.core.legged import CostSettings
from epinav.core.track import Landmark
from epinav.filtering.filter import Filter
from epinav.formats.output_folder import dated_folder
from epinav.perception.perceiver import Perceiver
from epinav.reports.run_folder import race_into
from epinav.runs.remote import remote_parts
from epinav.runs.setup import RaceSetup
from epinav.runs.summary import FINISHED

_PATIENCE_S = 120.0
_GROUND, _PATCH = Extent((0.0, 0.0), 0.05, 40, 40), Extent((0.5, 0.5), 0.05, 8, 8)
_SLICE = Extent((-8.0, -2.0), 1.0, 4, 4)


class Crew:
    """Each `keep_` method does its job once. `working` repeats them, each on a thread of its own.

    Attributes:
        worst_drift_m: Of any belief, from that of an undisturbed filter on the same readings.
    """

    def __init__(self, stack: Stack, flight: Flight) -> None:
        self.counts, self.worst_drift_m = Counter[str](), 0.0
        self._stack, self._flight, self._stop, self._lock = stack, flight, threading.Event(), threading.Lock()
        self._maps: list[tuple[str, list[Landmark], str, Grid]] = []
        self._runs: dict[Path, bytes] = {}
        self._rng, self._seeds, setup = np.random.default_rng(0), itertools.count(1000), flight.setup
        kalman, perceive = Filter(setup.model, setup.map.gates, setup.start), Perceiver(setup.model).perceive
        self._undisturbed = [kalman.update(s.motions, s.fixes, [perceive(s.frame)]).belief for s in flight.steps]

    @contextmanager
    def working(self, *jobs: tuple[Callable[[], None], float]) -> Iterator[None]:
        """Each job comes with the pause between its repeats."""

        def repeat(job: Callable[[], None], pause_s: float) -> None:
            while not self._stop.is_set():
                try:
                    job()
                except EpinavError as error:
                    print(error, file=sys.stderr)
                    self.counts["errors that reached a user"] += 1
                self._stop.wait(pause_s)

        with ThreadPoolExecutor(len(jobs)) as threads:
            running = [threads.submit(repeat, *job) for job in jobs]
            try:
                yield
            finally:
                self._stop.set()
        for job in running:
            job.result()

    def keep_flying(self) -> None:
        setup, address, waits_s = self._flight.setup, self._stack.address, (_PATIENCE_S, _PATIENCE_S)
        robot = (f"robot-{secrets.token_hex(4)}", setup.map.gates, setup.start)
        with (
            PerceptionClient(address("perception"), None, *waits_s) as perception,
            FilterClient(*robot, address("filter"), None, *waits_s) as kalman,
        ):
            last_s = -np.inf
            for step, undisturbed in zip(self._flight.steps, self._undisturbed, strict=True):
                if self._stop.wait(1 / FRAMES_A_SECOND):
                    return
                belief = kalman.update(step.motions, step.fixes, [perception.perceive(step.frame)]).belief
                drift_m = float(np.linalg.norm(belief.position_m - undisturbed.position_m))
                with self._lock:
                    self.counts["beliefs"] += 1
                    self.counts["beliefs that went back"] += belief.stamp_s < max(last_s, undisturbed.stamp_s)
                    self.worst_drift_m, last_s = max(self.worst_drift_m, drift_m), belief.stamp_s

    def keep_planning(self) -> None:
        with PlannerClient(self._stack.address("planner"), timeout_s=_PATIENCE_S) as planner:
            planner.plan(random.choice(self._flight.requests))
        self.counts["plans"] += 1

    def keep_mapping(self) -> None:
        landmarks = [Landmark(self._rng.normal([0, 0, 2], 0.3), 0.0)]
        ground, patch = Grid(_GROUND, np.zeros((40, 40), np.float32)), Grid(_PATCH, self._rng.uniform(0.1, 0.3, (8, 8)))
        with self._costmap() as costmap:
            map_id, ground_id = costmap.put_map(landmarks), costmap.put_elevation(ground)
            with suppress(NotFoundError):  # which `audit` then counts
                costmap.patch_elevation(ground_id, patch)
                costmap.costs(ground_id, CostSettings())
        ground.values[10:18, 10:18] = patch.values
        self._maps.append((map_id, landmarks, ground_id, ground))

    def keep_racing(self, realtime: bool) -> None:
        """One that loses its simulator ends early, and one that finds a service away does not start."""
        recorded = self._flight.setup
        scenario = dataclasses.replace(recorded.scenario, seed=next(self._seeds), realtime=realtime)
        setup, folder = RaceSetup(scenario, recorded.model), dated_folder(self._stack.folder, "race")
        self.counts["runs asked for"] += 1
        with suppress(UnavailableError), remote_parts(setup, self._stack.services) as parts:
            summary = race_into(folder, setup, parts)
            self.counts["runs that ended early"] += summary.ended != FINISHED
            if summary.ended == FINISHED:
                self._runs[folder] = _contents(folder)
                self.counts["finished runs that missed a gate"] += not summary.is_clean

    def audit(self) -> None:
        """Count what was acknowledged, and what of it is gone or has changed."""
        with self._costmap() as costmap:
            for map_id, landmarks, ground_id, ground in self._maps:
                self.counts["maps"] += 2
                self.counts["maps lost"] += _differ(lambda it: costmap.slice(it, _SLICE).values, map_id, landmarks)
                self.counts["maps lost"] += _differ(
                    lambda it: costmap.costs(it, CostSettings())[1]["cost"], ground_id, ground
                )
        self.counts["finished runs"] = len(self._runs)
        self.counts["finished runs lost"] = sum(_contents(folder) != kept for folder, kept in self._runs.items())

    def _costmap(self) -> CostmapClient:
        return CostmapClient(self._stack.address("costmap"), timeout_s=_PATIENCE_S)


def _differ(ask: Callable[[object], np.ndarray], map_id: str, sent: object) -> bool:
    try:
        return not np.allclose(ask(map_id), ask(sent), atol=1e-3, equal_nan=True)
    except NotFoundError:
        return True


def _contents(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.iterdir()))).digest()
