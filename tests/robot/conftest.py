import pytest

from benchmarks.px4_laps import served
from epinav.robot.services import Addresses


@pytest.fixture(scope="package")
def flight_services():
    with served("perception", "filter", "planner") as addresses:
        yield Addresses(**addresses)
