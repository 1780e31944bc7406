"""The figures of docs/airsim.md and docs/isaac.md: python -m benchmarks.bridge [flights|feed|walks]"""

import json
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import FIRST_SEED
from epinav.client import Picture, Publisher, RobotState, SourceClient
from epinav.core.scenario import Scenario
from epinav.core.sim_address import AIRSIM_VEHICLE, IsaacAddress
from epinav.formats.track_file import read_track
from tests.support.programs import ServiceProcess


def flights(seeds=3):
    """A lap of the bundled track, and 16 gates of the circle, with gusts and a spawn point at (8, 5)."""
    from epinav.models.folder import Model
    from epinav.reactive.model import ReactiveModel
    from epinav.runs.fly import fly
    from epinav.runs.fly_setup import FlySetup, local_fly_parts
    from epinav.runs.local import local_parts
    from epinav.runs.race import race
    from epinav.runs.setup import RaceSetup
    from epinav.sim.circle_track import circle_track
    from epinav_services.airsim.level import default_settings
    from epinav_services.airsim.options import DIALECTS, Options
    from epinav_services.airsim.server import AirSimServer

    settings = json.loads(default_settings())
    settings["Vehicles"]["SimpleFlight"] |= {"X": 8, "Y": 5, "Z": 0}
    print("| Dialect | Race: gates | Collisions | Lap [s] | Error [m] | NEES | No map: gates | Collisions |")
    for number, dialect in enumerate(DIALECTS):
        races, flown = [], []
        for seed in range(FIRST_SEED + number * seeds, FIRST_SEED + (number + 1) * seeds):
            with AirSimServer(Options(dialect, json.dumps(settings), seed=seed, gusts=True), port=0) as server:
                sim = f"airsim://127.0.0.1:{server.port}"
                setup = RaceSetup(Scenario(read_track(), 1, seed, sim=sim), Model(), vehicle=AIRSIM_VEHICLE)
                with closing((parts := local_parts(setup)).world):
                    races.append(race(setup, parts).summary)
                setup = FlySetup(
                    circle_track(1, seed), ReactiveModel(), seed=seed, gates=16, vehicle=AIRSIM_VEHICLE, sim=sim
                )
                with closing((parts := local_fly_parts(setup)).world):
                    flown.append(fly(setup, parts).summary)
        means = (np.mean([getattr(each, name) for each in races]) for name in ("race_time_s", "mean_error_m", "nees"))
        print(
            f"| `{dialect}` | {_tally(races)} |",
            "{:.1f} | {:.3f} | {:.2f}".format(*means),
            f"| {_tally(flown)} |",
            flush=True,
        )


def _tally(summaries):
    passed, total, collisions = np.sum([(s.gates_passed, s.gates_total, s.collisions) for s in summaries], axis=0)
    return f"{passed} of {total} | {collisions}"


@contextmanager
def bridge():
    with tempfile.TemporaryDirectory() as folder, ServiceProcess("sim_bridge", Path(folder)).ready() as service:
        yield service.port, service.process.pid


def _publish(address, source, hz, stopped, results):
    rng, level = np.random.default_rng(0), np.array([1.0, 0, 0, 0])
    colour, depth_m = rng.integers(256, size=(480, 640, 3), dtype=np.uint8), rng.random((480, 640), np.float32)
    with Publisher(address, source=source) as publisher:
        began_s, calls_s = time.monotonic(), []
        while not stopped.is_set():
            number = len(calls_s) + 1
            time.sleep(max(began_s + number / hz - time.monotonic(), 0))
            now_s = time.monotonic()
            publisher.publish(0, RobotState(now_s, np.zeros(3), level), Picture(now_s, number, colour, depth_m))
            calls_s.append(time.monotonic() - now_s)
    results.put(np.percentile(calls_s, [50, 99]))


def _busy_s(pids):
    return np.array([sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids])


def feed(seconds=6):
    """640 x 480 colour and depth through the bridge, with publisher, bridge and reader each a process."""
    spawn = multiprocessing.get_context("spawn")
    print(
        "| Published a second | Reader | Read a second | Counted as dropped | Unaccounted | Age [ms] | "
        "`publish` median, 99% [ms] | Bridge's memory, each third [MB] | "
        "CPU a picture read: publisher, bridge, reader [ms] |"
    )
    with bridge() as (port, pid):
        for hz, pause_s in ((100, 0), (100, 0.2)):
            address, source, stopped, results = f"127.0.0.1:{port}", f"{hz}-{pause_s}", spawn.Event(), spawn.Queue()
            publisher = spawn.Process(target=_publish, args=(address, source, hz, stopped, results))
            publisher.start()
            with SourceClient(source, address, patience_s=30) as reader:
                first, ages_s, sizes_mb = _picture(reader), [], {}
                began_s, dropped = time.monotonic(), reader.dropped["pictures"]
                pids = publisher.pid, pid, os.getpid()
                busy_s = _busy_s(pids)
                while (spent_s := time.monotonic() - began_s) < seconds:
                    time.sleep(pause_s)
                    last = _picture(reader)
                    ages_s.append(time.monotonic() - last.stamp_s)
                    sizes_mb[int(3 * spent_s / seconds)] = psutil.Process(pid).memory_info().rss / 2**20
                dropped = reader.dropped["pictures"] - dropped
                busy_ms = 1e3 * (_busy_s(pids) - busy_s) / len(ages_s)
            stopped.set()
            cells = [hz, f"takes {pause_s} s" if pause_s else "keeps up", f"{len(ages_s) / spent_s:.1f}", dropped]
            cells += [last.sequence - first.sequence - len(ages_s) - dropped, f"{1e3 * statistics.median(ages_s):.0f}"]
            cells += ["{:.2f}, {:.2f}".format(*1e3 * results.get()), ", ".join(f"{mb:.0f}" for mb in sizes_mb.values())]
            cells += [", ".join(f"{each:.1f}" for each in busy_ms)]
            publisher.join()
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def _picture(reader):
    return next(each.picture for each in reader if each.picture is not None)


def walks(seeds=5):
    """The generated course, unknown at the start, in real time, with the example's scanner and 1% of rays missed."""
    from benchmarks.isaac_stand_in import StandIn, streaming
    from epinav.core.walk import WalkScenario
    from epinav.runs.streamed_walk import streamed_walk_parts
    from epinav.runs.walk import Walk
    from epinav.runs.walk_setup import WalkSetup, local_walk_parts
    from epinav.sim.legged.course import course

    print("| Seed | Layout | Streamed | With the whole map known |")
    with bridge() as (port, _):
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            setup, version = WalkSetup(WalkScenario(seed=seed)), 2 + seed % 2
            known = Walk(setup, local_walk_parts(setup)).run().summary
            with (
                streaming(StandIn(course(seed).ground, version, seed=seed), f"127.0.0.1:{port}", source=str(seed)),
                streamed_walk_parts(setup, IsaacAddress("127.0.0.1", port, str(seed), 1), None) as parts,
            ):
                print(
                    f"| {seed} | Isaac Lab {version} | {Walk(setup, parts).run().summary.verdict} | {known.verdict} |",
                    flush=True,
                )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("flights", "feed", "walks"):
        {"flights": flights, "feed": feed, "walks": walks}[name]()
