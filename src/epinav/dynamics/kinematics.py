"""Rigid-body kinematics driven by specific force and body rate.

A state is position, velocity and quaternion (w, x, y, z). An error is position, velocity and a small
rotation about the world's axes, so no attitude is singular.
"""

import casadi

from epinav.core.geometry import GRAVITY_MPS2, product_terms, rotation_rows
from epinav.dynamics.kernel import Symbol

POSITION, VELOCITY, QUATERNION = slice(0, 3), slice(3, 6), slice(6, 10)
ROTATION_ERROR = slice(6, 9)
STATE_SIZE, ERROR_SIZE = 10, 9
UP = casadi.DM([0, 0, 1])


def rotation(quaternion: Symbol) -> Symbol:
    return casadi.blockcat(rotation_rows(*casadi.vertsplit(quaternion)))


def product(a: Symbol, b: Symbol) -> Symbol:
    return casadi.vertcat(*product_terms(a, b))


def exponential(rotation_vector: Symbol) -> Symbol:
    angle = casadi.sqrt(casadi.sumsqr(rotation_vector) + 1e-18)
    return casadi.vertcat(casadi.cos(angle / 2), rotation_vector * (casadi.sin(angle / 2) / angle))


def acceleration(quaternion: Symbol, specific_force: Symbol) -> Symbol:
    return rotation(quaternion) @ specific_force - GRAVITY_MPS2 * UP


def step(state: Symbol, specific_force: Symbol, body_rate: Symbol, dt: Symbol) -> Symbol:
    """Hold both inputs for `dt`. Exact in attitude, second order in the rest."""
    half_turn = exponential(body_rate * dt / 2)
    midway = product(state[QUATERNION], half_turn)
    accelerating = acceleration(midway, specific_force)
    quaternion = product(midway, half_turn)
    return casadi.vertcat(
        state[POSITION] + (state[VELOCITY] + accelerating * dt / 2) * dt,
        state[VELOCITY] + accelerating * dt,
        quaternion / casadi.norm_2(quaternion),
    )


def transition(world_force: Symbol, dt: Symbol) -> Symbol:
    """How the error after a step depends on the error before it, then on errors of force and rate: shape (9, 15).

    All are in the world frame, where any attitude gives the same matrix. Level takes a fifth of the arithmetic.
    """
    error, level = casadi.SX.sym("error", ERROR_SIZE + 6), casadi.SX([0, 0, 0, 0, 0, 0, 1, 0, 0, 0])
    ahead = step(nudged(level, error), world_force + error[9:12], error[12:], dt)
    return jacobian_at_zero(small_error(ahead, step(level, world_force, casadi.SX.zeros(3), dt)), error)


def force_from_thrust(state: Symbol, thrust_mps2: Symbol, drag_per_s: Symbol, push_mps2: Symbol = 0) -> Symbol:
    """The specific force of thrust, linear drag and any other push in the world frame."""
    return thrust_mps2 * UP + rotation(state[QUATERNION]).T @ (push_mps2 - drag_per_s * state[VELOCITY])


def corrected(state: Symbol, error: Symbol) -> Symbol:
    """The state moved by an error of any size."""
    return _moved(state, error, exponential(error[ROTATION_ERROR]))


def nudged(state: Symbol, error: Symbol) -> Symbol:
    """`corrected` to first order, which is all a Jacobian needs."""
    return _moved(state, error, casadi.vertcat(1, error[ROTATION_ERROR] / 2))


def small_error(state: Symbol, reference: Symbol) -> Symbol:
    """The error that takes `reference` to a nearby `state`."""
    turn = product(state[QUATERNION], conjugate(reference[QUATERNION]))
    return casadi.vertcat(state[:6] - reference[:6], 2 * turn[1:])


def rotation_between(quaternion: Symbol, reference: Symbol) -> Symbol:
    """The shortest world-frame rotation vector that takes `reference` to `quaternion`."""
    turn = product(quaternion, conjugate(reference))
    turn = casadi.if_else(turn[0] < 0, -turn, turn)
    sine = casadi.sqrt(casadi.sumsqr(turn[1:]) + 1e-18)
    return turn[1:] * (2 * casadi.atan2(sine, turn[0]) / sine)


def conjugate(quaternion: Symbol) -> Symbol:
    return casadi.vertcat(quaternion[0], -quaternion[1:])


def jacobian_at_zero(expression: Symbol, error: Symbol) -> Symbol:
    return casadi.substitute(casadi.jacobian(expression, error), error, casadi.SX.zeros(error.shape))


def _moved(state: Symbol, error: Symbol, turn: Symbol) -> Symbol:
    return casadi.vertcat(state[:6] + error[:6], product(turn, state[QUATERNION]))
