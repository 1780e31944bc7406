"""The planner's client."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

from epinav.client.base import Client
from epinav.core.errors import InputError, NotFoundError, UnavailableError
from epinav.core.geometry import Array
from epinav.core.legged import Journey, Steps
from epinav.core.plan import Plan, PlanRequest
from epinav.rpc import legged
from epinav.rpc.plans import read_plan, write_request
from epinav.rpc.status import error_of
from epinav.v1 import planner_pb2, planner_pb2_grpc


class PlannerClient(Client):
    """With `model_hash`, a server that has loaded another model refuses to plan."""

    service = "planner"

    def __init__(
        self,
        address: str | None = None,
        credentials: str | Path | None = None,
        timeout_s: float = 5.0,
        model_hash: str = "",
    ) -> None:
        super().__init__(address, credentials, timeout_s)
        self._stub = planner_pb2_grpc.PlannerServiceStub(self._channel)
        self._method, self._model_hash = self._stub.Plan, model_hash
        self._is_down = False

    def plan(self, request: PlanRequest, now_s: float | None = None) -> Plan:
        """Wait for a plan. Given `now_s`, on the belief's clock, a stale belief is refused."""
        message = self._message(request, now_s)
        return self._read(message, self._call(self._method, message))

    def submit(self, request: PlanRequest, now_s: float | None = None) -> PendingPlan:
        """Ask for a plan without waiting, as a control loop must."""
        message = self._message(request, now_s)
        return PendingPlan(self, message, self._method.future(message, timeout=self.timeout_s, metadata=self._metadata))

    def lead(self, journey: Journey) -> RemoteLeader:
        """For a legged robot. The journey travels with the first plan, and again only if the server has lost it."""
        return RemoteLeader(self, journey)

    def _message(self, request: PlanRequest, now_s: float | None) -> planner_pb2.PlanRequest:
        message = write_request(request)
        message.MergeFrom(planner_pb2.PlanRequest(now_s=now_s, model_hash=self._model_hash))
        return message

    def _read(self, message: planner_pb2.PlanRequest, response: planner_pb2.PlanResponse) -> Plan:
        if (message.keep_out or message.HasField("bounds")) and not response.heeds_boxes:
            raise InputError(f"{self.name} is too old to know bounds and keep_out, and ignored them; upgrade it")
        return read_plan(response)

    def _collect(self, message: planner_pb2.PlanRequest, call: Any, used: Any, wait: bool) -> Plan:
        if call.exception() is None:
            self._is_down = False
            return self._read(message, call.result())
        error = error_of(call.exception(), self.name)
        if not isinstance(error, UnavailableError):
            raise error
        self._channel.leave(used)
        # One wait an outage: a planner that is gone for good must not cost a timeout at every request.
        if not wait or self._is_down:
            raise error
        self._is_down = True
        plan = self._read(message, self._call(self._method, message))
        self._is_down = False
        return plan


class PendingPlan:
    def __init__(self, client: PlannerClient, message: planner_pb2.PlanRequest, call: Any) -> None:
        self._client, self._message, self._call, self._used = client, message, call, client._channel.current

    def poll(self, wait: bool = False) -> Plan | None:
        """The plan, or None if it is not ready and `wait` is false. Only waiting retries."""
        if not (wait or self._call.done()):
            return None
        return self._client._collect(self._message, self._call, self._used, wait)


class RemoteLeader:
    def __init__(self, client: PlannerClient, journey: Journey) -> None:
        self._client, self._journey, self._journey_id = client, legged.write_journey(journey), ""

    def plan(self, pose: Array, previous: Array | None = None, seed: int = 0) -> Steps:
        """As `epinav.planning.mppi.Mppi.plan`."""
        commands = [] if previous is None else legged.write_rows(previous)
        fields: dict[str, Any] = {"pose": legged.write_pose(pose), "previous": commands, "seed": seed}
        if self._journey_id:
            with contextlib.suppress(NotFoundError):
                return self._ask(planner_pb2.PlanStepsRequest(journey_id=self._journey_id, **fields))
        return self._ask(planner_pb2.PlanStepsRequest(journey=self._journey, **fields))

    def _ask(self, request: planner_pb2.PlanStepsRequest) -> Steps:
        response = self._client._call(self._client._stub.PlanSteps, request)
        self._journey_id = response.journey_id
        return legged.read_steps(response)
