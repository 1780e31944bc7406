"""The built-in simulator: a plant, its sensors and one of two clocks."""

import time

import numpy as np

from epinav.core.checks import require_finite
from epinav.core.scenario import CAMERA_HZ, GPS_HZ, TICK_S, FaultKind, Scenario, Truth
from epinav.core.sensors import Fix, Motion, Readings
from epinav.core.vehicle import Command, Vehicle
from epinav.sim.plant import BODY_RATE, PHYSICS_HZ, SPECIFIC_FORCE, STATE, Body, Disturbances, Plant
from epinav.sim.sensors import IMU_HZ, DelayedCamera, Gps, GpsGap, Imu

_STEPS_PER_IMU = PHYSICS_HZ // IMU_HZ
_STEPS_PER_TICK = round(PHYSICS_HZ * TICK_S)
_SHOVE_MPS2 = 25.0
"""An updraught that no thrust can answer."""
_LONGEST_CATCH_UP_S = 10.0


class Simulator:
    """In lockstep each `step` is one tick. In real time the world runs on the wall clock, and a late
    command finds that the previous one has been flying meanwhile.
    """

    def __init__(
        self,
        scenario: Scenario,
        vehicle: Vehicle | None = None,
        disturbances: Disturbances | None = None,
        plant: Body | None = None,
    ) -> None:
        """`plant` replaces the built-in quadrotor. The sensors and the scenery stay."""
        vehicle, track = vehicle or Vehicle(), scenario.track
        vehicle.check()
        # A stream each, so that turning one sensor off leaves the others' noise and the gusts as they were.
        plant_rng, imu_rng, gps_rng, camera_rng = np.random.default_rng(scenario.seed).spawn(4)
        self._scenario = scenario
        self._plant = plant or Plant(vehicle, disturbances or Disturbances(), track.start, plant_rng)
        self._imu, self._gps = Imu(vehicle.imu, imu_rng), Gps(gps_rng, self._is_active)
        self._camera = scenario.camera and DelayedCamera(scenario.camera, track, camera_rng, self._is_active)
        self._gap, self._steps = GpsGap(scenario), 0
        self._wall_start_s: float | None = None
        self._motions: list[Motion] = []
        self._fixes: list[Fix] = []
        self._plant.advance(0)  # compiles before any clock starts

    def step(self, command: Command) -> Readings:
        """Apply a command until the next tick, and return what the sensors delivered."""
        require_finite("command.thrust_n", command.thrust_n, ())
        require_finite("command.body_rate_radps", command.body_rate_radps, (3,))
        if self._scenario.realtime:
            self._catch_up()
        self._plant.command(command)
        self._advance_to((self._steps // _STEPS_PER_TICK + 1) * _STEPS_PER_TICK)
        now_s = self._steps / PHYSICS_HZ
        frames = self._camera.deliver(now_s) if self._camera else []
        readings = Readings(now_s, tuple(self._motions), tuple(self._fixes), tuple(frames))
        self._motions, self._fixes = [], []
        if self._wall_start_s is not None:
            time.sleep(max(self._wall_start_s + now_s - time.monotonic(), 0))
        return readings

    def truth(self) -> Truth:
        """For the scorer alone."""
        return Truth(self._steps / PHYSICS_HZ, self._plant.state.copy(), self._gap.in_band)

    def close(self) -> None:
        """It holds nothing."""

    def _catch_up(self) -> None:
        now_s = time.monotonic()
        # After a suspend, the world has paused too: simulating hours would only hang.
        earliest_s = now_s - self._steps / PHYSICS_HZ - _LONGEST_CATCH_UP_S
        self._wall_start_s = now_s if self._wall_start_s is None else max(self._wall_start_s, earliest_s)
        self._advance_to(int((now_s - self._wall_start_s) * IMU_HZ) * _STEPS_PER_IMU)

    def _advance_to(self, last_step: int) -> None:
        while self._steps < last_step:
            self._advance(min(last_step - self._steps, _STEPS_PER_TICK - self._steps % _STEPS_PER_TICK))

    def _advance(self, steps: int) -> None:
        first, shoved = self._steps, self._is_active(FaultKind.SHOVE, self._steps / PHYSICS_HZ)
        rows = self._plant.advance(steps, _SHOVE_MPS2 * shoved)
        self._steps += steps
        now_s, state = self._steps / PHYSICS_HZ, rows[-1, STATE]
        self._gap.move_to(now_s, state[:3])

        felt = rows[:, SPECIFIC_FORCE.start : BODY_RATE.stop].reshape(-1, _STEPS_PER_IMU, 6).sum(1) / _STEPS_PER_IMU
        motions = self._imu.measure(first // _STEPS_PER_IMU + 1, felt)
        self._motions += [motion for motion in motions if not self._is_active(FaultKind.IMU_DROPOUT, motion.stamp_s)]
        fix_number, past_fix = divmod(self._steps, PHYSICS_HZ // GPS_HZ)
        if not past_fix and self._gap.allows_fix:
            self._fixes.append(self._gps.measure(now_s, fix_number, state))
        frame_number, past_frame = divmod(self._steps, PHYSICS_HZ // CAMERA_HZ)
        if self._camera and past_frame < steps:
            self._camera.expose(frame_number / CAMERA_HZ, frame_number, rows[-1 - past_frame, STATE])

    def _is_active(self, kind: FaultKind, stamp_s: float) -> bool:
        return any(f.kind is kind and 0 <= stamp_s - f.start_s < f.duration_s for f in self._scenario.faults)
