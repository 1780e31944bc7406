import dataclasses
from contextlib import closing

import numpy as np
import pytest

from epinav.core.belief import Belief
from epinav.core.errors import InputError
from epinav.core.track import Landmark
from epinav.core.vehicle import Vehicle
from epinav.robot.health import Health
from epinav.robot.localiser import Localiser, Picture
from epinav.ros.estimator_relay import EstimatorParameters, EstimatorRelay
from support.programs import eventually
from support.servers import serving

AT_REST = np.array([0, 0, 9.81]), np.zeros(3)


class Resting:
    def __init__(self, services, **options):
        self.health, self.now_s = Health(), 100.0
        self.localiser = Localiser("test", [Landmark(np.zeros(3), 0.0)], Vehicle(), services, self.health, **options)
        self.localiser.start_at(Belief.at_rest([-5.0, 0, 0], sd=0.05))
        self.close = self.localiser.close

    def tick(self, step_s=0.01, felt=AT_REST, picture_shape=None):
        self.now_s += step_s
        self.localiser.add_motion(self.now_s, *felt)
        if picture_shape:
            self.localiser.add_picture(Picture(self.now_s, np.zeros(picture_shape, np.uint8)))
        return self.localiser.update(self.now_s)

    def says(self, text):
        return text in self.health.summary()[1]


@pytest.mark.parametrize("up_mps2", [-9.81, 1.0, 0.0, np.nan])
def test_an_imu_of_another_convention_never_starts_it(flight_services, up_mps2):
    with closing(Resting(flight_services)) as robot:
        assert robot.tick(felt=(np.array([0, 0, up_mps2]), np.zeros(3))) is None
        assert robot.says("must be finite" if np.isnan(up_mps2) else "should read [0.0, 0.0, 9.8]")


@pytest.mark.parametrize(("step_s", "cause"), [(-0.2, "jumped back by 0.2 s"), (3600, "no IMU sample for 3.6e+03 s")])
def test_a_jump_stops_it_but_a_shuffled_sample_does_not(flight_services, step_s, cause):
    with closing(Resting(flight_services)) as robot:
        eventually(robot.tick)
        assert robot.tick(-0.01) is None and robot.tick(0.02) is not None
        assert [robot.tick(step_s), robot.tick()] == [None, None] and robot.says(cause)


def test_with_nothing_to_see_it_stops_at_its_limit(flight_services):
    with closing(Resting(flight_services, most_sd_m=0.5)) as robot:
        eventually(robot.tick)
        sds_m = [odometry.pose_covariance[:3, :3].trace() ** 0.5 for _ in range(60) if (odometry := robot.tick(0.05))]
        assert 0.4 < sds_m[-1] <= 0.5 and robot.says("withheld")


def test_a_picture_of_another_size_needs_a_choice_and_lost_perception_leaves_the_imu(flight_services):
    with serving("perception") as perception:
        services = dataclasses.replace(flight_services, perception=perception.address)
        with closing(Resting(services, only_exact_size=True)) as robot:
            eventually(lambda: robot.tick(1e-3, picture_shape=(480, 640, 3)) and robot.says("set lens to scale"))
            perception._grpc.stop(0).wait()
            assert robot.tick(picture_shape=(96, 128, 3)) is not None and robot.says("perception: perception at")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"start": (0.0, 0.0, 1.0)}, "start takes 4 numbers"),
        ({"keep_out_m": (0.0,) * 7}, "6 numbers a box"),
        ({"bounds_m": (0.0, 0.0, 5.0, 9.0, 9.0, 1.0)}, "lower_m is above"),
        ({"camera_rpy_rad": (0.0, 0.0, 0.0)}, "only if lens is warp"),
        ({"track": "absent.csv"}, "absent.csv"),
    ],
)
def test_bad_parameters_are_named(flight_services, fields, cause):
    with pytest.raises(InputError, match=cause):
        EstimatorRelay(EstimatorParameters(flight_services, **fields), "/test", Health())
