"""Walk a robot that a publisher streams, on a map that its own scans build."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np

from epinav.client import SourceClient
from epinav.core.errors import EpinavError, InputError
from epinav.core.feed import RobotState
from epinav.core.footholds import Stride
from epinav.core.geometry import Array, rotation_from_quaternion, wrap_angle
from epinav.core.grid import Grid
from epinav.core.legged import CostSettings, Layers
from epinav.core.scan import to_body
from epinav.core.sim_address import IsaacAddress
from epinav.core.walk import COURSE_GOAL_M, TICK_S, WalkTruth
from epinav.rpc.feed import STATES_A_MESSAGE
from epinav.rpc.transport import PORTS
from epinav.runs.remote_walk import remote_guidance
from epinav.runs.scan_map import Rays, ScanMap, continued
from epinav.runs.services import Services
from epinav.runs.stride_finder import StrideFinder
from epinav.runs.walk_setup import WalkParts, WalkSetup, local_guidance

FARTHEST_GOAL_M = 30.0
_MARGIN_M, _SETTLE_S, _FALLEN_TILT_RAD = 3.5, 1.0, math.radians(60)
_NEW_CELLS, _UNSEEN_COST = 100, 0.3


@dataclass(frozen=True, eq=False)
class Sensed:
    """What one state adds, in a level frame. `scan` is its hits and its misses."""

    pose: Array
    has_fallen: bool
    scan: tuple[Array, Array] | None
    strides: list[Stride]


class Senses:
    """Reads one episode's states into the level frame that the robot stood in at `first`. Heights stay as they are."""

    def __init__(self, first: RobotState) -> None:
        self._origin, self._rays, self._strides = _level_pose(first)[0], Rays(), StrideFinder()

    def read(self, state: RobotState) -> Sensed:
        (world_pose, upright), scan, strides = _level_pose(state), None, []
        pose = np.array([*to_body(self._origin, world_pose[None, :2])[0], wrap_angle(world_pose[2] - self._origin[2])])
        if state.hits_m is not None:
            scan = self._rays.sort(pose, self._own(state.hits_m))
        if state.feet_m is not None and state.foot_forces_n is not None and state.command is not None:
            strides = self._strides.add(
                state.stamp_s, pose, state.command, self._own(state.feet_m), state.foot_forces_n
            )
        return Sensed(pose, upright < math.cos(_FALLEN_TILT_RAD), scan, strides)

    def _own(self, points_m: Array) -> Array:
        return np.column_stack([to_body(self._origin, points_m[:, :2]), points_m[:, 2]])


def _level_pose(state: RobotState) -> tuple[Array, float]:
    R_world_body = rotation_from_quaternion(state.quaternion_wxyz)
    return np.array([*state.position_m[:2], math.atan2(R_world_body[1, 0], R_world_body[0, 0])]), R_world_body[2, 2]


class StreamedGround:
    """It stops the robot, which then stands at the origin, facing along x. The simulator does not wait for a step."""

    def __init__(self, source: SourceClient, goal_m: Array) -> None:
        self._source, self._map = source, ScanMap(np.array([(0, 0), goal_m]), _MARGIN_M)
        self._state = first = self._newest()
        while 0 <= self._state.stamp_s - first.stamp_s < _SETTLE_S:
            self._state = self._newest()
        self._senses, self._began_s, self._mapped_cells = Senses(self._state), self._state.stamp_s, -_NEW_CELLS
        self._truth = WalkTruth(0.0, np.zeros(3), 0.0, False)
        self._run(np.zeros(3), _SETTLE_S)
        if not np.isfinite(self.elevation.values).any():
            raise InputError("no height scan has hit the ground: give the publisher a scanner")

    @property
    def elevation(self) -> Grid:
        """The same object until enough is new."""
        if self._map.cells_seen >= self._mapped_cells + _NEW_CELLS:
            self._mapped_cells, self._elevation, self._holes = (
                self._map.cells_seen,
                self._map.elevation(),
                self._map.holes(),
            )
        return self._elevation

    def costmap(self, known: Callable[[Grid, CostSettings], Layers], elevation: Grid, settings: CostSettings) -> Layers:
        """Ground that has not been scanned is taken to be passable, or no walk could begin. Holes are barred."""
        holes = self._holes
        layers = known(Grid(elevation.extent, np.where(holes, np.nan, continued(elevation.values))), settings)
        unseen = np.isnan(elevation.values) & ~holes
        cost, uncertainty = np.where(unseen, np.float32(_UNSEEN_COST), layers.cost), layers.uncertainty * ~unseen
        return dataclasses.replace(layers, cost=cost, uncertainty=uncertainty, observed=layers.observed & ~unseen)

    def place(self, start: Array) -> Array:
        """It stays where it is, and its clock begins."""
        pose = self._run(np.zeros(3), TICK_S)
        self._began_s, self._truth = self._state.stamp_s, dataclasses.replace(self._truth, stamp_s=0.0)
        return pose

    def step(self, command: Array) -> Array:
        return self._run(command, TICK_S)

    def truth(self) -> WalkTruth:
        return self._truth

    def _newest(self) -> RobotState:
        return self._states(np.zeros(3))[-1]

    def _states(self, command: Array | None) -> list[RobotState]:
        states = latest = list(self._source.read(command).states)
        while len(latest) == STATES_A_MESSAGE:
            latest = list(self._source.read().states)
            states = states + latest
        if not states:
            raise EpinavError("the source has ended")
        return states

    def _run(self, command: Array, duration_s: float) -> Array:
        until_s, strides = self._state.stamp_s + duration_s - 1e-6, list[Stride]()
        while self._state.stamp_s < until_s:
            for state in self._states(command):
                if state.episode != self._state.episode or state.stamp_s < self._state.stamp_s:
                    return self._reset(state)
                self._state, sensed = state, self._senses.read(state)
                strides += sensed.strides
                if sensed.scan is not None:
                    self._map.add(*sensed.scan)
        height_m = float(self._state.position_m[2])
        self._truth = WalkTruth(
            self._state.stamp_s - self._began_s, sensed.pose, height_m, sensed.has_fallen, (*strides,)
        )
        return sensed.pose

    def _reset(self, state: RobotState) -> Array:
        """Isaac resets an environment in the very step that it fails, so the fall itself is never seen."""
        if not state.after_fall:
            raise EpinavError("the simulator reset the environment: give it a longer episode_length_s")
        self._truth = dataclasses.replace(self._truth, fallen=True, strides=())
        return self._truth.pose


def source_at(address: IsaacAddress, services: Services) -> SourceClient:
    bridge, credentials = services.of("sim_bridge")
    bridge = address.bridge(PORTS["sim_bridge"]) or bridge
    return SourceClient(address.source, bridge, credentials, address.env, pictures=False, patience_s=address.timeout)


@contextmanager
def streamed_walk_parts(setup: WalkSetup, address: IsaacAddress, services: Services | None) -> Iterator[WalkParts]:
    """With `services`, costs and plans are theirs. `setup.goal_m` is ahead and left of where the robot stands."""
    goal_m = np.array(setup.goal_m or COURSE_GOAL_M, float)
    if not np.linalg.norm(goal_m) <= FARTHEST_GOAL_M:
        raise InputError(
            f"the goal is ahead and left of where the robot stands, and at most {FARTHEST_GOAL_M:g} m away"
        )
    guidance = nullcontext(local_guidance(setup)) if services is None else remote_guidance(setup, services)
    with (
        guidance as (costmap, planner),
        source_at(address, services or Services()) as source,
    ):
        ground = StreamedGround(source, goal_m)
        yield WalkParts(ground, partial(ground.costmap, costmap), planner, source.publish)
