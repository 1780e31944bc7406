"""The shape of a plan: quintic pieces between knots, with heading linear along each piece.

A quadrotor's attitude and controls follow from such a curve, so it obeys the dynamics by
construction and the optimisers see some fifty variables instead of a thousand.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import casadi
import numpy as np

from epinav.core.geometry import Array
from epinav.dynamics import flatness
from epinav.dynamics.kernel import Symbol, symbols
from epinav.dynamics.observation import rotation_about_z

KNOT_SIZE = 10
"""Position, velocity, acceleration and heading."""
PIECES_PER_GOAL = 2


@dataclass(frozen=True)
class Layout:
    """A leg for each goal, then one more piece to brake in, unless the last goal is a stop.

    The variables are each knot after the start, in the frame of its leg's goal, then the logarithm
    of each leg's duration.
    """

    goals: int
    brakes: bool
    keep_outs: int = 0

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
    leg: int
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


class Curve:
    """The symbols of one layout. `anchors` are the start knot, then each goal's position and yaw."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.variables, self.anchors = symbols(layout.size, KNOT_SIZE + 4 * layout.goals)

    def goal(self, leg: int) -> Symbol:
        start = KNOT_SIZE + 4 * min(leg, self.layout.goals - 1)
        return self.anchors[start : start + 4]

    def knot(self, piece: int) -> Symbol:
        """The knot that ends a piece, in its goal's frame."""
        return self.variables[KNOT_SIZE * piece : KNOT_SIZE * (piece + 1)]

    def duration(self, leg: int) -> Symbol:
        return casadi.exp(self.variables[KNOT_SIZE * self.layout.pieces + leg])

    def pieces(self) -> Iterator[Piece]:
        first = self.anchors[:KNOT_SIZE]
        for index in range(self.layout.pieces):
            leg, local = index // PIECES_PER_GOAL, self.knot(index)
            goal = self.goal(leg)
            R = rotation_about_z(goal[3])
            last = casadi.vertcat(goal[:3] + R @ local[:3], R @ local[3:6], R @ local[6:9], local[9])
            yield Piece(leg, first, last, self.duration(leg) / (PIECES_PER_GOAL if leg < self.layout.goals else 1))
            first = last


@cache
def _hermite() -> list[Symbol]:
    """For each derivative up to jerk, the matrix from powers of the share to weights of the end values."""
    differentiate = np.diag(np.arange(1.0, 6), 1)
    derivatives = [np.linalg.matrix_power(differentiate, order) for order in range(4)]
    at_ends = [powers @ derivatives[order] for powers in (np.eye(6)[0], np.ones(6)) for order in range(3)]
    return [casadi.DM((derivative @ np.linalg.inv(at_ends)).T.round(9)) for derivative in derivatives]
