"""Beliefs in, plans out."""

import dataclasses

import grpc
from prometheus_client import CollectorRegistry, Counter

from epinav.core.checks import require_stamp
from epinav.core.errors import StaleBeliefError
from epinav.core.plan import PlanStatus
from epinav.planning.planner import Planner
from epinav.rpc.plans import read_request, write_plan
from epinav.v1 import planner_pb2, planner_pb2_grpc

from ..common.service import ModelService
from ..common.settings import Settings

STALE_S = 0.5


class PlannerService(ModelService):
    descriptor = planner_pb2.DESCRIPTOR.services_by_name["PlannerService"]
    add_to_server = planner_pb2_grpc.add_PlannerServiceServicer_to_server

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        super().__init__(settings, registry)
        plans = Counter("epinav_plans", "Plans made", ["status"], registry=registry)
        self._plans = {status: plans.labels(status.value) for status in PlanStatus}

    def warm_up(self) -> None:
        self.planner = Planner(self.model)
        self.planner.warm_up()

    def Plan(self, message: planner_pb2.PlanRequest, context: grpc.ServicerContext) -> planner_pb2.PlanResponse:
        deadline, request = self.deadline(context), read_request(message)
        if message.model_hash:
            self.model.require_hash(message.model_hash)
        if message.HasField("now_s"):
            _require_fresh(request.belief.stamp_s, message.now_s)
        with self.workers.turn(deadline.remaining_s()) as timing:
            plan = self.planner.plan(request, deadline.has_passed)
        self._plans[plan.status].inc()
        return write_plan(dataclasses.replace(plan, queue_s=timing.queue_s))


def _require_fresh(stamp_s: float, now_s: float) -> None:
    require_stamp("now_s", now_s)
    if abs(now_s - stamp_s) > STALE_S:
        raise StaleBeliefError(
            f"belief.stamp_s is {abs(now_s - stamp_s):.3g} s {'before' if stamp_s < now_s else 'after'} now_s; "
            f"they must be on one clock, and within {STALE_S} s"
        )
