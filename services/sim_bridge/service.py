"""Commands in, simulators' readings out."""

import itertools
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial

import grpc
import numpy as np
from prometheus_client import CollectorRegistry

from epinav.core.errors import InputError, RobotTakenError
from epinav.core.scenario import Scenario
from epinav.core.sensors import Readings
from epinav.core.track import Gate, Track
from epinav.core.vehicle import Command, Vehicle
from epinav.core.walk import WalkScenario
from epinav.rpc import legged
from epinav.rpc.grids import write_elevation
from epinav.rpc.simulation import read_command, read_scenario, write_step
from epinav.rpc.values import required, write_gate
from epinav.sim.legged.world import LeggedWorld
from epinav.sim.simulator import Simulator
from epinav.v1 import sim_bridge_pb2, sim_bridge_pb2_grpc

from ..common.service import Service
from ..common.settings import Settings
from ..common.workers import Places
from .airsims import AirSims, MeteredWorld
from .exchange import Exchange, FeedCounts
from .recordings import Player, by_name
from .scoreboard import Scoreboard
from .walk_board import WalkBoard


class SimBridgeService(Service):
    descriptor = sim_bridge_pb2.DESCRIPTOR.services_by_name["SimBridgeService"]
    add_to_server = sim_bridge_pb2_grpc.add_SimBridgeServiceServicer_to_server
    working, waiting, streams = 8, 0, 32  # a world in real time sleeps through its turn

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        super().__init__(settings, registry)
        self._scoreboard, self._walks = Scoreboard(registry), WalkBoard(registry)
        self._worlds, self._airsims = Places(self.working, "worlds already"), AirSims(settings, registry)
        self._counts, self._recordings = FeedCounts(registry), by_name(settings.recordings)
        self._exchange = Exchange(self._counts)

    def warm_up(self) -> None:
        Simulator(Scenario(Track((Gate(np.array([0.0, 0.0, 2.0]), 0.0),)))).step(Command(0.0, np.zeros(3)))
        LeggedWorld(WalkScenario("flat")).place(np.zeros(3))

    def Fly(
        self, requests: Iterator[sim_bridge_pb2.FlyRequest], _: grpc.ServicerContext
    ) -> Iterator[sim_bridge_pb2.FlyResponse]:
        world, race = None, None
        with self._worlds, ExitStack() as stack:
            for request in requests:
                with self.workers.turn(0):
                    if world is None:
                        world = stack.enter_context(self._world(*read_scenario(required(request, "scenario"))))
                    elif request.HasField("scenario"):
                        raise InputError("scenario belongs in the first request only")
                    if request.HasField("score"):
                        race = race or self._scoreboard.new_race()
                        self._scoreboard.note(race, request.score)
                    stepped = world.step(read_command(request.command)) if request.HasField("command") else None
                    truth = world.truth()
                    response = write_step(stepped or Readings(truth.stamp_s), truth)
                yield response

    def FindGates(
        self, request: sim_bridge_pb2.FindGatesRequest, _: grpc.ServicerContext
    ) -> sim_bridge_pb2.FindGatesResponse:
        with self._worlds, self.workers.turn(0):
            return sim_bridge_pb2.FindGatesResponse(gates=map(write_gate, self._airsims.track(request.sim).gates))

    def Publish(
        self, requests: Iterator[sim_bridge_pb2.PublishRequest], _: grpc.ServicerContext
    ) -> Iterator[sim_bridge_pb2.PublishResponse]:
        for first in requests:
            if first.source in self._recordings:
                raise RobotTakenError(f"{first.source} is the name of a recording")
            with self._exchange.publisher(first.source, first.envs):
                for request in itertools.chain([first], requests):
                    for feed in request.feeds:
                        self._exchange.put(first.source, feed)
                    yield sim_bridge_pb2.PublishResponse(demands=self._exchange.demands(first.source))

    def Watch(
        self, requests: Iterator[sim_bridge_pb2.WatchRequest], _: grpc.ServicerContext
    ) -> Iterator[sim_bridge_pb2.WatchResponse]:
        answer, score = None, None
        with ExitStack() as stack:
            for request in requests:
                if answer is None and request.source in self._recordings:
                    answer = Player(self._recordings[request.source], request, self._counts).answer
                elif answer is None:
                    answer = partial(self._exchange.answer, stack.enter_context(self._exchange.reader(request)))
                if request.HasField("score"):
                    score = self._walks.note(request.score, score)
                yield answer(request)

    def Walk(
        self, requests: Iterator[sim_bridge_pb2.WalkRequest], _: grpc.ServicerContext
    ) -> Iterator[sim_bridge_pb2.WalkResponse]:
        with self._worlds:
            yield from self._walk(requests)

    def _world(self, scenario: Scenario, vehicle: Vehicle) -> AbstractContextManager[Simulator | MeteredWorld]:
        if scenario.airsim is None:
            return nullcontext(Simulator(scenario, vehicle))
        return self._airsims.world(scenario.airsim, scenario, vehicle)

    def _walk(self, requests: Iterator[sim_bridge_pb2.WalkRequest]) -> Iterator[sim_bridge_pb2.WalkResponse]:
        world, is_placed, score = None, False, None
        for request in requests:
            with self.workers.turn(0):
                response = sim_bridge_pb2.WalkResponse()
                if world is None:
                    world = LeggedWorld(legged.read_scenario(required(request, "scenario")))
                    response = sim_bridge_pb2.WalkResponse(elevation=write_elevation(world.elevation))
                elif request.HasField("scenario"):
                    raise InputError("scenario belongs in the first request only")
                if request.HasField("score"):
                    score = self._walks.note(request.score, score)
                if request.HasField("start"):
                    pose, is_placed = world.place(legged.read_pose(request.start)), True
                    response.MergeFrom(legged.write_sensed(pose, world.truth()))
                elif request.HasField("command"):
                    if not is_placed:
                        raise InputError("start must come before the first command")
                    response = legged.write_sensed(
                        world.step(legged.read_velocities([request.command])[0]), world.truth()
                    )
            yield response
