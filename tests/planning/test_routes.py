import dataclasses

import numpy as np
import pytest

from epinav.core.belief import Belief
from epinav.core.box import MAX_BOXES, Box
from epinav.core.errors import InputError
from epinav.core.geometry import heading_of, rotation_from_quaternion, wrap_angle
from epinav.core.plan import Goal, Method, PlanRequest, PlanStatus, Sensing, Trajectory
from epinav.core.track import Landmark
from epinav.core.vehicle import Vehicle
from epinav.planning.belief_cost import BeliefCost, Pricing
from epinav.planning.planner import Planner
from epinav.planning.problem import Problem
from epinav.planning.route.cost import RouteCost
from epinav.planning.route.guess import Chain, Pace, chain_along
from epinav.planning.route.obstacles import Obstacles
from epinav.planning.step_model import StepKernels, step_functions
from epinav.planning.verify import find_fault
from support.scenes import GATE, approach, numeric_gradient
from support.worlds import ALTIMETER, KINDS, VEHICLES, in_flight, patch_model, random_world, wall

MAP, PATCH = {"x": (-25, 25), "y": (-25, 25)}, {"x": (-10, 10), "y": (-10, 10)}
ROOM, PILLAR = Box((-12, -8, 0), (12, 8, 4)), Box((-1, -1, 0), (1, 1, 4))
between = PlanRequest.between


@pytest.fixture(scope="module")
def sighted(tmp_path_factory):
    return Planner(patch_model(tmp_path_factory.mktemp("sighted"), {"x": (-250, 250), "y": (-250, 250)}, {}))


@pytest.fixture(scope="module")
def patched(tmp_path_factory):
    return Planner(patch_model(tmp_path_factory.mktemp("patched"), MAP, PATCH))


def across(**fields):
    return between((-8, 0, 2), (8, 0, 2), **{"sensing": ALTIMETER, **fields})


def flown_m(plan):
    stamps_s = plan.trajectory.stamps_s
    return plan.trajectory.sample(np.linspace(stamps_s[0], stamps_s[-1], 4000)).positions_m


def blind_share(plan, centre_m=(0, 0)):
    return (np.abs(flown_m(plan)[:, :2] - centre_m).max(1) < 9).mean()


def assert_flies(plan, request):
    """By dense sampling, which shares nothing with the planner's own checks."""
    assert plan.status in (PlanStatus.OK, PlanStatus.TIGHT), plan.detail
    path, vehicle, points_m = plan.trajectory, request.vehicle, flown_m(plan)
    assert all(box.distance_m(points_m).min() > vehicle.radius_m for box in request.keep_out)
    assert request.bounds is None or request.bounds.distance_m(points_m).max() < -vehicle.radius_m
    assert np.allclose(path.states[0, :6], np.append(request.belief.position_m, request.belief.velocity_mps))
    assert np.allclose(path.sample(plan.goal_stamps_s).positions_m, [goal.position_m for goal in request.goals])
    assert np.allclose(path.states[-1, 3:6], 0)
    assert np.all(np.abs(path.controls) <= (vehicle.max_thrust_n / vehicle.mass_kg, *vehicle.max_body_rate_radps))
    assert np.linalg.norm(path.states[:, 3:6], axis=1).max() <= vehicle.max_speed_mps
    thrust = path.controls[:, :1] * rotation_from_quaternion(path.states[:, 6:])[:, :, 2]
    assert np.allclose(thrust - (0, 0, 9.81) - vehicle.drag_per_s * path.states[:, 3:6], path.accelerations_mps2)
    mean_mps = np.diff(path.positions_m, axis=0) / np.diff(path.stamps_s)[:, None]
    assert np.allclose(mean_mps, (path.states[1:, 3:6] + path.states[:-1, 3:6]) / 2, atol=0.02)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", KINDS)
def test_a_random_world_is_crossed_from_rest_and_again_in_flight(sighted, kind, seed):
    request = random_world(kind, seed)
    plan = sighted.plan(request)
    assert_flies(plan, request)
    assert abs(wrap_angle(heading_of(plan.trajectory.states[-1, 6:]) - request.goals[0].yaw_rad)) < 1e-6
    again = in_flight(request, plan.trajectory, 0.15 + 0.1 * seed)
    later = sighted.plan(again)
    assert_flies(later, again)
    assert later.goal_stamps_s[0] < 1.1 * plan.goal_stamps_s[0]


@pytest.mark.parametrize("seed", range(5))
def test_both_exact_distances_agree_with_sampling(seed):
    rng = np.random.default_rng(seed)
    box = Box.around(rng.normal(size=3), rng.uniform(0, 3, 3), rng.uniform(-4, 4) * (seed > 0))
    starts_m, ends_m = rng.normal(0, 2.5, (2, 200, 3))
    ends_m[:20, 1:], ends_m[20:30] = starts_m[:20, 1:], starts_m[20:30]  # along an axis, and of no length
    sampled_m = box.distance_m(np.linspace(starts_m, ends_m, 2001)).min(0).clip(0)
    assert 0 < (sampled_m == 0).sum() < 190
    assert np.allclose(box.swept_distance_m(starts_m, ends_m), sampled_m, atol=3e-3)
    planners_m = Obstacles(across(keep_out=(box,)), np.zeros(3)).gaps_m(starts_m, ends_m)[:, 0]
    assert np.allclose(planners_m, box.swept_distance_m(starts_m, ends_m), atol=1e-9)


@pytest.mark.parametrize(
    ("ends_m", "touched"),
    [
        ([(-8, 1.21, 2), (8, 1.21, 2)], None),
        ([(-8, 1.19, 2), (8, 1.19, 2)], "keep_out[0]"),
        ([(-8, 0, 2), (8, 0, 2)], "keep_out[0]"),
        ([(-8, 0, 2), (-8, 7.9, 2)], "bounds"),
        ([(-1.1, 0, 2), (-3, 0, 2)], None),
        ([(-1.1, 0, 2), (-1.05, 0, 2)], "keep_out[0]"),
        ([(-1.1, 0, 2), (-3, 0, 2), (-4, 0, 2), (-1.1, 0, 2)], "keep_out[0]"),
    ],
)
def test_the_check_sees_between_rows_and_lets_a_close_start_leave(ends_m, touched):
    count = len(ends_m)
    states = np.column_stack([ends_m, np.tile([0, 0, 0, 1.0, 0, 0, 0], (count, 1))])
    path = Trajectory(np.arange(count), states, np.zeros((count, 3)), np.zeros((count, 4)))
    fault = find_fault(path, across(bounds=ROOM, keep_out=(PILLAR,)))
    assert (fault and fault.reason) == (touched and f"the path would touch {touched}")


def test_a_routes_gradients_match_finite_differences(patched):
    request = between((-14, 0, 2), (-6, 3, 2), keep_out=(Box.around((-10, 0.6, 2), (1, 1, 1), 0.4),))
    problem, model = Problem(request), patched.model
    obstacles, way = Obstacles(request, problem.origin_m), [np.array([[0, 0, 0], [3.5, 2, 0.3], [8, 3, 0]])]
    chain = chain_along(way, problem.anchors[:10], request.goals, Pace(request.vehicle), obstacles)
    cost = RouteCost(request, obstacles, chain)
    cost.wanted_m = cost.wanted_m + 2
    steps = cost.evaluate(chain)[1]
    pricing = Pricing(cost.step_legs, 2.0, np.ones(len(steps)), 3.0, np.diag([1.0, 1, 0]))
    seeing = dataclasses.replace(request, landmarks=(Landmark(np.zeros(3), 0.0),))
    belief = BeliefCost(model, StepKernels(step_functions(model), len(steps)), seeing, problem.origin_m, steps, pricing)

    def both_s(knots):
        flight_s, steps = cost.evaluate(Chain(knots, chain.legs))
        return np.array([flight_s, belief.forecast(steps).cost])

    flight_slopes, _, pull_back = cost.linearise(chain)
    by_piece = flight_slopes, pull_back(belief.forecast(steps).gradient())
    for slopes, numeric in zip(by_piece, numeric_gradient(both_s, chain.knots), strict=True):
        by_knot = np.zeros_like(chain.knots)
        by_knot[:-1, :10] += slopes[:, :10]
        by_knot[1:] += slopes[:, 10:]
        assert np.abs(numeric).max() > 0.1
        assert np.allclose(by_knot, numeric, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("vehicle", VEHICLES.values(), ids=VEHICLES)
def test_a_blind_patch_is_flown_around_unless_time_is_all_that_counts(patched, vehicle):
    request = between((-20, 1, 5), (20, -2, 5), vehicle=vehicle)
    belief, direct = (patched.plan(dataclasses.replace(request, method=method)) for method in Method)
    assert_flies(belief, request)
    assert (blind_share(belief), blind_share(direct) > 0.25) == (0, True)
    assert belief.goal_stamps_s[0] < 1.4 * direct.goal_stamps_s[0]
    assert blind_share(patched.plan(dataclasses.replace(request, caution_s=0.02))) > 0.25


def test_with_fixes_a_blind_patch_is_not_worth_a_detour(patched):
    assert blind_share(patched.plan(between((-20, 1, 5), (20, -2, 5), sensing=Sensing(fix_hz=10)))) > 0.25


def test_the_detour_takes_the_side_that_is_open(patched):
    request = between((-20, -1, 5), (20, -1, 5), keep_out=(Box((-2, -40, -50), (2, -8, 50)),))
    plan = patched.plan(request)
    assert_flies(plan, request)
    assert flown_m(plan)[:, 1].max() > 10


def test_a_scene_far_from_the_origin_and_turned_plans_the_same(patched):
    scene = Landmark(np.array([5e5, 9e6, 300.0]), np.pi / 2)
    start_m, goal_m = scene.position_m + np.array([(-20, 1, 5), (20, -2, 5)]) @ scene.R_world_landmark.T
    far = patched.plan(between(start_m, goal_m, scene.yaw_rad, landmarks=(scene,)))
    near = patched.plan(between((-20, 1, 5), (20, -2, 5)))
    assert blind_share(far, scene.position_m[:2]) == 0
    assert far.goal_stamps_s[0] == pytest.approx(near.goal_stamps_s[0], rel=0.03)


def test_the_camera_counts_right_at_the_scenes_origin(tmp_path):
    planner = Planner(patch_model(tmp_path, {"x": (-1, 1), "y": (-1, 1)}, {}))
    plan = planner.plan(between((-0.3, 0, 0), (0, 0, 0), vehicle=Vehicle(max_speed_mps=0.05)))
    assert plan.goal_covariances[0, 0, 0] < 0.05**2 < plan.goal_covariances[0, 2, 2]


def test_a_model_that_is_blind_one_way_is_turned_or_climbs(tmp_path):
    circle, request = {"yaw": (-3.2, 3.2)}, between((-20, 0, 3), (20, 0, 3), vehicle=VEHICLES["weak"])
    turning = Planner(patch_model(tmp_path / "a", MAP | circle, {"x": (-10, 10), "yaw": (-1, 1)})).plan(request)
    climbing = Planner(patch_model(tmp_path / "b", MAP | {"z": (0, 12)}, {"x": (-10, 10), "z": (-9, 5)})).plan(request)
    (midway,), (aloft,) = (plan.trajectory.sample(plan.goal_stamps_s / 2).states for plan in (turning, climbing))
    assert abs(heading_of(midway[6:])) > 1
    assert aloft[2] > 5


@pytest.mark.parametrize(
    "axes", [["x"], ["yaw"], ["y", "z", "pitch"], ["x", "y", "z", "roll", "pitch", "yaw"]], ids=str
)
def test_a_model_may_observe_any_axes(tmp_path, axes):
    model = patch_model(tmp_path, {axis: (-25, 25) if axis in "xyz" else (-3.2, 3.2) for axis in axes}, {})
    request = across(keep_out=(PILLAR,))
    assert_flies(Planner(model).plan(request), request)


def test_clearance_grows_with_the_covariance(sighted):
    def gap_m(sd_m):
        plan = sighted.plan(across(keep_out=(Box((-1, -1, -99), (1, 1, 99)),), sensing=Sensing(0, 10, sd_m)))
        assert plan.status is PlanStatus.OK
        return np.linalg.norm(np.maximum(np.abs(flown_m(plan)[:, :2]) - 1, 0), axis=1).min()

    assert 0.4 < gap_m(0.01) < gap_m(0.5) - 0.15


def test_a_door_too_narrow_for_the_covariance_is_passed_over_or_tight(sighted):
    def plan(sd_m, bounds=None):
        return sighted.plan(across(keep_out=doorway, sensing=Sensing(0, 10, sd_m), bounds=bounds))

    doorway = (Box((0, -8, -50), (0.2, -0.55, 50)), Box((0, 0.55, -50), (0.2, 8, 50)))
    sure, unsure, walled_in = plan(0.02), plan(0.6), plan(0.6, ROOM)
    assert (sure.status, unsure.status, walled_in.status) == (PlanStatus.OK, PlanStatus.OK, PlanStatus.TIGHT)
    assert np.abs(flown_m(sure)[:, 1]).max() < 0.2 < 8 < np.abs(flown_m(unsure)[:, 1]).max()
    assert "keep_out" in walled_in.detail


def test_an_unmeasured_height_is_named(sighted):
    request = across(bounds=ROOM, vehicle=VEHICLES["slow"])
    assert sighted.plan(request).status is PlanStatus.OK
    drifting = sighted.plan(dataclasses.replace(request, sensing=Sensing()))
    assert (drifting.status, "sensing.height_hz" in drifting.detail) == (PlanStatus.TIGHT, True)


def test_waypoints_stops_and_openings_are_met_in_order(sighted):
    goals = (
        Goal(np.array([0, 5, 2.0])),
        Goal(np.array([8, 0, 3.0]), stop=True),
        Goal(np.array([0, -5, 2.0]), 3, (2, 2)),
    )
    request = dataclasses.replace(across(bounds=ROOM, keep_out=(PILLAR,)), goals=goals)
    plan = sighted.plan(request)
    assert_flies(plan, request)
    passing, stopped, crossing = plan.trajectory.sample(plan.goal_stamps_s).states[:, 3:6]
    assert np.linalg.norm(passing) > 1 > 1e-6 > np.linalg.norm(stopped)
    assert crossing @ (np.cos(3), np.sin(3), 0) > 0.98 * np.linalg.norm(crossing)


def test_a_gate_is_reached_round_a_box(planner):
    request = approach(keep_out=(Box((-6, -1, 0), (-5, 1, 5)),))
    plan = planner.plan(request)
    assert_flies(plan, request)
    assert GATE.swept_distance_m(plan.trajectory.positions_m[:-1], plan.trajectory.positions_m[1:]).min() > 0.3


def test_a_race_too_slow_for_few_pieces_takes_a_route(planner):
    request = approach((-30, 0, 2), vehicle=Vehicle(max_speed_mps=0.4))
    assert_flies(planner.plan(request), request)


@pytest.mark.parametrize("goal_m", [(0, 0, 2), (0, 0, 102), (-3, 0, 2), (1, 0, 2)], ids=str)
@pytest.mark.parametrize("speed_mps", [0, 8])
def test_a_goal_may_be_here_above_behind_or_too_near_to_stop_at(sighted, goal_m, speed_mps):
    request = between((0, 0, 2), goal_m)
    moving = dataclasses.replace(request.belief, velocity_mps=np.array([speed_mps, 0, 0.0]))
    request = dataclasses.replace(request, belief=moving)
    assert_flies(sighted.plan(request), request)


def test_a_take_off_from_just_below_the_bounds_is_ok(sighted):
    assert sighted.plan(between((0, 0, -0.05), (5, 0, 2), bounds=ROOM, sensing=ALTIMETER)).status is PlanStatus.OK


def test_a_start_on_a_roof_goes_round_the_building_to_its_foot(sighted):
    plan = sighted.plan(between((0, 0, 4), (1.5, 0, 1), keep_out=(PILLAR,), sensing=ALTIMETER))
    assert plan.status is PlanStatus.TIGHT
    assert PILLAR.distance_m(flown_m(plan)).min() > -1e-9


def test_a_box_that_appears_on_the_way_being_flown_is_avoided(sighted):
    first = across(bounds=ROOM)
    request = dataclasses.replace(in_flight(first, sighted.plan(first).trajectory, 0.2), keep_out=(PILLAR,))
    assert_flies(sighted.plan(request), request)


def test_no_way_through_and_no_time_to_stop_are_infeasible(sighted):
    sealed = sighted.plan(across(bounds=ROOM, keep_out=tuple(wall(0, 8, 4, (1, 1.35), (0, 3)))))
    assert (sealed.status, sealed.detail) == (PlanStatus.INFEASIBLE, "there is no way to goals[0] that is 0.5 m wide")
    rushing = dataclasses.replace(Belief.at_rest([11, 0, 2]), velocity_mps=np.array([8.0, 0, 0]))
    assert sighted.plan(dataclasses.replace(across(bounds=ROOM), belief=rushing)).trajectory is None


def test_a_spent_budget_still_gives_a_checked_route(sighted):
    request = across(bounds=ROOM, keep_out=(PILLAR,), budget_s=1e-6)
    plan = sighted.plan(request)
    assert plan.status in (PlanStatus.DEADLINE, PlanStatus.TIGHT)
    assert plan.goal_stamps_s[0] > sighted.plan(dataclasses.replace(request, budget_s=None)).goal_stamps_s[0]
    assert_flies(dataclasses.replace(plan, status=PlanStatus.OK), request)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"keep_out": (PILLAR, Box((-9, -1, 0), (-7, 1, 4)))}, r"belief.position_m is 1 m inside keep_out\[1\]"),
        ({"keep_out": (Box((7, -1, 0), (9, 1, 4)),)}, r"goals\[0\].position_m is 1 m inside keep_out\[0\]"),
        ({"keep_out": (Box((8.1, -1, 0), (9, 1, 4)),)}, r"goals\[0\].* 0.1 m from the edge .* vehicle.radius_m"),
        ({"bounds": Box((-7, -7, 0), (9, 9, 4))}, "belief.position_m is 1 m outside bounds"),
        ({"bounds": Box((-9, -9, 0), (7, 9, 4))}, r"goals\[0\].position_m is 1 m outside bounds"),
        ({"bounds": Box((-9, 9, 0), (9, -9, 4))}, "bounds.lower_m is above bounds.upper_m in y"),
        ({"keep_out": (Box((0, 0), (1, 1)),)}, r"keep_out\[0\].lower_m must have shape"),
        ({"keep_out": (Box((0, 0, 0), (1, 1, np.nan)),)}, r"keep_out\[0\].upper_m must be finite"),
        ({"keep_out": (PILLAR,) * (MAX_BOXES + 1)}, "keep_out may hold 200 at most"),
    ],
)
def test_a_world_that_cannot_be_meant_names_its_field(sighted, fields, message):
    with pytest.raises(InputError, match=message):
        sighted.plan(across(**fields))
