"""The simulator that a scenario names."""

from epinav.core.scenario import Scenario
from epinav.core.vehicle import Vehicle
from epinav.sim.airsim.world import AirSimWorld
from epinav.sim.simulator import Simulator


def open_world(scenario: Scenario, vehicle: Vehicle) -> Simulator | AirSimWorld:
    address = scenario.airsim
    return Simulator(scenario, vehicle) if address is None else AirSimWorld(address, scenario, vehicle)
