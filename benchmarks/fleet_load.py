"""Load from one thread, with messages encoded beforehand, so that it takes little of the cores that it measures.

Work falls due on a fixed schedule, and is timed from when it was due, so a slow answer cannot hide the next one's wait.
"""

import asyncio
import contextlib
import itertools
import secrets
import time
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field

import grpc
import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.fleet_stack import FRAMES_A_SECOND, Flight, Stack
from epinav.rpc import sensing, values
from epinav.rpc.plans import write_request
from epinav.v1 import filter_pb2, perception_pb2

_SETTLING_S = 1.0
"""Streams open in this time, and nothing is timed."""


@dataclass
class Times:
    """In seconds."""

    answered: list[float] = field(default_factory=list)
    refused: list[float] = field(default_factory=list)
    health: list[float] = field(default_factory=list)


class Load:
    def __init__(self, stack: Stack, flight: Flight) -> None:
        self._stack, self._setup = stack, flight.setup
        self._plans = [write_request(request).SerializeToString() for request in flight.requests]
        self._steps = [
            (
                perception_pb2.PerceiveRequest(frame=sensing.write_frame(step.frame)).SerializeToString(),
                filter_pb2.Batch(
                    sequence=number,
                    motions=map(sensing.write_motion, step.motions),
                    fixes=map(sensing.write_fix, step.fixes),
                ),
            )
            for number, step in enumerate(flight.steps, 1)
        ]

    async def robots(self, count: int, seconds: float) -> Times:
        """Each has its own connections and its own phase. One that is refused tries again every second."""
        times, start_s = Times(), time.perf_counter()
        phases_s = np.random.default_rng(count).uniform(0, _SETTLING_S / 2, count)
        robots = [self._robot(n, start_s + phase_s, start_s + seconds, times) for n, phase_s in enumerate(phases_s)]
        await self._watching_health(("perception", "filter"), robots, times)
        return times

    async def plans(self, rate_hz: float, seconds: float) -> Times:
        times, start_s = Times(), time.perf_counter()

        async def ask(request: bytes, due_s: float) -> None:
            try:
                await plan(request, timeout=10)
                times.answered.append(time.perf_counter() - due_s)
            except grpc.aio.AioRpcError as error:
                _note_refusal(error, due_s, times)

        async def ask_all() -> None:
            async with asyncio.TaskGroup() as asking:
                for number, request in zip(range(round(rate_hz * seconds)), itertools.cycle(self._plans)):
                    await _sleep_until(due_s := start_s + number / rate_hz)
                    asking.create_task(ask(request, due_s))

        async with self._channel("planner") as channel:
            plan = channel.unary_unary("/epinav.v1.PlannerService/Plan")
            await self._watching_health(("planner",), [ask_all()], times)
        return times

    async def _robot(self, number: int, start_s: float, end_s: float, times: Times) -> None:
        async with self._channel("perception", number) as perception, self._channel("filter", number) as kalman:
            while start_s < end_s:
                await _sleep_until(start_s)
                try:
                    await self._fly(perception, kalman, start_s, end_s, times)
                    start_s = time.perf_counter()
                except grpc.aio.AioRpcError as error:
                    _note_refusal(error, start_s, times)
                    start_s += 1

    async def _fly(self, perception, kalman, start_s: float, end_s: float, times: Times) -> None:
        perceive = perception.stream_stream(
            "/epinav.v1.PerceptionService/Perceive", None, perception_pb2.PerceiveResponse.FromString
        )()
        await _exchange(perceive, self._steps[0][0])
        track = kalman.stream_stream("/epinav.v1.FilterService/Track", filter_pb2.TrackRequest.SerializeToString)()
        try:
            await _exchange(track, self._opening())
            for number, (frame, batch) in enumerate(self._steps):
                if (due_s := start_s + number / FRAMES_A_SECOND) > end_s or time.perf_counter() > end_s:
                    return
                await _sleep_until(due_s)
                request = filter_pb2.TrackRequest(batches=[batch])
                request.batches[0].sightings.append((await _exchange(perceive, frame)).sighting)
                await _exchange(track, request)
                if due_s - start_s > _SETTLING_S and due_s < end_s - 0.1:
                    times.answered.append(time.perf_counter() - due_s)
        finally:
            perceive.cancel()
            track.cancel()

    def _opening(self) -> filter_pb2.TrackRequest:
        setup, name = self._setup, secrets.token_hex(8)
        start, landmarks = values.write_belief(setup.start), map(values.write_landmark, setup.map.gates)
        vehicle = values.write_vehicle(setup.vehicle)
        opening = filter_pb2.Opening(robot_id=name, owner=name, start=start, landmarks=landmarks, vehicle=vehicle)
        return filter_pb2.TrackRequest(opening=opening)

    async def _watching_health(self, names: Sequence[str], work: Sequence[Awaitable[None]], times: Times) -> None:
        working = asyncio.gather(*work)
        for name in itertools.cycle(names):
            if (await asyncio.wait([working], timeout=0.5))[0]:
                break
            async with self._channel(name) as channel:
                asked_s = time.perf_counter()
                answer = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
                times.health.append(time.perf_counter() - asked_s if answer.status == answer.SERVING else np.inf)
        await working

    def _channel(self, name: str, number: int = 0) -> grpc.aio.Channel:
        replicas, options = self._stack.processes[name], {"enable_http_proxy": 0, "use_local_subchannel_pool": 1}
        address = replicas[number % len(replicas)].address
        return grpc.aio.insecure_channel(address, [(f"grpc.{key}", value) for key, value in options.items()])


async def _exchange(call: grpc.aio.StreamStreamCall, request: object):
    with contextlib.suppress(asyncio.InvalidStateError, grpc.aio.AioRpcError):  # reading says why the call has ended
        await call.write(request)
    return await call.read()


async def _sleep_until(due_s: float) -> None:
    if (wait_s := due_s - time.perf_counter()) > 0:
        await asyncio.sleep(wait_s)


def _note_refusal(error: grpc.aio.AioRpcError, due_s: float, times: Times) -> None:
    # A stream is refused unread. If that overtakes its first write, grpc.aio reports the write and loses the status.
    if error.code() is not grpc.StatusCode.RESOURCE_EXHAUSTED and "SendMessage" not in error.debug_error_string():
        raise error
    times.refused.append(time.perf_counter() - due_s)
