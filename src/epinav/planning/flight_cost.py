"""The cost of flying a curve, in seconds, as a sum of squares.

Limits and clearances are steep penalties that begin inside the true limits. The reserve is the
tracker's, and a start that already breaks a limit still has a best way back. `verify` has the last word.
"""

from typing import NamedTuple

import casadi

from epinav.core.geometry import GRAVITY_MPS2
from epinav.core.track import GATE_BAR_M
from epinav.core.vehicle import Vehicle
from epinav.dynamics.kernel import Symbol
from epinav.planning.curve import KNOT_SIZE, Point, placed_piece

SAMPLES_PER_PIECE = 6
BRAKING_TIME_WEIGHT = 0.15
_JERK_WEIGHT, _ACCELERATION_WEIGHT = 4e-4, 6e-4
_LOOK_WEIGHT, _TURN_WEIGHT = 0.4, 0.03
_LOOK_PAST_GOAL_M = 2.0
THRUST_SHARE, RATE_SHARE, SPEED_SHARE, TILT_SHARE = 0.6, 0.6, 0.94, 0.88
"""How much of each limit a plan may use freely. For thrust, of what is left after hovering."""
LEAST_LIFT_MPS2 = 4.5
LEAST_CROSSING_MPS = 0.5


class Limits(NamedTuple):
    drag_per_s: Symbol
    max_thrust_mps2: Symbol
    max_roll_rate_radps: Symbol
    max_pitch_rate_radps: Symbol
    max_yaw_rate_radps: Symbol
    max_speed_mps: Symbol
    max_tilt_rad: Symbol
    lowest_m: Symbol

    @classmethod
    def of(cls, vehicle: Vehicle, lowest_m: float = -1e8) -> "Limits":
        thrust_mps2, rates_radps = vehicle.max_thrust_n / vehicle.mass_kg, vehicle.max_body_rate_radps
        return cls(vehicle.drag_per_s, thrust_mps2, *rates_radps, vehicle.max_speed_mps, vehicle.max_tilt_rad, lowest_m)


class Window(NamedTuple):
    """Half the opening, and the gap to keep from its sides and its top and bottom. All zero for no window."""

    half_width_m: Symbol
    half_height_m: Symbol
    side_gap_m: Symbol
    top_gap_m: Symbol


def sample_residuals(
    variables: Symbol, place: Symbol, share: Symbol, braking: Symbol, limits: Limits, window: Window, spheres: Symbol
) -> Symbol:
    """Of the sample `share` of the way through a piece. `spheres` to keep out of are rows of a centre and a radius."""
    piece = placed_piece(variables, place)
    point, previous = piece.at(share), piece.at(share - 1 / (SAMPLES_PER_PIECE - 1)).position
    weight = casadi.sqrt(piece.duration / SAMPLES_PER_PIECE * (1 + braking * (BRAKING_TIME_WEIGHT - 1)))
    effort = [1, *effort_residuals(point), (1 - braking) * _LOOK_WEIGHT**0.5 * _look_error(point, place[4:8])]
    of_state = state_residuals(point, limits) + [
        excess(sphere[3] - _distance(sphere[:3].T, previous, point.position), 0.15)
        for sphere in casadi.vertsplit(spheres)
    ]
    # A piece is sampled at both ends, because jerk, and so the body rates, peak there. A knot's state counts once.
    return casadi.vertcat(
        *(weight * term for term in effort),
        *rate_residuals(point, limits),
        *((share > 0) * term for term in of_state),
        *_window_residuals(variables[KNOT_SIZE:-1], window),
    )


def gap_to_edge(half_opening_m: Symbol, offset_m: Symbol, forward_mps: Symbol, sideways_mps: Symbol) -> Symbol:
    """How near a straight crossing comes to the edge that `offset_m` points to. Takes numbers too."""
    speed = (forward_mps**2 + sideways_mps**2 + 1e-6) ** 0.5
    slant = (sideways_mps**2 / speed**2 + 1e-3) ** 0.5
    return (half_opening_m - offset_m) * forward_mps / speed - GATE_BAR_M / 2 * slant


def effort_residuals(point: Point) -> list[Symbol]:
    """Their squares are a cost for each second."""
    weights = (_JERK_WEIGHT, _ACCELERATION_WEIGHT, _TURN_WEIGHT)
    terms = (point.jerk, point.acceleration, point.heading_rate)
    return [weight**0.5 * term for weight, term in zip(weights, terms, strict=True)]


def _look_error(point: Point, goal: Symbol) -> Symbol:
    aim = goal[:2] + _LOOK_PAST_GOAL_M * casadi.vertcat(casadi.cos(goal[3]), casadi.sin(goal[3])) - point.position[:2]
    facing = casadi.vertcat(casadi.cos(point.heading), casadi.sin(point.heading))
    return facing - aim / casadi.sqrt(casadi.sumsqr(aim) + 1e-2)


def rate_residuals(point: Point, limits: Limits) -> list[Symbol]:
    most = casadi.vertcat(limits.max_roll_rate_radps, limits.max_pitch_rate_radps, limits.max_yaw_rate_radps)
    return [excess(casadi.fabs(point.controls(limits.drag_per_s)[1:]) / most - RATE_SHARE, 0.25)]


def state_residuals(point: Point, limits: Limits) -> list[Symbol]:
    thrust, spare_mps2 = point.thrust(limits.drag_per_s), limits.max_thrust_mps2 - GRAVITY_MPS2
    sideways = casadi.sqrt(casadi.sumsqr(thrust[:2]) + 1e-2)
    return [
        excess((casadi.norm_2(thrust) - GRAVITY_MPS2) / spare_mps2 - THRUST_SHARE, 0.2),
        excess(casadi.atan2(sideways, thrust[2]) / limits.max_tilt_rad - TILT_SHARE, 0.12),
        excess(LEAST_LIFT_MPS2 - thrust[2], 2.0),
        excess(casadi.sqrt(casadi.sumsqr(point.velocity) + 1e-4) / limits.max_speed_mps - SPEED_SHARE, 0.08),
        excess(limits.lowest_m - point.position[2], 0.15),
    ]


def _window_residuals(knot: Symbol, window: Window) -> list[Symbol]:
    forward = knot[3]
    residuals = [excess(LEAST_CROSSING_MPS - forward, 0.3)]
    for half, gap, axis in (
        (window.half_width_m, window.side_gap_m, 1),
        (window.half_height_m, window.top_gap_m, 2),
    ):
        residuals += [
            excess(gap - gap_to_edge(half, side * knot[axis], forward, knot[3 + axis]), 0.05) for side in (1, -1)
        ]
        residuals.append(0.4 * knot[axis])  # slack that costs little is better kept
    return [casadi.sign(window.half_width_m) * residual for residual in residuals]


def _distance(centre: Symbol, start: Symbol, end: Symbol) -> Symbol:
    step = end - start
    share = casadi.fmin(casadi.fmax(casadi.dot(centre - start, step) / (casadi.sumsqr(step) + 1e-9), 0), 1)
    return casadi.sqrt(casadi.sumsqr(start + share * step - centre) + 1e-6)


def excess(amount: Symbol, costing_a_second: float) -> Symbol:
    """A rounded hinge. A sharp one would make Newton steps stall where it switches on."""
    scaled = amount / costing_a_second
    return (scaled + casadi.sqrt(scaled**2 + 0.01)) / 2
