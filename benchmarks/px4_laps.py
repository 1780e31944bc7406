"""Fly examples/px4.py against a stand-in for PX4, over UDP and gRPC on loopback, with no GPS."""

import dataclasses
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
from pymavlink import mavutil

from benchmarks import common
from benchmarks.px4_stand_in import StandIn
from epinav.core.scenario import Scenario
from epinav.core.setpoints import Setpoint
from epinav.formats.track_file import BUNDLED_TRACK, read_track
from epinav.robot.localiser import Picture
from epinav.robot.px4 import Px4
from epinav.robot.services import Remote
from epinav_services.common.server import Server
from epinav_services.common.settings import Settings
from examples import px4 as example

_LONGEST_S = 90.0


@contextmanager
def served(*names: str) -> Iterator[dict[str, str]]:
    """The addresses of services in this process."""
    with ExitStack() as stack:
        servers = {name: stack.enter_context(Server(name, Settings())) for name in names}
        for server in servers.values():
            server.warm_up()
        yield {name: f"127.0.0.1:{server.port}" for name, server in servers.items()}


class Lockstep:
    """The example and the stand-in take turns. The simulator waits for the services."""

    def __init__(self, scenario: Scenario, remote: Remote, speed_mps: float = 3.0) -> None:
        self._connection, track = mavutil.mavlink_connection("udpin:127.0.0.1:0"), scenario.track
        self.autopilot = autopilot = StandIn(scenario, self._connection.port.getsockname()[1])
        px4, start = (
            Px4(self._connection, lambda: autopilot.now_s),
            Setpoint(track.start.position_m, track.start.yaw_rad),
        )
        vehicle = dataclasses.replace(example.VEHICLE, max_speed_mps=speed_mps)
        self.companion = example.Companion(px4, track.gates, start, remote, scenario.laps, vehicle)
        autopilot.step()
        deadline_s = time.monotonic() + 30
        while "position_sd_m" not in self.companion.health.figures:  # until the filter has answered
            assert time.monotonic() < deadline_s, self.companion.health.summary()
            time.sleep(0.05)
            self.companion.tick([])
            autopilot.receive()

    def fly(self, seconds: float, until: Callable[[], object] = bool) -> None:
        end_s = self.autopilot.now_s + seconds
        while self.autopilot.now_s < end_s and not self.autopilot.scorer.hit_ground and not until():
            self.companion.tick([Picture(frame.stamp_s, frame.pixels) for frame in self.autopilot.step()])
            if self.companion.guide.pending is not None:
                self.companion.guide.pending._call.exception()  # waits

    def close(self) -> None:
        for part in (self.companion, self.autopilot, self._connection):
            part.close()


def in_lockstep(scenario: Scenario, remote: Remote, speed_mps: float) -> StandIn:
    with closing(Lockstep(scenario, remote, speed_mps)) as flight:
        flight.fly(_LONGEST_S * scenario.laps, lambda: flight.autopilot.scorer.progress.next_gate is None)
        return flight.autopilot


def in_real_time(scenario: Scenario, remote: Remote, speed_mps: float, track_file: Path) -> StandIn:
    """The example is a process of its own, as on a drone. The simulator starts in the air, so it waits for it."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port, start, camera = probe.getsockname()[1], scenario.track.start, scenario.camera
    command = [sys.executable, example.__file__, track_file, "--start", *start.position_m, start.yaw_rad]
    command += ["--size", camera.width_px, camera.height_px, "--fov", np.degrees(camera.horizontal_fov_rad)]
    command += ["--link", f"udpin:127.0.0.1:{port}", "--speed", speed_mps]
    command += [f"--{name}={address}" for name, address in vars(remote).items() if name != "timeout_s"]
    with (
        closing(StandIn(scenario, port)) as autopilot,
        subprocess.Popen([*map(str, command)], stdin=subprocess.PIPE) as process,
    ):
        try:
            while "HEARTBEAT" not in autopilot.latest and process.poll() is None:
                autopilot.heartbeat()
                time.sleep(0.1)
                autopilot.receive()
            while (
                autopilot.now_s < _LONGEST_S and autopilot.scorer.progress.next_gate and not autopilot.scorer.hit_ground
            ):
                process.stdin.write(b"".join(frame.pixels.tobytes() for frame in autopilot.step()))
                process.stdin.flush()
        finally:
            process.terminate()
    return autopilot


def row_of(flights: list[StandIn], speed_mps: float) -> dict[str, object]:
    progress = [flight.scorer.progress for flight in flights]
    off_setpoint_m = np.concatenate([flight.off_setpoint_m for flight in flights])
    return {
        "Speed [m/s]": f"{speed_mps:g}",
        "Gates": f"{sum(sum(p.passed) for p in progress)} of {sum(len(p.gates) for p in progress)}",
        "Collisions": sum(len(flight.scorer.history.collisions_m) for flight in flights),
        "Lap [s]": f"{np.mean([p.last_crossing_s for p in progress]):.1f}",
        "Off the setpoint, mean and most [m]": f"{off_setpoint_m.mean():.2f}, {off_setpoint_m.max():.2f}",
        "Odometry's mean error [m]": f"{np.concatenate([flight.off_truth_m for flight in flights]).mean():.3f}",
    }


def main() -> None:
    parser = common.parser_for(__doc__, seeds=10)
    parser.add_argument("--speeds", type=float, nargs="+", default=[3.0], metavar="M/S", help="the plans' limits")
    parser.add_argument("--realtime", action="store_true", help="on the wall clock")
    options, rows = parser.parse_args(), []
    track_file = options.data / "tracks" / "soccer-field.csv" if options.data else BUNDLED_TRACK
    with served("perception", "filter", "planner") as addresses:
        for speed_mps in options.speeds:
            flights = []
            for seed in common.seeds_of(options):
                scenario = Scenario(read_track(track_file), 1, seed, gps=False, realtime=options.realtime)
                given = scenario, Remote(**addresses, timeout_s=10.0), speed_mps
                flights.append(in_real_time(*given, track_file) if options.realtime else in_lockstep(*given))
            rows.append(row_of(flights, speed_mps))
    common.print_table(rows)


if __name__ == "__main__":
    common.run(main)
