"""A flight in AirSim, behind the built-in simulator's interface."""

import time
from collections import Counter
from contextlib import ExitStack

import numpy as np

from epinav.core.checks import require_finite
from epinav.core.errors import InputError, UnavailableError
from epinav.core.geometry import quaternion_from_rpy
from epinav.core.scenario import GPS_HZ, TICK_S, Scenario, Truth
from epinav.core.sensors import Fix, Motion, Readings
from epinav.core.sim_address import AIRSIM_HOVER_THROTTLE, AIRSIM_VEHICLE, AirSimAddress
from epinav.core.vehicle import Command, Vehicle
from epinav.core.velocity_command import VelocityCommand
from epinav.sim.airsim.camera import AirSimCamera
from epinav.sim.airsim.connection import Call
from epinav.sim.airsim.frames import Frames
from epinav.sim.airsim.level import Level
from epinav.sim.airsim.link import Link, Snapshot
from epinav.sim.sensors import Gps, GpsGap

_COMMAND_S = 0.25
"""Many ticks, so that commands overlap and AirSim's 60 ms watchdog trips only if the pilot has gone."""
_SPIN_UP_S, _POLL_S = 0.15, 0.002


class AirSimWorld:
    """Stepped, unless the scenario is in real time. Time begins at 0 with the drone hovering at the track's start.

    AirSim's GPS has no attitude, so fixes are made from its truth, with the built-in simulator's noise and gaps.

    Attributes:
        frame_counts: Of frames, by what became of them.
    """

    def __init__(self, address: AirSimAddress, scenario: Scenario, vehicle: Vehicle) -> None:
        vehicle.check()
        if vehicle.max_thrust_n / vehicle.mass_kg > AIRSIM_VEHICLE.max_thrust_n + 1e-6:
            raise InputError("AirSim's quadrotor has a thrust-to-weight of 1.7: fly it as AIRSIM_VEHICLE")
        self._realtime, self._mass_kg = scenario.realtime, vehicle.mass_kg
        self._gap, self._gps = GpsGap(scenario), Gps(np.random.default_rng(scenario.seed), lambda *_: False)
        self._ticks = self._fixes = self._reconnects = 0
        self._wall_start_s: float | None = None
        with ExitStack() as stack:
            self._link = link = Link(address)
            stack.callback(link.release)
            link.take_control()
            camera, level = AirSimCamera(link, scenario.camera) if scenario.camera else None, Level(link)
            stack.callback(level.clear)
            self._lift = np.eye(10)[2] * level.stage(scenario.track)
            self._last = self._hover_at_start(scenario)
            self._origin_ns, self.frame_counts = self._last.stamp_ns, camera.counts if camera else Counter[str]()
            self.frames = Frames(link, camera, self._origin_ns, self._realtime) if camera else None
            if self.frames:
                stack.callback(self.frames.close)
            self._truth = Truth(0.0, self._last.state + self._lift, False, False)
            self._closing = stack.pop_all()

    def step(self, command: Command) -> Readings:
        """Apply a command until the next tick, and return what the sensors delivered."""
        move = self._move(command)
        try:
            now = self._run_on(move) if self._realtime else self._link.advance(move, TICK_S)
            return self._readings(self._later(now))
        except UnavailableError:
            self.close()
            raise

    def truth(self) -> Truth:
        """For the scorer alone."""
        return self._truth

    def close(self) -> None:
        """Remove the gates that were spawned, and leave the drone hovering in a running level."""
        self._closing.close()

    def _hover_at_start(self, scenario: Scenario) -> Snapshot:
        link, start = self._link, scenario.track.start
        pose = start.position_m - self._lift[:3], quaternion_from_rpy([0, 0, start.yaw_rad])
        link.place(*pose)
        link.advance(link.rates(np.zeros(3), AIRSIM_HOVER_THROTTLE, _SPIN_UP_S + _COMMAND_S), _SPIN_UP_S)
        link.place(*pose)
        return link.snapshot()

    def _move(self, command: Command) -> Call:
        require_finite("command.thrust_n", command.thrust_n, ())
        require_finite("command.body_rate_radps", command.body_rate_radps, (3,))
        if self._link.address.control == "velocity" and isinstance(command, VelocityCommand):
            require_finite("command.velocity", np.append(command.velocity_mps, command.yaw_rate_radps), (4,))
            return self._link.velocity(command.velocity_mps, command.yaw_rate_radps, _COMMAND_S)
        throttle = command.thrust_n / self._mass_kg * AIRSIM_VEHICLE.mass_kg / AIRSIM_VEHICLE.max_thrust_n
        return self._link.rates(command.body_rate_radps, min(max(throttle, 0.0), 1.0), _COMMAND_S)

    def _run_on(self, move: Call) -> Snapshot:
        """Wait for a tick of the simulator's clock, at the speed that it has run so far."""
        connection = self._link.connection
        connection.exchange([], [move])
        if self._wall_start_s is None:
            connection.call("simPause", False)
            self._wall_start_s = self._read_s = time.monotonic()
        slowness = (self._read_s - self._wall_start_s + TICK_S) / (self._truth.stamp_s + TICK_S)
        time.sleep(max(self._read_s + TICK_S * min(slowness, 20) - time.monotonic(), 0))
        self._read_s = time.monotonic()
        return self._link.snapshot()

    def _later(self, now: Snapshot) -> Snapshot:
        """`now`, or the first after it that is later than the last tick, from the same flight."""
        link, deadline_s = self._link, time.monotonic() + self._link.address.timeout
        while now.stamp_ns <= self._last.stamp_ns:
            if time.monotonic() > deadline_s:
                raise UnavailableError(f"the clock of {link.address} has stopped or gone back")
            time.sleep(_POLL_S)
            now = link.snapshot()
        if link.connection.reconnects > self._reconnects:
            self._reconnects = link.connection.reconnects
            if not link.connection.call("isApiControlEnabled", link.name):
                raise UnavailableError(f"{link.address} was restarted in mid-flight")
        return now

    def _readings(self, now: Snapshot) -> Readings:
        before, self._last, self._ticks = self._last, now, self._ticks + 1
        now_s, state = (now.stamp_ns - self._origin_ns) / 1e9, now.state + self._lift
        self._gap.move_to(now_s, state[:3])
        self._truth = Truth(now_s, state, self._gap.in_band, now.collided_ns > max(before.collided_ns, self._origin_ns))
        # The IMU tells only its latest sample, so the mean over a tick is that of the two ends.
        felt = (before.imu + now.imu) / 2
        fixes: tuple[Fix, ...] = ()
        if (due := int(now_s * GPS_HZ)) > self._fixes:
            self._fixes, fixes = due, (self._gps.measure(now_s, due, state),) if self._gap.allows_fix else ()
        frames = self.frames.at(now_s, now) if self.frames else ()
        return Readings(now_s, (Motion(now_s, self._ticks, felt[:3], felt[3:]),), fixes, frames)
