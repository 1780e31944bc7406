"""Beliefs, costmaps and latent samples in; plans and commands out."""

import hashlib
import threading
import time
from collections.abc import Iterator

import grpc
from prometheus_client import CollectorRegistry, Counter

from epinav.core.checks import require_stamp
from epinav.core.errors import InputError, NotFoundError, StaleBeliefError
from epinav.core.reactive import Memory, Rule
from epinav.planning import mppi
from epinav.planning.mppi import Mppi
from epinav.reactive.steering import Steerer
from epinav.rpc import legged, steering
from epinav.rpc.plans import STATUSES
from epinav.rpc.values import required
from epinav.v1 import planner_pb2, planner_pb2_grpc

from ..common.recent import Recent
from ..common.service import FlightService
from ..common.settings import Settings
from .solver import Solver
from .solver_pool import SolverPool
from .steering_board import SteeringBoard

STALE_S = 0.5
_KEPT_JOURNEYS, _KEPT_COST_BYTES = 64, 64 << 20
_WAITING_A_WORKER = 8


class PlannerService(FlightService):
    descriptor = planner_pb2.DESCRIPTOR.services_by_name["PlannerService"]
    add_to_server = planner_pb2_grpc.add_PlannerServiceServicer_to_server
    streams = 32

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        self.working, self.waiting = settings.workers, _WAITING_A_WORKER * settings.workers
        super().__init__(settings, registry)
        self._pool: SolverPool | None = None
        plans = Counter("epinav_plans", "Plans made", ["status"], registry=registry)
        self._plans = {number: plans.labels(status.value) for status, number in STATUSES.write.items()}
        self._journeys, self._journeys_lock = Recent[Mppi](_KEPT_JOURNEYS, _KEPT_COST_BYTES), threading.Lock()
        self._board = SteeringBoard(registry)
        self._step_plans = Counter("epinav_step_plans", "Plans made for legged robots", registry=registry)

    def warm_up(self) -> None:
        if self.working > 1:
            self._pool = SolverPool(self.settings.model, self.model.hash, self.working)
        mppi.warm_up()
        self._steerer = Steerer(self.reactive)
        self._solver = self._pool.warmed_up() if self._pool else Solver(self.model)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()

    def Plan(self, message: planner_pb2.PlanRequest, context: grpc.ServicerContext) -> planner_pb2.PlanResponse:
        deadline, belief = self.deadline(context), required(message, "belief")
        if message.model_hash:
            self.model.require_hash(message.model_hash)
        if message.HasField("now_s"):
            _require_fresh(belief.stamp_s, message.now_s)
        with self.workers.turn(deadline.remaining_s()) as timing:
            response = self._solver.solve(message, deadline.has_passed)
        self._plans[response.status].inc()
        response.timing.queue_s = timing.queue_s
        return response

    def PlanSteps(
        self, request: planner_pb2.PlanStepsRequest, context: grpc.ServicerContext
    ) -> planner_pb2.PlanStepsResponse:
        if bool(request.journey_id) == request.HasField("journey"):
            raise InputError("set either journey or journey_id")
        pose, previous = legged.read_pose(required(request, "pose")), legged.read_rows(request.previous, "previous")
        journey_id = request.journey_id[:64] or hashlib.sha256(request.journey.SerializeToString()).hexdigest()[:32]
        with self.workers.turn(self.deadline(context).remaining_s()) as timing:
            with self._journeys_lock:
                leader = self._journeys.get(journey_id)
            if leader is None:
                if request.journey_id:
                    raise NotFoundError(f"journey_id {journey_id!r} is not kept here: send the journey again")
                leader = Mppi(legged.read_journey(request.journey))
                with self._journeys_lock:
                    self._journeys.put(journey_id, leader, leader.scene.cost.nbytes)
            steps = leader.plan(pose, previous, request.seed)
        self._step_plans.inc()
        return legged.write_steps(steps, journey_id, vars(timing))

    def Steer(
        self, requests: Iterator[planner_pb2.SteerRequest], _: grpc.ServicerContext
    ) -> Iterator[planner_pb2.SteerResponse]:
        for request in requests:  # it takes no turn: a plan would hold up a drone for several frames
            started, latents = time.perf_counter(), steering.read_latents(required(request, "latents"))
            memory = steering.read_memory(request.memory) if request.HasField("memory") else Memory()
            rule = steering.RULES.read(request.rule, "rule") if request.rule else Rule.COMMIT
            answer = self._steerer.steer(latents, memory, rule)
            self._board.note(answer)
            response = steering.write_steering(answer)
            response.timing.compute_s = time.perf_counter() - started
            yield response


def _require_fresh(stamp_s: float, now_s: float) -> None:
    require_stamp("now_s", now_s)
    if abs(now_s - stamp_s) > STALE_S:
        raise StaleBeliefError(
            f"belief.stamp_s is {abs(now_s - stamp_s):.3g} s {'before' if stamp_s < now_s else 'after'} now_s; "
            f"they must be on one clock, and within {STALE_S} s"
        )
