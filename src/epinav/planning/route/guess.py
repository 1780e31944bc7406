"""A first curve along a polyline: straight runs and rounded corners, clear of everything and about flyable."""

import math
from dataclasses import dataclass

import numpy as np

from epinav.core.geometry import GRAVITY_MPS2, Array, wrap_angle
from epinav.core.plan import Goal
from epinav.core.vehicle import Vehicle
from epinav.planning.curve import KNOT_SIZE
from epinav.planning.flight_cost import LEAST_LIFT_MPS2, RATE_SHARE, SPEED_SHARE, THRUST_SHARE, TILT_SHARE
from epinav.planning.route.obstacles import Obstacles

_PIECE_S, _CRUISING_PIECES = 1.2, 14
"""Steady flight is cut into pieces of about this duration, but a long route into about this many."""
_SHORTEST_S = 0.25


@dataclass(frozen=True, eq=False)
class Chain:
    """Quintic pieces between knots.

    Attributes:
        knots: A row each: position, velocity, acceleration, heading, and the log duration of the piece that ends there.
        legs: The goal that each piece leads to. Braking after the last goal is one more leg.
    """

    knots: Array
    legs: Array

    @property
    def durations_s(self) -> Array:
        return np.asarray(np.exp(self.knots[1:, KNOT_SIZE]))

    @property
    def pieces(self) -> Array:
        """A row each: its two knots and its duration."""
        return np.column_stack([self.knots[:-1, :KNOT_SIZE], self.knots[1:, :KNOT_SIZE], self.durations_s])

    def arrivals(self, goals: int) -> Array:
        """The index of the knot at each goal."""
        return np.searchsorted(self.legs, np.arange(goals), side="right")


class Pace:
    """What a vehicle can do in comfort, along any direction."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        up_mps2 = THRUST_SHARE * (vehicle.max_thrust_n / vehicle.mass_kg - GRAVITY_MPS2)
        tilted_mps2 = GRAVITY_MPS2 * math.tan(min(TILT_SHARE * vehicle.max_tilt_rad, 1.2))
        self._level_mps2 = min(tilted_mps2, math.sqrt((GRAVITY_MPS2 + up_mps2) ** 2 - GRAVITY_MPS2**2))
        self._upright_mps2 = min(up_mps2, GRAVITY_MPS2 - LEAST_LIFT_MPS2)
        self.jerk_mps3 = RATE_SHARE * min(vehicle.max_body_rate_radps[:2]) * GRAVITY_MPS2

    def acceleration_mps2(self, direction: Array) -> float:
        x, y, z = direction.tolist()
        share = math.hypot(x, y) / self._level_mps2 + abs(z) / self._upright_mps2
        return 1 / share if share else self._upright_mps2

    def speed_mps(self, direction: Array) -> float:
        against_drag_mps = 0.8 * self.acceleration_mps2(direction) / max(self._vehicle.drag_per_s, 1e-9)
        return min(SPEED_SHARE * self._vehicle.max_speed_mps, against_drag_mps)

    def cruise_s(self, points_m: Array) -> float:
        """The time along a polyline, if speed could change at once."""
        steps_m = np.diff(points_m, axis=0)
        lengths_m = np.linalg.norm(steps_m, axis=1) + 1e-9
        return float(sum(lengths_m / [self.speed_mps(way) for way in steps_m / lengths_m[:, None]]))

    def change_s(self, change_mps: float, direction: Array) -> float:
        """How long one piece takes over a change of velocity: its peaks are 1.5 dv / T and 6 dv / T^2."""
        return max(1.5 * change_mps / self.acceleration_mps2(direction), math.sqrt(6 * change_mps / self.jerk_mps3))

    def braking_m(self, velocity_mps: Array) -> Array:
        """The step that it takes to stop."""
        speed_mps = float(np.linalg.norm(velocity_mps))
        return velocity_mps * self.change_s(speed_mps, velocity_mps / max(speed_mps, 1e-9)) / 2


def chain_along(legs_m: list[Array], start: Array, goals: tuple[Goal, ...], pace: Pace, obstacles: Obstacles) -> Chain:
    """`legs_m` holds a polyline for each goal, and one more to brake along unless the last goal is a stop."""
    legs_m = [_without_repeats(leg_m) for leg_m in legs_m]
    points_m = np.vstack([legs_m[0][:1], *(leg_m[1:] for leg_m in legs_m)])
    legs = np.arange(len(legs_m)).repeat([len(leg_m) - 1 for leg_m in legs_m])
    lengths_m = np.linalg.norm(np.diff(points_m, axis=0), axis=1)
    directions = np.diff(points_m, axis=0) / np.maximum(lengths_m, 1e-9)[:, None]
    blends_m, speeds_mps = _corners(points_m, directions, lengths_m, legs, goals, pace, obstacles)
    runs_m = lengths_m - blends_m[:-1] - blends_m[1:]
    _settle_speeds(speeds_mps, float(np.linalg.norm(start[3:6])), runs_m, directions, pace)
    piece_s = max(_PIECE_S, pace.cruise_s(points_m) / _CRUISING_PIECES)
    rows = [(*start[:6], 1.0)]
    piece_legs: list[int] = []
    for index, way in enumerate(directions):
        entry_m = points_m[index] + blends_m[index] * way
        if blends_m[index]:
            rows.append((*entry_m, *(speeds_mps[index] * way), 2 * blends_m[index] / speeds_mps[index]))
        run = _run(runs_m[index], speeds_mps[index], speeds_mps[index + 1], way, pace, piece_s)
        rows += [(*(entry_m + along_m * way), *(speed_mps * way), time_s) for along_m, speed_mps, time_s in run]
        piece_legs += [legs[index]] * (len(rows) - 1 - len(piece_legs))
    knots, table = np.zeros((len(rows), KNOT_SIZE + 1)), np.array(rows)
    knots[:, :6], knots[:, KNOT_SIZE], knots[0, :KNOT_SIZE] = table[:, :6], np.log(table[:, 6]), start
    chain = Chain(knots, np.array(piece_legs))
    _turn_evenly(chain, goals)
    return chain


def faces_its_yaw(goal: Goal) -> bool:
    return goal.stop or goal.opening_m is not None


def _without_repeats(leg_m: Array) -> Array:
    kept = [0, *(1 + np.flatnonzero(np.linalg.norm(np.diff(leg_m, axis=0), axis=1) > 1e-3))]
    return np.vstack([leg_m[kept[: max(len(kept) - 1, 1)]], leg_m[-1]])


def _corners(
    points_m: Array,
    directions: Array,
    lengths_m: Array,
    legs: Array,
    goals: tuple[Goal, ...],
    pace: Pace,
    obstacles: Obstacles,
) -> tuple[Array, Array]:
    """For each point, how far before it the turn begins, and the most speed that the turn allows.

    A turn that begins L before a bend of |d| in the unit direction cuts it by 3 L |d| / 16.
    """
    blends_m, speeds_mps = np.zeros(len(points_m)), np.zeros(len(points_m))
    room_m = np.maximum((obstacles.gaps_m(points_m) - obstacles.least_m / 2).min(1, initial=np.inf), 0.02)
    for index in range(1, len(points_m) - 1):
        before, after = directions[index - 1 : index + 1]
        bend = max(float(np.linalg.norm(after - before)), 1e-6)
        top_mps = min(pace.speed_mps(before), pace.speed_mps(after))
        if legs[index] != legs[index - 1]:  # a goal is met exactly, so it has no blend
            speeds_mps[index] = 0.0 if goals[legs[index - 1]].stop else top_mps * max(1 - 4 * bend, 0.03)
            continue
        enough_m = max(top_mps * pace.change_s(top_mps * bend, (after - before) / bend), top_mps * _SHORTEST_S) / 2
        blend_m = min(0.4 * lengths_m[index - 1 : index + 1].min(), 2.5 * room_m[index] / bend, enough_m)
        by_acceleration_mps = math.sqrt(pace.acceleration_mps2((after - before) / bend) * blend_m / (0.75 * bend))
        by_jerk_mps = (pace.jerk_mps3 * blend_m**2 / (1.5 * bend)) ** (1 / 3)
        blends_m[index], speeds_mps[index] = blend_m, min(top_mps, by_acceleration_mps, by_jerk_mps)
    return blends_m, speeds_mps


def _settle_speeds(speeds_mps: Array, start_mps: float, runs_m: Array, directions: Array, pace: Pace) -> None:
    """Lower each to what can be reached from the one before, and shed before the one after."""
    speeds_mps[0] = start_mps
    for index in range(len(runs_m)):
        reached_mps = _fastest_mps(speeds_mps[index], runs_m[index], directions[index], pace)
        speeds_mps[index + 1] = min(speeds_mps[index + 1], reached_mps)
    for index in range(len(runs_m) - 1, 0, -1):
        shed_mps = _fastest_mps(speeds_mps[index + 1], runs_m[index], directions[index], pace)
        speeds_mps[index] = min(speeds_mps[index], shed_mps)


def _fastest_mps(from_mps: float, run_m: float, way: Array, pace: Pace) -> float:
    by_acceleration_mps = math.sqrt(from_mps**2 + run_m * pace.acceleration_mps2(way) / 0.75)
    gain_mps = (pace.jerk_mps3 * run_m**2 / 1.5) ** (1 / 3)  # from rest; at speed the same run is over sooner
    return min(by_acceleration_mps, from_mps + gain_mps / (1 + 2 * from_mps / max(gain_mps, 1e-9)) ** 2 * 2**0.5)


def _run(
    run_m: float, first_mps: float, last_mps: float, way: Array, pace: Pace, piece_s: float
) -> list[tuple[float, float, float]]:
    """The distance, the speed and the duration at the end of each piece of a straight run."""
    least_mps = max(first_mps, last_mps)
    for peak_mps in np.geomspace(max(pace.speed_mps(way), least_mps), max(least_mps, 1e-3), 10).tolist():
        times_s = [pace.change_s(abs(peak_mps - end_mps), way) for end_mps in (first_mps, last_mps)]
        rise_m, fall_m = (first_mps + peak_mps) / 2 * times_s[0], (last_mps + peak_mps) / 2 * times_s[1]
        if rise_m + fall_m <= run_m:
            break
    else:
        whole_s = 2 * run_m / (first_mps + last_mps) if least_mps > 1e-3 else 2 * _SHORTEST_S
        return [(run_m, last_mps, max(whole_s, 0.05))]
    cruise_s = (run_m - rise_m - fall_m) / peak_mps
    count = math.ceil(cruise_s / piece_s)
    ends = [(rise_m, peak_mps, times_s[0])]
    ends += [(rise_m + peak_mps * cruise_s * (n + 1) / count, peak_mps, cruise_s / count) for n in range(count)]
    ends.append((run_m, last_mps, times_s[1]))
    return _without_short_pieces(ends)


def _without_short_pieces(ends: list[tuple[float, float, float]]) -> list[tuple[float, float, float]]:
    """Each is joined to its neighbour. The jerk of a short piece is too stiff to optimise."""
    kept = [ends[0]]
    for along_m, speed_mps, time_s in ends[1:]:
        if min(time_s, kept[-1][2]) < _SHORTEST_S:
            time_s += kept.pop()[2]
        kept.append((along_m, speed_mps, time_s))
    return kept


def _turn_evenly(chain: Chain, goals: tuple[Goal, ...]) -> None:
    """From the start's heading to each yaw that must be faced, the short way round."""
    times_s, fixed, headings_rad = np.append(0, np.cumsum(chain.durations_s)), [0], [chain.knots[0, 9]]
    for goal, knot in zip(goals, chain.arrivals(len(goals)), strict=True):
        if faces_its_yaw(goal):
            fixed.append(knot)
            headings_rad.append(headings_rad[-1] + wrap_angle(goal.yaw_rad - headings_rad[-1]))
    chain.knots[:, 9] = np.interp(times_s, times_s[fixed], headings_rad)
