import pytest

from benchmarks.px4_laps import served
from epinav.robot.services import Remote


@pytest.fixture(scope="package")
def flight_services():
    with served("perception", "filter", "planner") as addresses:
        yield Remote(**addresses, timeout_s=10.0)
