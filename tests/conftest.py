import os

# Two test workers on two cores: more threads only fight.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import logging

import pytest
from hypothesis import settings

from epinav.models.folder import Model
from epinav.planning.planner import Planner

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model():
    return Model("epistemic")


@pytest.fixture(scope="session")
def planner(model):
    return Planner(model)


@pytest.fixture(autouse=True)
def _no_log_handler_left():
    """`epinav serve`, run in process, leaves one on a test's captured stderr, which is then closed."""
    yield
    root = logging.getLogger()
    root.handlers[:] = [handler for handler in root.handlers if type(handler) is not logging.StreamHandler]
