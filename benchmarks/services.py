"""Time races and plans through `epinav up`, against the same in one process. It uses the services' usual ports."""

import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import common
from benchmarks.paper_race import requests_of
from benchmarks.speed import spread, through_the_command
from epinav.client import PlannerClient
from epinav.core.scenario import Scenario
from epinav.models.folder import Model
from epinav.planning.planner import Planner
from epinav.rpc.transport import PORTS
from epinav.runs.setup import RaceSetup


def resident_mb() -> float:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    pages = (opener.open(f"http://127.0.0.1:{port + 100}").read().decode() for port in PORTS.values())
    return sum(float(re.findall(r"^process_resident_memory_bytes (\S+)", page, re.M)[0]) for page in pages) / 1e6


def plan_times_ms(setup: RaceSetup) -> np.ndarray:
    """A row for each request of a race, three times over: local, an empty call, and remote."""
    requests, times_s = requests_of(setup), []
    with PlannerClient() as client, threadpool_limits(1):
        local = Planner(setup.model).plan
        for request in requests * 4:
            # Each call follows a pause as long as a plan, as it does in flight.
            for call in (local, lambda _: client.info(), local, client.plan):
                started = time.perf_counter()
                call(request)
                times_s.append(time.perf_counter() - started)
    return 1e3 * np.reshape(times_s, (-1, 4))[len(requests) :, [2, 1, 3]]


def client_start_s() -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", "from epinav.client import PlannerClient; PlannerClient().info()"], check=True
    )
    return time.perf_counter() - started


@contextmanager
def running_services(*options: str) -> Iterator[None]:
    command, started = [sys.executable, "-m", "epinav", "up", *options], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as up:
        try:
            if not up.stdout.readline():
                sys.exit("epinav up did not start: are its ports free?")
            print(f"Ready after {time.perf_counter() - started:.0f} s, in {resident_mb():.0f} MB")
            yield
        finally:
            up.terminate()


def main() -> None:
    options = common.parser_for(__doc__, seeds=3).parse_args()
    common.print_machine()
    track = ("--track", options.data / "tracks" / "soccer-field.csv") if options.data else ()
    with running_services():
        print(f"A client starts and connects in {np.median([client_start_s() for _ in range(5)]):.2f} s")
        local_ms, empty_ms, remote_ms = plan_times_ms(RaceSetup(Scenario(common.track_of(options), 2), Model())).T
        print(f"A plan takes {np.median(local_ms):.1f} ms, and {np.median(remote_ms - local_ms):.2f} ms more remotely")
        print(f"An empty call takes {np.median(empty_ms):.2f} ms")
        summaries = [through_the_command("--remote", *track, "--seed", seed) for seed in common.seeds_of(options)]
    figures = {
        "Simulated seconds a wall second": "speed",
        "Frame to belief, median [ms]": "frame_ms_p50",
        "Frame to belief, 99th percentile [ms]": "frame_ms_p99",
    }
    common.print_table(spread(summaries, figures))


if __name__ == "__main__":
    common.run(main)
