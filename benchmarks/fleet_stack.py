"""Replicas of the services and a Redis, as processes on free ports of loopback; and a flight for robots to replay."""

import dataclasses
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from epinav.core.plan import PlanRequest
from epinav.core.sensors import Fix, Frame, Motion
from epinav.runs.local import LocalPlanning, local_parts
from epinav.runs.race import race
from epinav.runs.services import Services
from epinav.runs.setup import RaceSetup
from tests.support.programs import Process, Redis, ServiceProcess

FRAMES_A_SECOND = 30


class Step(NamedTuple):
    """A frame, and the other readings since the one before."""

    frame: Frame
    motions: list[Motion]
    fixes: list[Fix]


class Flight(NamedTuple):
    setup: RaceSetup
    steps: list[Step]
    requests: list[PlanRequest]


def record(setup: RaceSetup) -> Flight:
    parts, flight, motions, fixes = local_parts(setup), Flight(setup, [], []), [], []

    def note_readings(tick, *_) -> None:
        motions.extend(tick.readings.motions)
        fixes.extend(tick.readings.fixes)
        for frame in tick.readings.frames:
            flight.steps.append(Step(frame, motions.copy(), fixes.copy()))
            del motions[:], fixes[:]

    def note_request(request: PlanRequest):
        flight.requests.append(request)
        return parts.planning.submit(request).poll(wait=True)

    race(setup, dataclasses.replace(parts, planning=LocalPlanning(note_request, in_background=False)), [note_readings])
    return flight


@dataclasses.dataclass
class Stack:
    folder: Path
    processes: dict[str, list[Process]]

    def address(self, name: str) -> str:
        return ",".join(replica.address for replica in self.processes[name])

    @property
    def services(self) -> Services:
        return Services({name: self.address(name) for name in self.processes})

    def family(self, name: str) -> list[psutil.Process]:
        """Its replicas and their own processes."""
        parents = [psutil.Process(replica.process.pid) for replica in self.processes[name]]
        return [member for parent in parents for member in (parent, *parent.children(recursive=True))]

    def resident_mb(self, name: str) -> float:
        """Pages that processes share count once for each."""
        return sum(member.memory_info().rss for member in self.family(name)) / 1e6

    def cpu_s(self, name: str) -> float:
        return sum(sum(member.cpu_times()[:2]) for member in self.family(name))


@contextmanager
def running(replicas: Mapping[str, int], *options: object) -> Iterator[Stack]:
    with ExitStack() as started:
        folder = Path(started.enter_context(tempfile.TemporaryDirectory()))
        store = started.enter_context(Redis(folder, durable=True))
        stack = Stack(folder, {name: [] for name in replicas})
        for name, count in replicas.items():
            for number in range(count):
                (home := folder / f"{name}-{number}").mkdir()
                process = ServiceProcess(name, home, "--redis-url", store.url, *options)
                stack.processes[name].append(started.enter_context(process))
        for name in replicas:
            for process in stack.processes[name]:
                process.wait_for('"ready"', timeout_s=600)
        stack.processes["redis"] = [store]
        yield stack
