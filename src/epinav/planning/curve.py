"""The shape of a plan: quintic pieces between knots, with heading linear along each piece.

A quadrotor's attitude and controls follow from such a curve, so it obeys the dynamics by
construction and the optimisers see some fifty variables instead of a thousand.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import casadi
import numpy as np

from epinav.core.geometry import Array
from epinav.dynamics import flatness
from epinav.dynamics.kernel import Symbol
from epinav.dynamics.observation import rotation_about_z

KNOT_SIZE = 10
"""Position, velocity, acceleration and heading."""
PIECE_SIZE, PLACE_SIZE = 2 * KNOT_SIZE + 1, 9
PIECES_PER_GOAL = 2


@dataclass(frozen=True)
class Layout:
    """A leg for each goal, then one more piece to brake in, unless the last goal is a stop.

    The variables are each knot after the start, in the frame of its leg's goal, then the logarithm
    of each leg's duration.
    """

    goals: int
    brakes: bool

    @property
    def legs(self) -> int:
        return self.goals + self.brakes

    @property
    def pieces(self) -> int:
        return PIECES_PER_GOAL * self.goals + self.brakes

    @property
    def size(self) -> int:
        return KNOT_SIZE * self.pieces + self.legs

    def split(self, variables: Array) -> tuple[Array, Array]:
        """Views of the knots and the log durations."""
        return variables[: -self.legs].reshape(-1, KNOT_SIZE), variables[-self.legs :]

    @cached_property
    def piece_legs(self) -> Array:
        return np.arange(self.pieces) // PIECES_PER_GOAL

    @cached_property
    def columns(self) -> Array:
        """Where each piece finds its two knots and its leg's log duration, in the start knot and then the variables."""
        knots = KNOT_SIZE * np.arange(self.pieces)[:, None] + np.arange(2 * KNOT_SIZE)
        return np.column_stack([knots, KNOT_SIZE * (self.pieces + 1) + self.piece_legs])

    def places(self, goals: Array) -> Array:
        """For each piece, the position and yaw of the frames of its two knots, and its share of its leg's duration."""
        frames = np.vstack([np.zeros(4), goals[np.minimum(self.piece_legs, self.goals - 1)]])
        return np.column_stack(
            [frames[:-1], frames[1:], np.where(self.piece_legs < self.goals, 1 / PIECES_PER_GOAL, 1)]
        )


class Point(NamedTuple):
    position: Symbol
    velocity: Symbol
    acceleration: Symbol
    jerk: Symbol
    heading: Symbol
    heading_rate: Symbol

    def thrust(self, drag_per_s: Symbol) -> Symbol:
        return flatness.thrust_vector(self.velocity, self.acceleration, drag_per_s)

    def controls(self, drag_per_s: Symbol) -> Symbol:
        thrust_rate = self.jerk + drag_per_s * self.acceleration
        return flatness.controls(self.thrust(drag_per_s), thrust_rate, self.heading, self.heading_rate)


class Piece(NamedTuple):
    first: Symbol
    last: Symbol
    duration: Symbol

    def at(self, share: Symbol) -> Point:
        """The point `share` of the way through the piece's duration."""
        T = self.duration
        ends = [knot[3 * order : 3 * order + 3] * T**order for knot in (self.first, self.last) for order in range(3)]
        powers = casadi.vertcat(1, *(share**power for power in range(1, 6)))
        derivatives = [casadi.horzcat(*ends) @ (basis @ powers) / T**order for order, basis in enumerate(_hermite())]
        turn = self.last[9] - self.first[9]
        return Point(*derivatives, self.first[9] + share * turn, turn / T)  # type: ignore[call-arg]


def placed_piece(variables: Symbol, place: Symbol) -> Piece:
    """From a row of `Layout.columns` and a row of `Layout.places`."""

    def in_the_world(local: Symbol, goal: Symbol) -> Symbol:
        R = rotation_about_z(goal[3])
        return casadi.vertcat(goal[:3] + R @ local[:3], R @ local[3:6], R @ local[6:9], local[9])

    first, last = in_the_world(variables[:KNOT_SIZE], place[:4]), in_the_world(variables[KNOT_SIZE:-1], place[4:8])
    return Piece(first, last, casadi.exp(variables[-1]) * place[8])


@cache
def _hermite() -> list[Symbol]:
    """For each derivative up to jerk, the matrix from powers of the share to weights of the end values."""
    differentiate = np.diag(np.arange(1.0, 6), 1)
    derivatives = [np.linalg.matrix_power(differentiate, order) for order in range(4)]
    at_ends = [powers @ derivatives[order] for powers in (np.eye(6)[0], np.ones(6)) for order in range(3)]
    return [casadi.DM((derivative @ np.linalg.inv(at_ends)).T.round(9)) for derivative in derivatives]
