"""The planner's client."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from epinav.client.base import Client
from epinav.core.errors import UnavailableError
from epinav.core.plan import Plan, PlanRequest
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
        self._method, self._model_hash = planner_pb2_grpc.PlannerServiceStub(self._channel).Plan, model_hash
        self._is_down = False

    def plan(self, request: PlanRequest, now_s: float | None = None) -> Plan:
        """Wait for a plan. Given `now_s`, on the belief's clock, a stale belief is refused."""
        return read_plan(self._call(self._method, self._message(request, now_s)))

    def submit(self, request: PlanRequest, now_s: float | None = None) -> PendingPlan:
        """Ask for a plan without waiting, as a control loop must."""
        message = self._message(request, now_s)
        return PendingPlan(self, message, self._method.future(message, timeout=self.timeout_s, metadata=self._metadata))

    def _message(self, request: PlanRequest, now_s: float | None) -> planner_pb2.PlanRequest:
        message = write_request(request)
        message.MergeFrom(planner_pb2.PlanRequest(now_s=now_s, model_hash=self._model_hash))
        return message

    def _collect(self, message: planner_pb2.PlanRequest, call: Any, wait: bool) -> Plan:
        if call.exception() is None:
            self._is_down = False
            return read_plan(call.result())
        error = error_of(call.exception(), self.name)
        # One wait an outage: a planner that is gone for good must not cost a timeout at every request.
        if not wait or self._is_down or not isinstance(error, UnavailableError):
            raise error
        self._is_down = True
        plan = read_plan(self._call(self._method, message))
        self._is_down = False
        return plan


class PendingPlan:
    def __init__(self, client: PlannerClient, message: planner_pb2.PlanRequest, call: Any) -> None:
        self._client, self._message, self._call = client, message, call

    def poll(self, wait: bool = False) -> Plan | None:
        """The plan, or None if it is not ready and `wait` is false. Only waiting retries."""
        return self._client._collect(self._message, self._call, wait) if wait or self._call.done() else None
