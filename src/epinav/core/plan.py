"""What the planner is asked, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from epinav.core.belief import Belief
from epinav.core.box import Box
from epinav.core.geometry import GRAVITY_MPS2, Array, heading_of, quaternion_from_rpy
from epinav.core.track import Gate, Landmark
from epinav.core.vehicle import Vehicle

DEFAULT_CAUTION_S, MAX_CAUTION_S = 0.75, 10.0
MAX_TRAJECTORY_ROWS = 10_000
HOVER_VALID_S = 1.0
"""A plan stays valid this long after it has come to rest."""


@dataclass(frozen=True, eq=False)
class Goal:
    """A place to fly through, or to stop at facing `yaw_rad`. An opening is crossed along `yaw_rad`.

    Attributes:
        opening_m: Width and height of a window around the position. The plan may cross it anywhere
            that leaves the clearance its covariance calls for. Without one, it flies to the point.
        no_fix_m: Position fixes are unavailable between these distances before the goal.
    """

    position_m: Array
    yaw_rad: float = 0.0
    opening_m: tuple[float, float] | None = None
    stop: bool = False
    no_fix_m: tuple[float, float] | None = None


@dataclass(frozen=True)
class Sensing:
    """The measurements that the planner may count on. A rate of zero means none.

    Fixes are of position and attitude, as from GPS. Heights are from a barometer or a range finder.
    """

    camera_hz: float = 30.0
    fix_hz: float = 0.0
    fix_position_sd_m: float = 0.05
    fix_attitude_sd_rad: float = 0.02
    height_hz: float = 0.0
    height_sd_m: float = 0.1


class Method(Enum):
    BELIEF = "belief"
    DIRECT = "direct"


@dataclass(frozen=True, eq=False)
class PlanRequest:
    """Fly from the belief through the goals in order, and come to rest.

    Attributes:
        landmarks: What the camera can take poses from. For a model of anything but gates, none means
            one at the origin: the world's frame is then that of the poses it was trained on.
        frames: Frames to keep clear of.
        floor_m: The height of the ground, if there is any.
        start_delay_s: The plan begins this long after the belief's stamp.
        previous: The plan being flown. If the belief is close to it, the new plan continues it smoothly.
        budget_s: Wall time after which the best plan so far is returned. Without one the solvers stop
            on iteration counts, and the answer is repeatable.
        caution_s: Flight time that a leg may spend to cut position variance by a factor of e. A ratio needs no
            units, so one value serves a precise model and a rough one. The default is for racing; at 5, plans
            make detours of metres. A route of over three seconds may spend this much for every three.
        bounds: The whole vehicle stays inside it.
        keep_out: The whole vehicle stays outside each of them.
    """

    belief: Belief
    goals: tuple[Goal, ...]
    landmarks: tuple[Landmark, ...] = ()
    frames: tuple[Gate, ...] = ()
    floor_m: float | None = None
    vehicle: Vehicle = Vehicle()  # noqa: RUF009 (it is frozen)
    sensing: Sensing = Sensing()
    method: Method = Method.BELIEF
    start_delay_s: float = 0.0
    previous: Trajectory | None = None
    budget_s: float | None = None
    caution_s: float = DEFAULT_CAUTION_S
    bounds: Box | None = None
    keep_out: tuple[Box, ...] = ()

    @classmethod
    def between(cls, start_m: ArrayLike, goal_m: ArrayLike, yaw_rad: float = 0.0, **fields: Any) -> PlanRequest:
        """From a hover at one point, at stamp zero, to a stop at another, facing `yaw_rad` at both."""
        goal = Goal(np.array(goal_m, dtype=float), yaw_rad, stop=True)
        return cls(Belief.at_rest(np.array(start_m), yaw_rad), (goal,), **fields)


class PlanStatus(Enum):
    OK = "ok"
    DEADLINE = "deadline"
    """Within every limit and clearance, but time ran out before it was fully optimised."""
    TIGHT = "tight"
    """Flyable and clear of everything, but the predicted error could close the gap, or it starts beyond a limit."""
    INFEASIBLE = "infeasible"
    """Nothing flyable was found. The plan has no trajectory."""


@dataclass(frozen=True, eq=False)
class Trajectory:
    """States and controls at increasing stamps, one row each. It ends at rest.

    Attributes:
        states: Position, velocity and quaternion (w, x, y, z).
        controls: Thrust over mass [m/s^2], and body rates.
    """

    stamps_s: Array
    states: Array
    accelerations_mps2: Array
    controls: Array

    @classmethod
    def hover(cls, belief: Belief) -> Trajectory:
        """Hold the belief's position and heading."""
        level = quaternion_from_rpy([0.0, 0.0, float(heading_of(belief.quaternion_wxyz))])
        states = np.tile(np.concatenate([belief.position_m, np.zeros(3), level]), (2, 1))
        stamps_s = belief.stamp_s + np.array([-1.0, 0.0])
        return cls(stamps_s, states, np.zeros((2, 3)), np.tile([GRAVITY_MPS2, 0, 0, 0], (2, 1)))

    @property
    def positions_m(self) -> Array:
        return self.states[:, :3]

    def sample(self, stamps_s: Array) -> Trajectory:
        """The trajectory at other stamps. Beyond either end it holds that end."""
        index = np.interp(stamps_s, self.stamps_s, self._row_numbers)
        before = np.minimum(index.astype(int), len(self.stamps_s) - 2)
        rows = self._table[before]
        rows += (self._table[before + 1] - rows) * (index - before)[:, None]
        return Trajectory(stamps_s, rows[:, :10], rows[:, 10:13], rows[:, 13:])

    @cached_property
    def _table(self) -> Array:
        return np.hstack([self.states, self.accelerations_mps2, self.controls])

    @cached_property
    def _row_numbers(self) -> Array:
        return np.arange(len(self.stamps_s), dtype=float)


@dataclass(frozen=True, eq=False)
class Plan:
    """A trajectory, with what the planner expects of it.

    Attributes:
        detail: Why the status is not `OK`.
        goal_stamps_s: When each goal is reached.
        goal_covariances: The predicted covariance of position at each goal, shape (goals, 3, 3).
        solve_s: Wall time that the planner took.
        queue_s: Wall time that the request waited before that.
    """

    status: PlanStatus
    detail: str
    trajectory: Trajectory | None
    goal_stamps_s: Array
    goal_covariances: Array
    belief_stamp_s: float
    model_hash: str
    solve_s: float
    queue_s: float = 0.0

    @property
    def validity_s(self) -> tuple[float, float]:
        """The stamps between which the plan may be flown, on the belief's clock."""
        if self.trajectory is None:
            return self.belief_stamp_s, self.belief_stamp_s
        return float(self.trajectory.stamps_s[0]), float(self.trajectory.stamps_s[-1]) + HOVER_VALID_S
