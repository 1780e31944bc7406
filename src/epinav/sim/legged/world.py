"""The quadruped as a navigation stack meets it: a surveyed map and a noisy pose out, velocity commands in."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from epinav.core.checks import require_finite
from epinav.core.elevation import check_elevation
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.grid import Grid
from epinav.core.scan import resampled
from epinav.core.terrain_names import COURSE, TERRAINS
from epinav.core.walk import TICK_S, WalkScenario, WalkTruth
from epinav.sim.legged.course import course
from epinav.sim.legged.quadruped import Quadruped
from epinav.sim.legged.survey import survey

_POSE_SDS, _FASTEST_COMMAND = np.array([0.01, 0.01, 0.01]), 5.0
_FINEST_M = 0.04
"""On finer cells a link meets more of them than MuJoCo keeps contacts for, and sinks."""


class LeggedWorld:
    """Generated ground is surveyed with noise. A user's map is the survey, and with holes filled, the ground."""

    def __init__(self, scenario: WalkScenario) -> None:
        terrain, self._rng = scenario.terrain, np.random.default_rng((scenario.seed, 1))
        if isinstance(terrain, Grid):
            check_elevation(terrain)
            self._ground, self.elevation = _solid(terrain), terrain
        elif terrain in TERRAINS:
            self._ground = (course(scenario.seed) if terrain == COURSE else course(scenario.seed, [terrain])).ground
            self.elevation = survey(self._ground, self._rng)
        else:
            raise InputError(f"unknown terrain {terrain[:40]!r}: choose from {', '.join(TERRAINS)}")

    def place(self, start: Array) -> Array:
        """Stand the robot at x, y and yaw. Returns the pose that its odometry reports."""
        require_finite("the start", start, (3,))
        x0, x1, y0, y1 = self._ground.extent.bounds_m
        if not (x0 <= start[0] < x1 and y0 <= start[1] < y1):
            raise InputError(f"the start ({start[0]:.2f}, {start[1]:.2f}) is off the map")
        self._robot = Quadruped(self._ground, start)
        return self._observe(np.zeros(3), 0.0)

    def step(self, command: Array) -> Array:
        """Follow forward speed, left speed and yaw rate for a tick. Returns the pose that odometry reports."""
        require_finite("the command", command, (3,), _FASTEST_COMMAND)
        return self._observe(np.array(command, float), TICK_S)

    def truth(self) -> WalkTruth:
        """For the scorer alone."""
        return self._truth

    def _observe(self, command: Array, duration_s: float) -> Array:
        robot = self._robot
        strides = tuple(robot.walk(command, duration_s))
        self._truth = WalkTruth(robot.stamp_s, robot.pose, robot.height_m, robot.has_fallen, strides)
        return np.asarray(self._truth.pose + self._rng.normal(0, _POSE_SDS))


def _solid(elevation: Grid) -> Grid:
    nearest = distance_transform_edt(~np.isfinite(elevation.values), return_distances=False, return_indices=True)
    ground = Grid(elevation.extent, elevation.values[tuple(nearest)])
    return ground if ground.extent.resolution_m >= _FINEST_M else resampled(ground, _FINEST_M)
