"""The sim bridge's client."""

from pathlib import Path

from epinav.client.base import Client
from epinav.client.bridge_stream import BridgeStream
from epinav.core.errors import InputError
from epinav.core.scenario import Scenario, Truth
from epinav.core.sensors import Readings
from epinav.core.track import Track
from epinav.core.vehicle import Command, Vehicle
from epinav.rpc import simulation
from epinav.rpc.values import read_gate
from epinav.v1.sim_bridge_pb2 import FindGatesRequest, FlyRequest
from epinav.v1.sim_bridge_pb2_grpc import SimBridgeServiceStub


class SimBridgeClient(BridgeStream):
    """One simulated world, with the same `step` as a local one."""

    def __init__(
        self,
        scenario: Scenario,
        address: str | None = None,
        credentials: str | Path | None = None,
        timeout_s: float = 5.0,
        vehicle: Vehicle | None = None,
    ) -> None:
        opening = FlyRequest(scenario=simulation.write_scenario(scenario, vehicle or Vehicle()))
        super().__init__("Fly", FlyRequest, address, credentials, timeout_s)
        if scenario.airsim is not None:  # so that the bridge's own word on a hung AirSim arrives first
            self.timeout_s += 3 * scenario.airsim.timeout
        self._sense(opening)
        if scenario.airsim is not None and self._truth.touching is None:
            self.close()
            raise InputError(f"{self.name} is too old to know AirSim, and began its built-in simulator; upgrade it")

    def step(self, command: Command) -> Readings:
        """Apply a command until the next tick, and return what the sensors delivered."""
        return self._sense(FlyRequest(command=simulation.write_command(command), score=self._take_score()))

    def truth(self) -> Truth:
        """For the scorer alone."""
        return self._truth

    def _sense(self, request: FlyRequest) -> Readings:
        readings, self._truth = simulation.read_step(self._exchange(request))
        return readings


class LevelClient(Client):
    service = "sim_bridge"

    def track(self, sim: str) -> Track:
        """The gates that the AirSim level at `sim` has, as the bridge sees it."""
        found = self._call(SimBridgeServiceStub(self._channel).FindGates, FindGatesRequest(sim=sim))
        return Track(tuple(map(read_gate, found.gates)), "level")
