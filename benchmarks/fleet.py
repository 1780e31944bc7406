"""How many robots and plans the services keep up with, what they do at three times that, and races in real time."""

import argparse
import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from benchmarks import common
from benchmarks.fleet_load import Load, Times
from benchmarks.fleet_stack import Stack, record, running
from epinav.core.scenario import Scenario
from epinav.models.folder import Model
from epinav.rpc.transport import PORTS
from epinav.runs.race import race
from epinav.runs.remote import remote_parts
from epinav.runs.services import Services
from epinav.runs.setup import RaceSetup
from tests.support.relay import Relay


def milliseconds(times_s: Sequence[float], *percentiles: float) -> str:
    return ", ".join(f"{1e3 * time_s:.1f}" for time_s in np.percentile(times_s, percentiles)) if times_s else ""


def measure(stack: Stack, offer: Callable[[int, float], Awaitable[Times]], amount: int, seconds: float) -> dict:
    def cpu_s() -> dict[str, float]:
        return {name: stack.cpu_s(name) for name in stack.processes} | {"load": time.process_time()}

    before_s, started_s = cpu_s(), time.perf_counter()
    times = asyncio.run(offer(amount, seconds))
    elapsed_s = time.perf_counter() - started_s
    return {
        "Offered": amount,
        "Answered": len(times.answered),
        "A second": f"{len(times.answered) / elapsed_s:.1f}",
        "Median, 99% [ms]": milliseconds(times.answered, 50, 99),
        "Refused": len(times.refused),
        "Refusal: median, 99%, worst [ms]": milliseconds(times.refused, 50, 99, 100),
        "Health, worst [ms]": milliseconds(times.health, 100),
        "Memory [MB]": round(sum(map(stack.resident_mb, stack.processes))),
        "Cores": ", ".join(f"{name} {(used_s - before_s[name]) / elapsed_s:.2f}" for name, used_s in cpu_s().items()),
    }


def robots(setup: RaceSetup, options: argparse.Namespace) -> None:
    flight, replicas = record(setup), dict.fromkeys(("perception", "filter"), options.replicas)
    with running(replicas, *(("--max-streams", options.max_streams) if options.max_streams else ())) as stack:
        offer = Load(stack, flight).robots
        common.print_table([measure(stack, offer, count, options.seconds) for count in options.robots])


def plans(setup: RaceSetup, options: argparse.Namespace) -> None:
    flight = record(setup)
    with running({"planner": options.replicas}) as stack:
        offer = Load(stack, flight).plans
        common.print_table([measure(stack, offer, rate_hz, options.seconds) for rate_hz in options.rates])


def races(setup: RaceSetup, options: argparse.Namespace) -> None:
    rows = []
    with running(dict.fromkeys(PORTS, 1)) as stack:
        for delay_ms in options.delays:
            with Relay(stack.processes["planner"][0].port, delay_ms / 1e3) as relay:
                services = Services({**stack.services.addresses, "planner": relay.address})
                for seed in common.seeds_of(options):
                    flown = RaceSetup(Scenario(setup.scenario.track, 3, seed, realtime=True), setup.model)
                    with remote_parts(flown, services) as parts:
                        summary = race(flown, parts).summary
                    rows.append({"Added to each plan [ms]": delay_ms, "Seed": seed, "Result": summary.verdict})
    common.print_table(rows)


def main() -> None:
    trials = {trial.__name__: trial for trial in (robots, plans, races)}
    parser = common.parser_for(__doc__, seeds=1)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--robots", type=common.at_least(1), nargs="+", default=[1, 10, 15, 20, 30], help="in turn")
    parser.add_argument("--rates", type=common.at_least(1), nargs="+", default=[20, 40, 60], help="plans a second")
    parser.add_argument("--delays", type=common.at_least(0), nargs="+", default=[0, 100], help="for races [ms]")
    parser.add_argument("--seconds", type=common.at_least(3), default=15, help="at each load")
    parser.add_argument("--replicas", type=common.at_least(1), default=1, help="of each service")
    parser.add_argument("--max-streams", type=common.at_least(0), default=32, help="of each replica; 0 leaves its own")
    options = parser.parse_args()
    common.print_machine()
    trials[options.trial](RaceSetup(Scenario(common.track_of(options), 1, options.first_seed), Model()), options)


if __name__ == "__main__":
    common.run(main)
