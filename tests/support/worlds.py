"""Models with a known blind patch, and seeded worlds that are built around a way through."""

import dataclasses
import json

import numpy as np
import safetensors.numpy

from epinav.core.belief import Belief
from epinav.core.box import Box
from epinav.core.geometry import rotation_from_yaw
from epinav.core.plan import Goal, PlanRequest, Sensing
from epinav.core.vehicle import Vehicle
from epinav.models.bundle import BUNDLED, MANIFEST_FILE, write_bundle
from epinav.models.folder import FIELD_FILE, Model
from epinav.models.manifest import Manifest

VEHICLES = {
    "racer": Vehicle(),
    "slow": Vehicle(max_speed_mps=0.8, max_tilt_rad=0.25, max_body_rate_radps=(1.0, 1.0, 0.5)),
    "weak": Vehicle(mass_kg=2.0, max_thrust_n=22.0, max_speed_mps=5.0, radius_m=0.35),
    "survey": Vehicle(mass_kg=6.0, max_thrust_n=100.0, max_speed_mps=15.0, radius_m=0.6, drag_per_s=0.1),
}
ALTIMETER = Sensing(height_hz=20.0)
_WIDTH, _EDGE_SHARPNESS = 40, 12.0


def patch_model(folder, ranges, blind, good_sd=0.05, blind_sd=8.0):
    """`ranges` and `blind` map axes to (low, high). Angles have a fifth of the sd. No network comes with it.

    The first layer finds the patch's edges, and the second whether a pose is within them all.
    """
    axes, size = list(ranges), len(ranges)
    lower, upper = np.array(list(ranges.values()), float).T
    centre, half = (upper + lower) / 2, (upper - lower) / 2
    shapes = {"0": (_WIDTH, size), "2": (_WIDTH, _WIDTH), "4": (size * (size + 1) // 2, _WIDTH)}
    weights = {f"{layer}.weight": np.zeros(shape) for layer, shape in shapes.items()}
    weights |= {f"{layer}.bias": np.zeros(shape[0]) for layer, shape in shapes.items()}
    edges = [(axes.index(axis), side, span[side < 0]) for axis, span in blind.items() for side in (1, -1)]
    for unit, (axis, side, edge) in enumerate(edges):
        weights["0.weight"][unit, axis] = side * _EDGE_SHARPNESS
        weights["0.bias"][unit] = -side * _EDGE_SHARPNESS * (edge - centre[axis]) / half[axis]
    weights["2.weight"][0, : len(edges)], weights["2.bias"][0] = 3.0, 3.0 * (1 - len(edges))
    scales = np.where(np.isin(axes, list("xyz")), 1.0, 0.2) / half
    weights["4.weight"][:size, 0] = np.log(blind_sd / good_sd) / 2 * bool(blind)
    weights["4.bias"][:size] = np.log(good_sd * scales) + weights["4.weight"][:size, 0]
    manifest = json.loads((BUNDLED / "full" / MANIFEST_FILE).read_text()) | {
        "pose_axes": axes,
        "trusted_lower": lower.tolist(),
        "trusted_upper": upper.tolist(),
        "camera": {"uptilt_rad": 0.0},
        "landmark_size_m": None,
        "drift": {"share": [0.5] * size, "length": [0.05] * size},
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_bundle(folder, Manifest.model_validate(manifest), {FIELD_FILE: safetensors.numpy.save(weights)})
    return Model(folder)


def wall(x_m, half_width_m, height_m, door_y_m, door_z_m):
    """Across the x axis, with a hole between the given ys and zs."""
    spans = [
        ((-half_width_m, door_y_m[0]), (0, height_m)),
        ((door_y_m[1], half_width_m), (0, height_m)),
        (door_y_m, (0, door_z_m[0])),
        (door_y_m, (door_z_m[1], height_m)),
    ]
    return [Box((x_m - 0.05, y[0], z[0]), (x_m + 0.05, y[1], z[1])) for y, z in spans if z[1] > z[0]]


def _hop(rng, radius_m):
    """From 0.3 to 3 m in any direction, and often straight up or down."""
    step = rng.normal(size=3) if rng.random() < 0.7 else (0, 0, rng.normal())
    start_m = np.array([0.0, 0.0, 5.0])
    return start_m, start_m + step / np.linalg.norm(step) * rng.uniform(0.3, 3), Box((-5, -5, 0), (5, 5, 10)), []


def _clutter(rng, radius_m, length_m=None, count=25):
    """Turned boxes, most near the straight way, and none on a crooked line that has 0.2 m to spare."""
    length_m = length_m or rng.uniform(10, 40)
    bounds = Box((-3, -length_m / 3, 0), (length_m + 3, length_m / 3, 6))
    line_m = rng.uniform((0, -length_m / 5, 1.5), (0, length_m / 5, 4.5), (5, 3))
    line_m[:, 0], boxes = np.linspace(0, length_m, 5), []
    while len(boxes) < count:
        size_m = rng.uniform(0.02, 0.2, 3) * (length_m, length_m, 0) + (0, 0, rng.uniform(1, 12))
        centre_m = line_m[0] + rng.random() * (line_m[-1] - line_m[0]) + rng.normal(0, (0, length_m / 8, 1.5))
        box = Box.around(centre_m, size_m, rng.uniform(0, np.pi))
        if box.swept_distance_m(line_m[:-1], line_m[1:]).min() > radius_m + 0.2:
            boxes.append(box)
    return line_m[0], line_m[-1], bounds, boxes


def _far(rng, radius_m):
    return _clutter(rng, radius_m, rng.uniform(100, 400))


def _doors(rng, radius_m):
    """One to three walls across a room, each with one door or window that has 0.1 to 0.8 m to spare all round."""
    count, room_m, half_width_m, boxes = rng.integers(1, 4), rng.uniform(3, 12), rng.uniform(4, 20), []
    for number in range(1, count + 1):
        half_m = radius_m + rng.uniform(0.1, 0.8)
        y_m, z_m = rng.uniform(-1, 1) * (half_width_m - half_m), rng.uniform(half_m, 5 - half_m)
        heights_m = (z_m - half_m if rng.random() < 0.5 else 0, z_m + half_m)
        boxes += wall(number * room_m, half_width_m, 5, (y_m - half_m, y_m + half_m), heights_m)
    start_m, goal_m = rng.uniform((0, -3, 1), (0, 3, 4), (2, 3))
    goal_m[0] = (count + 1) * room_m
    return start_m, goal_m, Box((-2, -half_width_m, 0), (goal_m[0] + 2, half_width_m, 5)), boxes


def _trap(rng, radius_m):
    """The start is deep in a U that reaches the ceiling, and the goal is just beyond its closed end."""
    depth_m, half_m = rng.uniform(3, 20), rng.uniform(1.2, 6)
    boxes = [Box((1.5, -half_m, 0), (1.7, half_m, 4))]
    boxes += [Box((-depth_m, y_m - 0.1, 0), (1.7, y_m + 0.1, 4)) for y_m in (-half_m, half_m)]
    bounds = Box((-depth_m - 4, -half_m - 4, 0), (8, half_m + 4, 4))
    return np.array([0.0, 0.0, 2.0]), rng.uniform((3, -1, 1), (6, 1, 3)), bounds, boxes


def _storeys(rng, radius_m):
    """The goal is right above the start, and the only hole in the floor between them is off to one side."""
    (x_m, y_m), half_m = rng.uniform(2.5, 8, 2) * rng.choice([-1, 1], 2), radius_m + rng.uniform(0.15, 0.8)
    spans = [
        ((-10, x_m - half_m), (-10, 10)),
        ((x_m + half_m, 10), (-10, 10)),
        ((x_m - half_m, x_m + half_m), (-10, y_m - half_m)),
        ((x_m - half_m, x_m + half_m), (y_m + half_m, 10)),
    ]
    boxes = [Box((x[0], y[0], 3.0), (x[1], y[1], 3.3)) for x, y in spans]
    return np.array([0.0, 0.0, 1.5]), np.array([0.0, 0.0, 5.0]), Box((-10, -10, 0), (10, 10, 6.5)), boxes


KINDS = {"hop": _hop, "clutter": _clutter, "doors": _doors, "trap": _trap, "storeys": _storeys, "far": _far}


def random_world(kind, seed):
    """A request that can be met, turned by any angle, for any of `VEHICLES` facing any way."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    vehicle = list(VEHICLES.values())[seed % len(VEHICLES)]
    start_m, goal_m, bounds, boxes = KINDS[kind](rng, vehicle.radius_m)
    turn_rad, start_rad, goal_rad = rng.uniform(-np.pi, np.pi, 3)
    R, middle_m = rotation_from_yaw(turn_rad), (start_m + goal_m) / 2 * (1, 1, 0)

    def turned(box):
        return Box.around(R @ (box.centre_m - middle_m), 2 * box.half_size_m, box.yaw_rad + turn_rad)

    return PlanRequest(
        Belief.at_rest(R @ (start_m - middle_m), start_rad),
        (Goal(R @ (goal_m - middle_m), goal_rad, stop=True),),
        vehicle=vehicle,
        sensing=ALTIMETER,
        bounds=turned(bounds),
        keep_out=tuple(map(turned, boxes)),
    )


def in_flight(request, trajectory, share):
    """The same request from part of the way along a plan, as a robot that plans again would make it."""
    stamp_s = share * trajectory.stamps_s[-1]
    state = trajectory.sample(np.array([stamp_s])).states[0]
    belief = Belief(stamp_s, state[:3], state[3:6], state[6:], request.belief.covariance)
    return dataclasses.replace(request, belief=belief, previous=trajectory)
