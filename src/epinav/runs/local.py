"""Wire a race from objects in this process."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from epinav.core.plan import Plan, PlanRequest
from epinav.core.sensors import Frame, Sighting
from epinav.filtering.filter import Filter
from epinav.filtering.noise_models import NoiseModel
from epinav.models.field_slice import position_sd_slice
from epinav.perception.perceiver import Perceiver
from epinav.planning.planner import Planner
from epinav.runs.navigator import GATES_AHEAD
from epinav.runs.noise_choice import named_noise
from epinav.runs.parts import Parts
from epinav.runs.setup import RaceSetup
from epinav.sim.simulator import Simulator


@dataclass(frozen=True)
class _Pending:
    future: Future[Plan]

    def poll(self, wait: bool = False) -> Plan | None:
        return self.future.result() if wait or self.future.done() else None


class LocalPlanning:
    """In real time plans are made on a second thread, so that the tracker keeps its rate."""

    def __init__(self, planner: Planner, in_background: bool) -> None:
        self._planner = planner
        self._executor = ThreadPoolExecutor(1, "planner") if in_background else None

    def submit(self, request: PlanRequest) -> _Pending:
        if self._executor is not None:
            return _Pending(self._executor.submit(self._planner.plan, request))
        future: Future[Plan] = Future()
        future.set_result(self._planner.plan(request))
        return _Pending(future)


@dataclass(frozen=True)
class LocalPerception:
    perceiver: Perceiver
    noise: NoiseModel

    def perceive(self, frame: Frame) -> Sighting:
        return self.noise.read(frame, self.perceiver.perceive(frame))


def local_parts(setup: RaceSetup) -> Parts:
    """Every part is compiled and warm when this returns."""
    model, scenario = setup.model, setup.scenario
    noise, planner = named_noise(setup.filter, model), Planner(model)
    estimator = Filter(model, setup.map.gates, setup.start, setup.vehicle, noise)
    planner.warm_up(GATES_AHEAD, rare_shapes=scenario.realtime)
    perception, planning = LocalPerception(Perceiver(model), noise), LocalPlanning(planner, scenario.realtime)
    return Parts(Simulator(scenario, setup.vehicle), perception, estimator, planning, partial(position_sd_slice, model))
