import pytest

from support.programs import Redis
from support.servers import serving


@pytest.fixture(scope="module")
def planner_server():
    with serving("planner") as server:
        yield server


@pytest.fixture
def redis_server(tmp_path):
    with Redis(tmp_path) as server:
        yield server
