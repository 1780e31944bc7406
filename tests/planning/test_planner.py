import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from epinav.core.belief import Belief
from epinav.core.errors import InputError
from epinav.core.geometry import quaternion_from_rpy, rotation_from_quaternion
from epinav.core.plan import Goal, Method, PlanStatus, Sensing
from epinav.core.track import Gate
from epinav.core.vehicle import Vehicle
from epinav.models.folder import Model
from epinav.planning.belief_cost import BeliefCost
from epinav.planning.planner import Planner
from epinav.planning.problem import Problem
from epinav.planning.step_model import StepKernels, step_functions
from support.scenes import GATE, approach, numeric_gradient

TOO_SMALL = approach(goals=(Goal(GATE.position_m, 0.0, (0.3, 0.3)),))


def mean_left_m(plan):
    positions_m = plan.trajectory.positions_m
    return positions_m[(positions_m[:, 0] > -7) & (positions_m[:, 0] < -2), 1].mean()


def test_the_belief_gradient_matches_finite_differences(model):
    problem = Problem(approach((-9, -2, 2.5), sd=0.1, sensing=Sensing(fix_hz=10)))
    curve, variables = problem.curve, problem.guess()[0]
    steps, pull_back = curve.belief_steps(variables)
    cost = BeliefCost(model, StepKernels(step_functions(model), len(steps)), problem.request, problem.origin_m, steps)
    numeric = numeric_gradient(lambda x: cost.forecast(curve.belief_steps(x)[0]).cost, variables)
    assert np.abs(numeric).max() > 0.01
    assert np.allclose(pull_back(cost.forecast(steps).gradient()), numeric, atol=1e-4)


def test_the_flight_gradient_matches_finite_differences():
    problem = Problem(approach((-9, -2, 2.5), goals=(*approach().goals, Goal(np.array([5.0, 8.0, 2.0]), 1.5))))
    problem.keep_outs = [(4.0, 1.0, 0.0, 1.0)]
    cost, variables = problem.flight_cost(np.tile(0.01 * np.eye(3), (2, 1, 1))), problem.guess()[0] + 0.01
    assert np.allclose(cost.derivatives(variables)[0], numeric_gradient(cost, variables), rtol=1e-4, atol=1e-3)


def test_plans_bend_to_the_side_with_data(planner):
    belief, direct = (planner.plan(approach(sd=0.1, method=method)) for method in (Method.BELIEF, Method.DIRECT))
    assert abs(mean_left_m(direct)) < 0.02
    assert mean_left_m(belief) < -0.25
    assert belief.goal_covariances[0].trace() < direct.goal_covariances[0].trace()


def test_caution_buys_certainty_with_time(planner):
    request = approach((-7, 2.5, 2), sd=0.02, goals=(Goal(np.array([-3.0, 1, 2]), -0.3, stop=True),))
    racing, cautious = planner.plan(request), planner.plan(dataclasses.replace(request, caution_s=5.0))
    assert cautious.goal_stamps_s[0] > racing.goal_stamps_s[0] + 0.3
    assert cautious.goal_covariances[0].trace() < 0.8 * racing.goal_covariances[0].trace()


def test_with_data_on_both_sides_plans_bend_less(planner):
    full = Planner(Model("full")).plan(approach(sd=0.1))
    assert abs(mean_left_m(full)) < abs(mean_left_m(planner.plan(approach(sd=0.1))))


@pytest.mark.parametrize("seed", range(12))
def test_a_plan_obeys_the_dynamics_and_every_limit(planner, seed):
    rng, vehicle = np.random.default_rng(seed), Vehicle()
    start = Belief.at_rest(rng.uniform((-14, -9, 1), (3, 9, 5)), rng.uniform(-3, 3))
    plan = planner.plan(approach(belief=dataclasses.replace(start, velocity_mps=rng.normal(0, (2, 2, 0.3)))))
    assert plan.status in (PlanStatus.OK, PlanStatus.TIGHT), plan.detail
    path = plan.trajectory
    assert np.all(np.abs(path.controls) <= (vehicle.max_thrust_n, *vehicle.max_body_rate_radps))
    assert GATE.swept_distance_m(path.positions_m[:-1], path.positions_m[1:]).min() > vehicle.radius_m
    assert np.allclose(path.states[0, :3], start.position_m)
    assert np.allclose(path.states[-1, 3:6], 0, atol=1e-9)
    thrust = path.controls[:, :1] * rotation_from_quaternion(path.states[:, 6:])[:, :, 2]
    assert np.allclose(thrust - (0, 0, 9.81) - 0.3 * path.states[:, 3:6], path.accelerations_mps2, atol=1e-4)


def test_clearance_grows_with_the_covariance(planner):
    def cut_m(sd):
        turn = Goal(np.array([5.0, 8.0, 2.0]), np.pi / 2)
        request = approach((-8, 5, 2), goals=(*approach().goals, turn), sensing=Sensing(0, 10, sd, 0.002))
        plan = planner.plan(dataclasses.replace(request, method=Method.DIRECT))
        return plan.trajectory.sample(plan.goal_stamps_s[:1]).positions_m[0, 1]

    assert cut_m(0.01) > cut_m(0.3) + 0.03


def test_too_much_uncertainty_is_tight(planner):
    plan = planner.plan(approach(sd=0.5, sensing=Sensing(camera_hz=0)))
    assert plan.status is PlanStatus.TIGHT
    assert "uncertainty" in plan.detail


def test_a_plan_starts_from_the_beliefs_tilt_or_says_why_not(planner):
    def plan_from(**changes):
        return planner.plan(approach(belief=dataclasses.replace(approach((-14, 0, 2)).belief, **changes)))

    banked = quaternion_from_rpy([0.4, 0.2, 0.0])
    assert np.allclose(plan_from(quaternion_wxyz=banked).trajectory.states[0, 6:], banked, atol=1e-6)
    assert plan_from(quaternion_wxyz=quaternion_from_rpy([np.pi, 0, 0])).status is PlanStatus.INFEASIBLE
    fast = plan_from(velocity_mps=np.array([11.0, 0, 0]))
    assert (fast.status, fast.detail) == (PlanStatus.TIGHT, "it starts at 11 m/s, over the limit of 9.5")


def test_an_infeasible_request_has_no_trajectory_and_spoils_nothing(planner):
    before, refused, after = (planner.plan(request) for request in (approach(), TOO_SMALL, approach()))
    assert (refused.status, refused.trajectory) == (PlanStatus.INFEASIBLE, None)
    assert after.status is PlanStatus.OK
    assert np.array_equal(before.trajectory.states, after.trajectory.states)


def test_a_frame_in_the_way_is_flown_around(planner):
    in_the_way = Gate(np.array([-4.5, 0.9, 2.0]), 0.0)
    path_m = planner.plan(approach(frames=(GATE, in_the_way), method=Method.DIRECT)).trajectory.positions_m
    assert in_the_way.swept_distance_m(path_m[:-1], path_m[1:]).min() > 0.29


def test_a_spent_budget_returns_a_checked_plan(planner):
    plan = planner.plan(approach(budget_s=1e-6))
    assert plan.status is PlanStatus.DEADLINE
    assert GATE.swept_distance_m(plan.trajectory.positions_m[:-1], plan.trajectory.positions_m[1:]).min() > 0.2


def test_no_plan_for_want_of_time_says_so(planner):
    request = approach(frames=(GATE, Gate(np.array([-4.5, 0.9, 2.0]), 0.0)), budget_s=1e-6)
    assert planner.plan(request).detail.startswith("time ran out, and more may find a plan")


def test_eight_simultaneous_plans_equal_the_serial_ones(planner):
    requests = [approach((-9, left_m, 2)) for left_m in np.linspace(-3, 3, 8)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(planner.plan, requests))
    for request, plan in zip(requests, together, strict=True):
        assert np.array_equal(plan.trajectory.states, planner.plan(request).trajectory.states)


def test_a_map_far_from_the_origin_plans_the_same(planner):
    shift_m = np.array([5e5, 4e6, 0])
    gate = Gate(GATE.position_m + shift_m, 0.0)
    goal = dataclasses.replace(approach().goals[0], position_m=gate.position_m)
    far = planner.plan(approach(shift_m + np.array([-9, 0, 2]), goals=(goal,), landmarks=(gate,), frames=(gate,)))
    assert np.allclose(far.trajectory.positions_m - shift_m, planner.plan(approach()).trajectory.positions_m, atol=1e-6)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"goals": ()}, "goals"),
        ({"goals": (Goal(np.array([np.nan, 0, 0])),)}, r"goals\[0\].position_m"),
        ({"belief": Belief.at_rest(np.zeros(3), sd=0)}, "belief.covariance"),
        ({"vehicle": Vehicle(mass_kg=5)}, "max_thrust_n"),
        ({"floor_m": 5.0}, "below floor_m"),
        ({"belief": Belief.at_rest([-9, 0, 2], stamp_s=1.8e18)}, "in seconds"),
        ({"start_delay_s": -1.0}, "start_delay_s"),
    ],
)
def test_a_malformed_request_names_its_field(planner, changes, field):
    with pytest.raises(InputError, match=field):
        planner.plan(approach(**changes))
