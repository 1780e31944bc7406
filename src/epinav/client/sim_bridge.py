"""The sim bridge's client."""

import contextlib
import dataclasses
from pathlib import Path

from epinav.client.base import Client
from epinav.client.stream import Stream
from epinav.core.errors import EpinavError
from epinav.core.scenario import Scenario, Score, Truth
from epinav.core.sensors import Readings
from epinav.core.vehicle import Command, Vehicle
from epinav.rpc import simulation
from epinav.v1 import sim_bridge_pb2, sim_bridge_pb2_grpc


class SimBridgeClient(Client):
    """One simulated world, with the same `step` as a local one. It ends with its stream, so nothing is retried."""

    service = "sim_bridge"

    def __init__(
        self,
        scenario: Scenario,
        address: str | None = None,
        credentials: str | Path | None = None,
        timeout_s: float = 5.0,
        vehicle: Vehicle | None = None,
    ) -> None:
        super().__init__(address, credentials, timeout_s)
        self.info()
        self._stream = Stream(sim_bridge_pb2_grpc.SimBridgeServiceStub(self._channel).Fly, self._metadata, self.name)
        self._score: dict[str, float] | None = None
        self._exchange(sim_bridge_pb2.FlyRequest(scenario=simulation.write_scenario(scenario, vehicle or Vehicle())))

    def step(self, command: Command) -> Readings:
        """Apply a command until the next tick, and return what the sensors delivered."""
        return self._exchange(sim_bridge_pb2.FlyRequest(command=simulation.write_command(command), score=self._score))

    def truth(self) -> Truth:
        """For the scorer alone."""
        return self._truth

    def publish(self, score: Score) -> None:
        """It travels with the next step, and the bridge shows it as metrics."""
        self._score = {field.name: getattr(score, field.name) for field in dataclasses.fields(score)}

    def close(self) -> None:
        if self._score is not None:
            with contextlib.suppress(EpinavError):
                self._exchange(sim_bridge_pb2.FlyRequest(score=self._score))
        self._stream.close()
        super().close()

    def _exchange(self, request: sim_bridge_pb2.FlyRequest) -> Readings:
        self._score = None
        readings, self._truth = simulation.read_step(self._stream.exchange(request, self.timeout_s))
        return readings
