import dataclasses

import numpy as np
import pytest

from epinav.core.belief import Belief, Estimate
from epinav.core.plan import Trajectory
from epinav.core.scenario import Scenario
from epinav.core.track import Gate, Track
from epinav.core.vehicle import Vehicle
from epinav.runs.local import LocalPlanning
from epinav.runs.navigator import Navigator
from epinav.runs.setup import RaceSetup

TRACK = Track(tuple(Gate(np.array([12.0 * number, 0, 2]), 0.0) for number in range(3)))


def asked_when_blind(model, planner, before_m, speed_mps, vehicle, track=TRACK):
    requests = []

    def plan(request):
        requests.append(request)
        return planner.plan(request)

    setup = RaceSetup(Scenario(track, laps=1, gps=False), model, vehicle=vehicle)
    belief = Belief.at_rest(np.array([-before_m, 0, 2]), stamp_s=1.0)
    belief = dataclasses.replace(belief, velocity_mps=np.array([speed_mps, 0, 0]))
    navigator = Navigator(setup, LocalPlanning(plan, in_background=False))
    return navigator.update(Estimate(belief), Trajectory.hover(setup.start)), requests[0]


@pytest.mark.parametrize(
    ("before_m", "speed_mps", "vehicle", "waits_at_m"),
    [(10, 8.0, Vehicle(), -4.5), (5, 8.0, Vehicle(), 7.5), (10, 8.0, Vehicle(max_tilt_rad=0.4), 7.5)],
)
def test_gone_blind_it_waits_before_the_first_gate_that_it_can_stop_for(
    model, planner, before_m, speed_mps, vehicle, waits_at_m
):
    plan, request = asked_when_blind(model, planner, before_m, speed_mps, vehicle)
    assert request.sensing.camera_hz == 0
    assert plan.trajectory.positions_m[-1] == pytest.approx([waits_at_m, 0, 2], abs=0.05)
    assert plan.trajectory.positions_m[:, 0].max() < waits_at_m + 3.5


def test_on_a_short_leg_it_waits_halfway(model, planner):
    track = Track(tuple(Gate(np.array([5.0 * number, 0, 2]), 0.0) for number in range(3)))
    assert asked_when_blind(model, planner, 3, 4.0, Vehicle(), track)[1].goals[-1].position_m[0] == 2.5
