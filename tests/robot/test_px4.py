import dataclasses
from contextlib import closing

import numpy as np
import pytest

from benchmarks.px4_laps import Lockstep
from epinav.core.scenario import Scenario
from epinav.core.track import Track
from epinav.formats.track_file import read_track
from support.servers import serving

MEADOW = read_track()


def flight_of(track, services):
    return closing(Lockstep(Scenario(track, laps=1, seed=1, gps=False), services))


def target_of(flight):
    target = flight.autopilot.latest["SET_POSITION_TARGET_LOCAL_NED"]
    return np.array([[getattr(target, prefix + axis) for axis in "xyz"] for prefix in ("", "v", "af")])


def test_the_simulator_flies_a_lap_from_the_examples_messages(flight_services):
    with flight_of(MEADOW, flight_services) as flight:
        autopilot, scorer = flight.autopilot, flight.autopilot.scorer
        flight.fly(70, lambda: scorer.progress.next_gate is None)
        assert (sum(scorer.progress.passed), scorer.history.collisions_m) == (12, [])
        assert np.mean(autopilot.off_truth_m) < 0.15
        odometry, belief = autopilot.latest["ODOMETRY"], flight.companion.localiser.belief
        # Where PX4 reads them: north, east and down, then yaw.
        variances = np.array(odometry.pose_covariance)[[0, 6, 11, 20]]
        assert variances == pytest.approx(np.diag(belief.covariance)[[1, 0, 2, 8]], rel=0.3)
        assert autopilot.latest["TIMESYNC"].tc1 == pytest.approx(autopilot.latest["TIMESYNC"].ts1, abs=2e6)


def test_it_holds_where_the_plan_ends_once_the_planner_is_gone(flight_services):
    with serving("planner") as planner:
        services = dataclasses.replace(flight_services, planner=planner.address)
        flight = Lockstep(Scenario(Track(MEADOW.gates[:4]), laps=1, seed=1, gps=False), services, speed_mps=4.0)
        flight.fly(1.5)
    with closing(flight):
        trajectory = flight.companion.course.follower.trajectory_at(2.0)
        flight.fly(trajectory.stamps_s[-1] + 0.5)
        east, north, up = trajectory.positions_m[-1]
        assert target_of(flight)[:2] == pytest.approx(np.array([[north, east, -up], [0] * 3]), abs=1e-5)
        assert np.linalg.norm(flight.autopilot.world.truth().state[:3] - [east, north, up]) < 1
        assert "cannot be reached" in flight.companion.health.summary()[1]


def test_it_waits_for_offboard_and_for_px4_to_share_its_frame(flight_services):
    with flight_of(MEADOW, flight_services) as flight:
        autopilot = flight.autopilot
        autopilot.frame_error_m[0] = 5
        flight.fly(0.9)
        assert flight.companion.course.is_holding
        flight.fly(1)
        assert "EKF2_EV_CTRL" in flight.companion.health.summary()[1]
        east, north, up = MEADOW.start.position_m
        assert target_of(flight)[:2] == pytest.approx(np.array([[north + 5, east, -up], [0] * 3]), abs=0.6)


def test_a_lost_filter_stops_the_odometry_and_the_flight(flight_services):
    with serving("filter") as kalman:
        flight = Lockstep(
            Scenario(MEADOW, 1, 1, gps=False), dataclasses.replace(flight_services, filter=kalman.address)
        )
        flight.fly(3)
        assert target_of(flight)[1].any()
        kalman._grpc.stop(0).wait()
    with closing(flight):
        flight.fly(0.2)
        assert flight.autopilot.latest["ODOMETRY"].time_usec <= 3.03e6
        assert not target_of(flight)[1:].any()
        assert "there is no estimate" in flight.companion.health.summary()[1]


def test_after_a_gap_in_the_imu_it_says_what_the_pilot_can_do(flight_services):
    with flight_of(MEADOW, flight_services) as flight:
        flight.fly(0.2)
        flight.companion.localiser.add_motion(flight.autopilot.now_s + 2.5, np.array([0, 0, 9.81]), np.zeros(3))
        flight.fly(0.05)
        assert "land by hand" in flight.companion.health.summary()[1]
