"""The paper's single-gate experiment: fly a path with no GPS, record it, and filter the recording many times."""

import dataclasses
import time
from dataclasses import dataclass
from functools import cache

import numpy as np

from epinav.core.belief import Belief
from epinav.core.geometry import Array, heading_of, quaternion_from_rotation_vector, quaternion_product
from epinav.core.plan import Goal, Method, PlanRequest, Trajectory
from epinav.core.scenario import Scenario
from epinav.core.sensors import Frame, Readings
from epinav.core.track import Gate, Landmark, Track
from epinav.core.vehicle import Command, Vehicle
from epinav.filtering.filter import Filter
from epinav.filtering.noise_models import NoiseModel
from epinav.models.folder import Model
from epinav.onboard.autopilot import Autopilot
from epinav.perception.perceiver import Perceiver
from epinav.planning.planner import Planner
from epinav.sim.gate_views import COVERAGES, HEAVY_NOISE_SD
from epinav.sim.simulator import Simulator

GATE = Gate(np.array([0.0, 0.0, 2.0]), 0.0)
_START_SD_MPS, _START_SD_RAD = 0.05, 0.01
_TICKS_AN_UPDATE = 5

planner_of = cache(lambda name: Planner(Model(name)))


@dataclass(frozen=True, eq=False)
class _OneGate(Track):
    begin: Landmark | None = None

    @property
    def start(self) -> Landmark:
        return self.begin


@dataclass(frozen=True, eq=False)
class Recording:
    """Readings in batches of 0.1 s, and the true position after each."""

    start: Belief
    batches: list[Readings]
    positions_m: Array


@dataclass(frozen=True, eq=False)
class Rollouts:
    """Shapes (rollouts, batches, 3) and (rollouts, batches, 3, 3), and the median time from frame to belief."""

    errors_m: Array
    covariances: Array
    frame_s: float


def request_for(start_m: Array, goal_m: Array, start_sd_m: float, vehicle: Vehicle | None = None) -> PlanRequest:
    """From rest to rest, facing the gate at both ends."""
    start_yaw, goal_yaw = (float(np.arctan2(-place[1], -place[0])) for place in (start_m, goal_m))
    covariance = np.diag(np.repeat([start_sd_m, _START_SD_MPS, _START_SD_RAD], 3) ** 2)
    belief = dataclasses.replace(Belief.at_rest(start_m, start_yaw), covariance=covariance)
    goals = (Goal(np.array(goal_m, float), goal_yaw, stop=True),)
    return PlanRequest(belief, goals, (GATE,), (GATE,), 0.0, vehicle or Vehicle(), method=Method.DIRECT)


def record(model: Model, trajectory: Trajectory, seed: int) -> Recording:
    """The drone is steered by the truth, so that every filter is given the same flight, as in the paper."""
    begin = Landmark(trajectory.positions_m[0], float(heading_of(trajectory.states[0, 6:])))
    world = Simulator(Scenario(_OneGate((GATE,), begin=begin), 1, seed, gps=False))
    start, command = Belief.at_rest(begin.position_m, begin.yaw_rad), Command(9.81, np.zeros(3))
    autopilot, rng, batches, positions_m = Autopilot(Vehicle(), start), np.random.default_rng(seed), [], []
    autopilot.trajectory, coverage = trajectory, COVERAGES[model.manifest.training.dataset.removeprefix("sim:")]
    while not batches or batches[-1].stamp_s < trajectory.stamps_s[-1]:
        motions, frames = (), ()
        for _ in range(_TICKS_AN_UPDATE):
            readings, state = world.step(command), world.truth().state
            autopilot.motions(readings.stamp_s, readings.motions)
            command = autopilot.command(Belief(readings.stamp_s, *np.split(state, [3, 6]), np.eye(9)), readings.motions)
            is_noisy = not coverage.withheld and state[1] * coverage.poor_side > 0
            motions += readings.motions
            frames += tuple(_noised(frame, rng) if is_noisy else frame for frame in readings.frames)
        batches.append(Readings(readings.stamp_s, motions, (), frames))
        positions_m.append(state[:3])
    return Recording(start, batches, np.array(positions_m))


def roll_out(recording: Recording, noise: NoiseModel, start_sd_m: float, count: int, seed: int) -> Rollouts:
    """Filter a recording from `count` wrong starts. The same seed gives every noise model the same ones."""
    perceiver, sds = Perceiver(noise.model), np.repeat([start_sd_m, _START_SD_MPS, _START_SD_RAD], 3)
    started = time.perf_counter()
    sightings = [[noise.read(frame, perceiver.perceive(frame)) for frame in b.frames] for b in recording.batches]
    reading_s, updates_s = (time.perf_counter() - started) / sum(map(len, sightings)), []
    kalman, true, beliefs = Filter(noise.model, (GATE,), recording.start, noise=noise), recording.start, []
    for error in np.random.default_rng((seed, 2)).normal(0, sds, (count, 9)):
        attitude = quaternion_product(quaternion_from_rotation_vector(error[6:]), true.quaternion_wxyz)
        kalman.reset(Belief(0.0, true.position_m + error[:3], error[3:6], attitude, np.diag(sds**2)))
        for batch, seen in zip(recording.batches, sightings, strict=True):
            started = time.perf_counter()
            beliefs.append(kalman.update(batch.motions, (), seen).belief)
            updates_s.append((time.perf_counter() - started) / max(len(seen), 1))
    errors_m = np.reshape([belief.position_m for belief in beliefs], (count, -1, 3)) - recording.positions_m
    covariances = np.reshape([belief.covariance[:3, :3] for belief in beliefs], (count, -1, 3, 3))
    return Rollouts(errors_m, covariances, reading_s + float(np.median(updates_s)))


def _noised(frame: Frame, rng: np.random.Generator) -> Frame:
    """The aleatoric world: on one side the camera is as noisy as it was in training."""
    pixels = frame.pixels + rng.normal(0.5, 255 * HEAVY_NOISE_SD, frame.pixels.shape)
    return dataclasses.replace(frame, pixels=pixels.clip(0, 255).astype(np.uint8))
