"""The compiled form of one layout: its cost, its samples, and IPOPT for the seed."""

from collections.abc import Callable
from functools import cache

import casadi
import numpy as np

from epinav.core.geometry import Array
from epinav.core.plan import MAX_TRAJECTORY_ROWS, Trajectory
from epinav.dynamics import flatness
from epinav.dynamics.kernel import Kernel, function_of, pull_back_of, symbols
from epinav.planning.curve import KNOT_SIZE, Curve, Layout, Piece
from epinav.planning.flight_cost import flight_residuals

BELIEF_STEPS_PER_PIECE = 4
ROWS_PER_PIECE = 32
_SEED_ITERATIONS = 4


class CurveSolver:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        curve = Curve(layout)
        shape = [curve.variables, curve.anchors]
        residuals, settings = flight_residuals(curve)
        jacobian = casadi.jacobian(residuals, curve.variables)
        cost = function_of([*shape, settings], [casadi.sumsqr(residuals)])
        linearised = function_of([*shape, settings], [residuals, jacobian.nz[:]])
        self._cost, self._linearised = Kernel(cost), Kernel(linearised)
        self._jacobian_entries = np.ravel_multi_index(jacobian.sparsity().get_triplet(), jacobian.shape)
        steps = _belief_steps(curve)
        self._steps = Kernel(function_of(shape, [steps]))
        self._steps_pull_back = Kernel(pull_back_of(shape, [steps], 1))
        pieces = [casadi.vertcat(piece.first, piece.last, piece.duration).T for piece in curve.pieces()]
        self._pieces = Kernel(function_of(shape, [casadi.vertcat(*pieces)]))
        self._rows = Rows(layout.pieces)
        self._ipopt = _ipopt(cost, linearised, jacobian.sparsity())

    def seed(self, guess: Array, free: Array, anchors: Array, settings: Array) -> Array:
        """The best curve for flight alone. Variables that are not `free` keep their guess."""
        reach = np.where(free, np.inf, 0)
        parameters = np.concatenate([anchors, settings])
        return np.array(self._ipopt(x0=guess, p=parameters, lbx=guess - reach, ubx=guess + reach)["x"]).ravel()

    def cost(self, variables: Array, anchors: Array, settings: Array) -> float:
        return float(self._cost(variables, anchors, settings)[0])

    def derivatives(self, variables: Array, anchors: Array, settings: Array) -> tuple[Array, Array]:
        """The flight cost's gradient and Gauss-Newton Hessian."""
        residuals, entries = self._linearised(variables, anchors, settings)
        jacobian = np.zeros((len(residuals), len(variables)))
        jacobian.ravel()[self._jacobian_entries] = entries
        return 2 * residuals @ jacobian, 2 * (jacobian.T @ jacobian)

    def belief_steps(self, variables: Array, anchors: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Rows of a knot's ten values and the time since the row before; and their pull-back."""
        return self._steps(variables, anchors)[0], lambda slope: self._steps_pull_back(variables, anchors, slope)[0]

    def trajectory(self, variables: Array, anchors: Array, drag_per_s: float, start_s: float) -> Trajectory:
        pieces = self._pieces(variables, anchors)[0].reshape(self.layout.pieces, -1)
        return self._rows.trajectory(pieces, drag_per_s, start_s)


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


def _belief_steps(curve: Curve) -> casadi.SX:
    rows = []
    for piece in curve.pieces():
        for step in range(BELIEF_STEPS_PER_PIECE if piece.leg < curve.layout.goals else 0):
            point = piece.at((step + 1) / BELIEF_STEPS_PER_PIECE)
            rows.append(casadi.vertcat(*point[:3], point.heading, piece.duration / BELIEF_STEPS_PER_PIECE).T)
    return casadi.vertcat(*rows)


@cache
def _row_function() -> casadi.Function:
    piece, share, drag_per_s = symbols(2 * KNOT_SIZE + 1, 1, 1)
    point = Piece(0, piece[:KNOT_SIZE], piece[KNOT_SIZE:-1], piece[-1]).at(share)
    state = casadi.vertcat(point.position, point.velocity, flatness.attitude(point.thrust(drag_per_s), point.heading))
    return function_of([piece, share, drag_per_s], [state, point.acceleration, point.controls(drag_per_s)])


def _ipopt(cost: casadi.Function, linearised: casadi.Function, sparsity: casadi.Sparsity) -> casadi.Function:
    """A graph around the compiled functions. Expanding it would take seconds to build, and run no faster."""
    variables, anchors, settings = (casadi.MX.sym(f"in{i}", cost.sparsity_in(i)) for i in range(3))
    given, scale = [variables, casadi.vertcat(anchors, settings)], casadi.MX.sym("scale")
    jacobian = casadi.MX(sparsity, linearised(variables, anchors, settings)[1])
    # Gauss-Newton: always positive definite, and a quarter of the work of the exact Hessian.
    hessian = casadi.triu(2 * scale * (jacobian.T @ jacobian))
    options = {
        "hess_lag": casadi.Function("hess_lag", [*given, scale, casadi.MX.sym("multipliers", 0)], [hessian]),
        "print_time": False,
        "show_eval_warnings": False,
        "calc_lam_p": False,
        "no_nlp_grad": True,
        "ipopt": {
            "max_iter": _SEED_ITERATIONS,
            "tol": 0.02,
            "print_level": 0,
            "sb": "yes",
            "nlp_scaling_method": "none",
        },
    }
    return casadi.nlpsol(
        "seed", "ipopt", {"x": variables, "p": given[1], "f": cost(variables, anchors, settings)}, options
    )
