"""The tracking MPC: one Gauss-Newton iteration a tick, from the last tick's solution."""

from functools import cache
from typing import Any

import casadi
import numpy as np

from epinav.core.geometry import GRAVITY_MPS2, Array
from epinav.core.plan import Trajectory
from epinav.core.vehicle import Vehicle
from epinav.dynamics import kinematics
from epinav.dynamics.kernel import Kernel, Symbol, function_of, symbols
from epinav.onboard.box_lqr import solve_box_lqr

HORIZON, STEP_S = 20, 0.04
STATE_WEIGHTS = np.array([100.0] * 3 + [8.0] * 3 + [40.0] * 4)
CONTROL_WEIGHTS = np.array([0.05, 0.4, 0.4, 0.4])
LEAST_THRUST_MPS2 = 1.0
"""With no thrust, attitude has no effect on position and the problem is degenerate."""
_FARTHEST_PULL_M = 1.0
"""A larger position error pulls no harder, so that a jump in the belief cannot flip the drone."""
_OFFSETS_S = STEP_S * np.arange(HORIZON + 1)


def model_step(state: Symbol, control: Symbol, drag_per_s: Symbol, push_mps2: Symbol, dt_s: Symbol) -> Symbol:
    force = kinematics.force_from_thrust(state, control[0], drag_per_s, push_mps2)
    return kinematics.step(state, force, control[1:], dt_s)


def control_bounds(vehicle: Vehicle) -> tuple[Array, Array]:
    rates = np.array(vehicle.max_body_rate_radps)
    return np.append(LEAST_THRUST_MPS2, -rates), np.append(vehicle.max_thrust_n / vehicle.mass_kg, rates)


def reference_for(trajectory: Trajectory, stamp_s: float, state: Array) -> tuple[Array, Array]:
    """The states to reach after each step of the horizon, and the controls that get there."""
    ahead = trajectory.sample(stamp_s + _OFFSETS_S)
    states = ahead.states
    if states[0, 6:] @ state[6:] < 0:  # q and -q are one attitude
        states[:, 6:] *= -1
    gap_m = state[:3] - states[0, :3]
    gap_size_m = (gap_m @ gap_m) ** 0.5
    if gap_size_m > _FARTHEST_PULL_M:
        states[:, :3] += gap_m * (1 - _FARTHEST_PULL_M / gap_size_m)
    return states[1:], (ahead.controls[:-1] + ahead.controls[1:]) / 2


class Tracker:
    """Minimises weighted squares of the departure from a reference, within the control limits."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._drag_per_s = vehicle.drag_per_s
        self._lower, self._upper = control_bounds(vehicle)
        self._roll_out = Kernel(_linearised_step(), HORIZON, feed_back=True)
        self._one_step = Kernel(_linearised_step())
        self._feedback = np.zeros((HORIZON, 4))
        level, hover = np.eye(10)[6], np.tile([GRAVITY_MPS2, 0, 0, 0], (HORIZON, 1))
        self.solve(level, np.tile(level, (HORIZON, 1)), hover, np.zeros(3))  # compiles before any clock starts

    def look_ahead(self, state: Array, control: Array, push_mps2: Array, dt_s: float) -> Array:
        return self._one_step(state, control, self._drag_per_s, push_mps2, dt_s)[0]

    def solve(self, state: Array, reference_states: Array, reference_controls: Array, push_mps2: Array) -> Array:
        """Thrust over mass and body rates for each step of the horizon."""
        controls = np.minimum(np.maximum(reference_controls + self._feedback, self._lower), self._upper)
        states, A, B = self._roll_out(state, controls, self._drag_per_s, push_mps2, STEP_S)
        controls += solve_box_lqr(
            A,
            B,
            states - reference_states,
            controls - reference_controls,
            STATE_WEIGHTS,
            CONTROL_WEIGHTS,
            self._lower - controls,
            self._upper - controls,
        )
        # The next tick comes half a step later.
        feedback = controls - reference_controls
        self._feedback[:-1] = (feedback[:-1] + feedback[1:]) / 2
        return controls


@cache
def _linearised_step() -> Any:
    inputs = symbols(10, 4, 1, 3, 1)
    ahead = model_step(*inputs)
    return function_of(inputs, [ahead, casadi.jacobian(ahead, inputs[0]), casadi.jacobian(ahead, inputs[1])])
