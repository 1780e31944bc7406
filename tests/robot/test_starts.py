"""A drone rests before the first gate, and the estimation node is told rightly or wrongly where."""

import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from epinav.core.belief import Verdict
from epinav.core.camera import Camera
from epinav.core.geometry import rotation_from_yaw
from epinav.formats.track_file import read_track
from epinav.robot import health as health_module
from epinav.robot.agreement import Agreement
from epinav.robot.health import Health, Level
from epinav.robot.localiser import Picture
from epinav.ros.estimator_relay import EstimatorParameters, EstimatorRelay
from epinav.sim.renderer import Renderer
from epinav.sim.scenery import random_scenery
from support.programs import ROOT

EXAMPLE = yaml.safe_load((ROOT / "examples/ros/drone.yaml").read_text())["epinav_estimator"]["ros__parameters"]
TRUE_M, YAW_RAD = np.array(EXAMPLE["start"][:3]), EXAMPLE["start"][3]


class Drone:
    def __init__(self, services, start_m, **changes):
        given = {"track": str(ROOT / EXAMPLE["track"]), "bounds_m": tuple(EXAMPLE["bounds_m"])} | changes
        self.health, self.now_s, self._rng = Health(), 100.0, np.random.default_rng(1)
        parameters = EstimatorParameters(services, start=(*start_m, YAW_RAD), **given)
        self._relay = EstimatorRelay(parameters, "/drone", self.health)
        self._renderer = Renderer(Camera(), read_track().gates, random_scenery(self._rng))
        self.close, self.said, self.true_m = self._relay.close, set(), TRUE_M

    def rest(self, frames, is_blind=False):
        """The error of the odometry at each frame, at 10 Hz, or NaN where there is none."""
        localiser, errors_m = self._relay._localiser, []
        for _ in range(frames):
            for _ in range(2):
                self.now_s += 0.05
                localiser.add_motion(self.now_s, np.array([0, 0, 9.81]), np.zeros(3))
            deadline_s = time.monotonic() + 30
            while not (localiser._filter._client and localiser._pictures._perception._client):
                assert time.monotonic() < deadline_s
                time.sleep(0.01)
            if not is_blind:
                view = Camera().pose_on(self.true_m, rotation_from_yaw(YAW_RAD))
                localiser.add_picture(Picture(self.now_s, self._renderer.render(*view, self._rng)))
            odometry = self._relay.update(self.now_s)
            self.said |= {(subject, trouble.level) for subject, trouble in self.health.troubles().items()}
            errors_m.append(np.linalg.norm(odometry.position_m - self.true_m) if odometry else np.nan)
        return np.array(errors_m)


@pytest.mark.parametrize(("miss_m", "blind_frames"), [(0, 0), (1.5, 0), (1.5, 60)])
def test_the_frames_mend_a_rough_start_before_any_odometry(flight_services, miss_m, blind_frames):
    with closing(Drone(flight_services, TRUE_M + np.array([miss_m, 0, 0]))) as drone:
        assert np.isnan(drone.rest(blind_frames, is_blind=True)).all()
        errors_m = drone.rest(25)
        assert np.nanmax(errors_m) < 0.5 and np.isfinite(errors_m[3:]).all()
        assert (("jump", Level.WARN) in drone.said) == (miss_m > 0)


@pytest.mark.parametrize(("start_m", "changes"), [((-3, 1, 0), {}), (TRUE_M, {"track": ""})])
def test_a_far_start_or_a_missing_track_gives_no_odometry(flight_services, start_m, changes):
    with closing(Drone(flight_services, start_m, **changes)) as drone:
        assert np.isnan(drone.rest(40)).all() and ("start", Level.ERROR) in drone.said


@pytest.mark.parametrize("jump_m", [(2.7, 0, 0), (-2.7, 0, 0), (0, -2.7, 0), (0, 0, 2.7)])
def test_a_view_that_jumps_stops_the_odometry_until_the_filter_has_followed(flight_services, jump_m):
    """From behind, the right and above, a frame also fits the second gate, which is too far off to tell anything."""
    with closing(Drone(flight_services, TRUE_M)) as drone:
        drone.rest(25)
        drone.true_m = TRUE_M + rotation_from_yaw(YAW_RAD) @ jump_m
        assert np.isfinite(drone.rest(8)).all(), "as in passing a gate"
        assert np.isnan(drone.rest(5)[-2:]).all() and "frames disagree" in drone.health.summary()[1]
        assert ("jump", Level.WARN) not in drone.said
        errors_m = drone.rest(15)
        assert errors_m[-1] < 1 and np.nanmax(errors_m) < 1 and ("jump", Level.WARN) in drone.said


def test_a_pose_out_of_bounds_is_an_error(flight_services):
    with closing(Drone(flight_services, TRUE_M, bounds_m=(-5, -5, 0, 5, 5, 5))) as drone:
        drone.rest(5)
        assert ("bounds", Level.ERROR) in drone.said


def test_a_dispute_needs_most_frames_and_ends_after_a_run_of_good_ones():
    agreement, disputed = Agreement(), ""
    verdicts = {"f": Verdict.FUSED, "o": Verdict.OUTLIER, "n": Verdict.NO_LANDMARK}
    for index, mark in enumerate("ffo" * 8 + "f" * 16 + "o" * 10 + "nnffffofffffo"):
        agreement.add(index / 8, verdicts[mark])
        disputed += ".#"[agreement.is_disputed]
    assert disputed == "." * 48 + "#" * 13 + ".."


def test_a_fault_that_has_expired_is_not_called_ok(monkeypatch):
    health = Health()
    health.note("planner", "it cannot be reached")
    health.news()
    monkeypatch.setattr(health_module, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 3))
    assert [trouble.text for trouble in health.news()] == ["planner: no longer reported"]
