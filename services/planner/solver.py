"""Plans, message in and message out, so that they can be made in this process or in another."""

from collections.abc import Callable

from epinav.models.folder import Model
from epinav.planning.planner import Planner
from epinav.rpc.plans import read_request, write_plan
from epinav.v1.planner_pb2 import PlanRequest, PlanResponse

STOP = None
"""Sent to a solver's process during a solve, it asks for the best answer so far."""


class Solver:
    """Making one takes seconds."""

    def __init__(self, model: Model) -> None:
        self._planner = Planner(model)
        self._planner.warm_up()

    def solve(self, request: PlanRequest, cancelled: Callable[[], bool]) -> PlanResponse:
        return write_plan(self._planner.plan(read_request(request), cancelled))
