"""The AirSims that the bridge may reach, and how their flights go."""

import collections
import ipaddress
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge

from epinav.core.errors import InputError, RobotTakenError, UnavailableError
from epinav.core.scenario import Scenario
from epinav.core.sensors import Readings
from epinav.core.sim_address import AirSimAddress
from epinav.core.track import Track
from epinav.core.vehicle import Command, Vehicle
from epinav.sim.airsim.level import level_track
from epinav.sim.airsim.world import AirSimWorld

from ..common.settings import Settings

_FATES = ("delivered", "empty", "malformed", "repeated", "overtaken", "stale", "skewed")


class AirSims:
    """A caller must not be able to point the bridge at any host that it likes.

    So it reaches those that it was started with; and loopback, while only callers on loopback can reach it.
    """

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        self._allowed = {(each.host, each.port) for each in map(AirSimAddress.parse, settings.allowed_sims)}
        self._is_private, self._lock = settings.is_loopback, threading.Lock()
        self._in_use: set[tuple[str, int]] = set()
        self.healthy = Gauge(
            "epinav_airsim_healthy", "0 once AirSim has failed a flight, until the next starts", registry=registry
        )
        self.healthy.set(1)
        self.skew = Gauge(
            "epinav_airsim_skew_seconds",
            "The most that a pose lagged its frame, in the newest flight",
            registry=registry,
        )
        frames = Counter("epinav_airsim_frames", "By what became of them", ["fate"], registry=registry)
        self.frames = {fate: frames.labels(fate) for fate in _FATES}

    def track(self, sim: str) -> Track:
        with self._using(address := AirSimAddress.parse(sim)):
            return level_track(address)

    @contextmanager
    def world(self, address: AirSimAddress, scenario: Scenario, vehicle: Vehicle) -> Iterator["MeteredWorld"]:
        with self._using(address), closing(AirSimWorld(address, scenario, vehicle)) as world:
            self.healthy.set(1)
            yield MeteredWorld(world, self)

    @contextmanager
    def _using(self, address: AirSimAddress) -> Iterator[None]:
        """One at a time, since each flight resets and pauses the level."""
        place = "127.0.0.1" if address.host == "localhost" else address.host, address.port
        if (address.host, address.port) not in self._allowed and not (self._is_private and _is_loopback(place[0])):
            raise InputError(f"the bridge may not reach {address}: start it with --allow-sim airsim://HOST:PORT")
        with self._lock:
            if place in self._in_use:
                raise RobotTakenError(f"another run is using {address}")
            self._in_use.add(place)
        try:
            yield
        except UnavailableError:
            self.healthy.set(0)
            raise
        finally:
            self._in_use.remove(place)


class MeteredWorld:
    def __init__(self, world: AirSimWorld, meters: AirSims) -> None:
        self._world, self._meters, self._counted, self.truth = world, meters, collections.Counter[str](), world.truth

    def step(self, command: Command) -> Readings:
        readings = self._world.step(command)
        for fate, count in dict(self._world.frame_counts).items():
            self._meters.frames[fate].inc(count - self._counted[fate])
            self._counted[fate] = count
        if self._world.frames:
            self._meters.skew.set(self._world.frames.most_skew_s)
        return readings


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
