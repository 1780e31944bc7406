"""The cost, the derivatives and the samples of one request's curve. One compiled sample serves every layout."""

from collections.abc import Callable, Sequence
from functools import cache

import casadi
import numpy as np

from epinav.core.geometry import Array
from epinav.core.plan import MAX_TRAJECTORY_ROWS, Trajectory
from epinav.dynamics import flatness
from epinav.dynamics.kernel import Function, Kernel, function_of, pull_back_of, symbols
from epinav.planning.curve import KNOT_SIZE, PIECE_SIZE, PIECES_PER_GOAL, PLACE_SIZE, Layout, Piece, placed_piece
from epinav.planning.flight_cost import SAMPLES_PER_PIECE, Limits, Window, sample_residuals

BELIEF_STEPS_PER_PIECE = 4
ROWS_PER_PIECE = 32


class Curve:
    """A layout between a start knot and goals, each a position and a yaw. Its methods take the variables."""

    def __init__(self, layout: Layout, start: Array, goals: Array) -> None:
        self.layout, self.places, self._start = layout, layout.places(goals), start
        pieces = np.arange(PIECES_PER_GOAL * layout.goals).repeat(BELIEF_STEPS_PER_PIECE)
        shares = (np.arange(len(pieces)) % BELIEF_STEPS_PER_PIECE + 1) / BELIEF_STEPS_PER_PIECE
        self._step_columns, self._step_given = layout.columns[pieces], (self.places[pieces], shares)
        self._steps, self._steps_pull_back = (Kernel(function, len(pieces)) for function in _step_functions())

    def gathered(self, variables: Array, columns: Array) -> Array:
        return np.asarray(np.concatenate([self._start, variables])[columns])

    def summed(self, slopes: Array, columns: Array) -> Array:
        """From a gradient in what was `gathered`, the gradient in the variables."""
        return np.bincount(columns.ravel(), slopes.ravel(), KNOT_SIZE + self.layout.size)[KNOT_SIZE:]

    def belief_steps(self, variables: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Rows of a knot's ten values and the time since the row before; and their pull-back."""
        columns = self._step_columns
        given = self.gathered(variables, columns), *self._step_given
        return self._steps(*given)[0], lambda slope: self.summed(self._steps_pull_back(*given, slope)[0], columns)

    def trajectory(self, variables: Array, drag_per_s: float, start_s: float) -> Trajectory:
        count = self.layout.pieces
        (pieces,) = Kernel(_piece_function(), count)(self.gathered(variables, self.layout.columns), self.places)
        return Rows(count).trajectory(pieces, drag_per_s, start_s)


class FlightCost:
    """Of a curve, with a window for each goal, and spheres to keep out of."""

    def __init__(self, curve: Curve, limits: Limits, windows: Sequence[Window], spheres: Array) -> None:
        self._curve, layout = curve, curve.layout
        pieces = np.arange(layout.pieces).repeat(SAMPLES_PER_PIECE)
        shares = np.tile(np.linspace(0, 1, SAMPLES_PER_PIECE), layout.pieces)
        at_goals, per_goal = np.zeros((len(pieces), len(Window._fields))), PIECES_PER_GOAL * SAMPLES_PER_PIECE
        at_goals[per_goal - 1 :: per_goal] = windows
        braking = layout.piece_legs[pieces] == layout.goals
        self._given = curve.places[pieces], shares, braking, np.array(limits), at_goals, spheres.ravel()
        self._columns, self._side = layout.columns[pieces], KNOT_SIZE + layout.size
        self._entries = (layout.columns[:, :, None] * self._side + layout.columns[:, None]).ravel()
        self._squares, self._linearised = (Kernel(function, len(pieces)) for function in cost_functions(len(spheres)))

    def __call__(self, variables: Array) -> float:
        return float(self._squares(self._curve.gathered(variables, self._columns), *self._given)[0].sum())

    def derivatives(self, variables: Array) -> tuple[Array, Array]:
        """The gradient and the Gauss-Newton Hessian."""
        layout, side = self._curve.layout, self._side
        residuals, jacobian = self._linearised(self._curve.gathered(variables, self._columns), *self._given)
        jacobian = jacobian.reshape(layout.pieces, -1, PIECE_SIZE)
        slope = self._curve.summed(residuals.reshape(layout.pieces, 1, -1) @ jacobian, layout.columns)
        curvature = np.bincount(self._entries, (jacobian.swapaxes(1, 2) @ jacobian).ravel(), side * side)
        return 2 * slope, 2 * curvature.reshape(side, side)[KNOT_SIZE:, KNOT_SIZE:]


class Rows:
    """Samples a fixed number of pieces, each a row of its two knots and its duration."""

    def __init__(self, pieces: int) -> None:
        self.per_piece = min(ROWS_PER_PIECE, (MAX_TRAJECTORY_ROWS - 1) // pieces)
        self._kernel = Kernel(_row_function(), pieces * self.per_piece + 1)

    def trajectory(self, pieces: Array, drag_per_s: float, start_s: float) -> Trajectory:
        progress = np.arange(len(pieces) * self.per_piece + 1) / self.per_piece
        index = np.minimum(progress.astype(int), len(pieces) - 1)
        states, accelerations, controls = self._kernel(pieces[index], progress - index, drag_per_s)
        controls[-1, 1:] = 0  # the last row is held as a hover
        elapsed_s = np.interp(progress, np.arange(len(pieces) + 1), np.append(0, np.cumsum(pieces[:, -1])))
        return Trajectory(start_s + elapsed_s, states, accelerations, controls)


@cache
def cost_functions(spheres: int) -> tuple[Function, Function]:
    """Of one sample: its cost; and its residuals with their Jacobian."""
    inputs = symbols(PIECE_SIZE, PLACE_SIZE, 1, 1, len(Limits._fields), len(Window._fields), 4 * spheres)
    variables, place, share, braking, limits, window, keep_outs = inputs
    limits, window = Limits(*casadi.vertsplit(limits)), Window(*casadi.vertsplit(window))
    residuals = sample_residuals(variables, place, share, braking, limits, window, keep_outs.reshape((4, spheres)).T)
    jacobian = casadi.jacobian(residuals, variables)
    return function_of(inputs, [casadi.sumsqr(residuals)]), function_of(inputs, [residuals, jacobian])


@cache
def _step_functions() -> tuple[Function, Function]:
    inputs = variables, place, share = symbols(PIECE_SIZE, PLACE_SIZE, 1)
    piece = placed_piece(variables, place)
    point = piece.at(share)
    step = casadi.vertcat(*point[:3], point.heading, piece.duration / BELIEF_STEPS_PER_PIECE)
    return function_of(inputs, [step]), pull_back_of(inputs, [step], 1)


@cache
def _piece_function() -> Function:
    inputs = symbols(PIECE_SIZE, PLACE_SIZE)
    piece = placed_piece(*inputs)
    return function_of(inputs, [casadi.vertcat(piece.first, piece.last, piece.duration)])


@cache
def _row_function() -> Function:
    piece, share, drag_per_s = symbols(PIECE_SIZE, 1, 1)
    point = Piece(piece[:KNOT_SIZE], piece[KNOT_SIZE:-1], piece[-1]).at(share)
    state = casadi.vertcat(point.position, point.velocity, flatness.attitude(point.thrust(drag_per_s), point.heading))
    return function_of([piece, share, drag_per_s], [state, point.acceleration, point.controls(drag_per_s)])
