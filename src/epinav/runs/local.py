"""Wire a race from objects in this process."""

import importlib.util
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from epinav.core.errors import EpinavError
from epinav.core.plan import Plan, PlanRequest
from epinav.core.scenario import Scenario
from epinav.core.sensors import Frame, Sighting
from epinav.core.vehicle import Vehicle
from epinav.filtering.filter import Filter
from epinav.filtering.noise_models import NoiseModel
from epinav.models.field_slice import position_sd_slice
from epinav.perception.perceiver import Perceiver
from epinav.planning.planner import Planner
from epinav.runs.navigator import gates_ahead
from epinav.runs.noise_choice import named_noise
from epinav.runs.parts import Parts, World
from epinav.runs.setup import RaceSetup
from epinav.sim.worlds import open_world

if TYPE_CHECKING:
    from epinav.planning.paper.planner import PaperPlanner


@dataclass(frozen=True)
class _Pending:
    future: Future[Plan]

    def poll(self, wait: bool = False) -> Plan | None:
        return self.future.result() if wait or self.future.done() else None


class LocalPlanning:
    """In real time plans are made on a second thread, so that the tracker keeps its rate."""

    def __init__(self, plan: Callable[[PlanRequest], Plan], in_background: bool) -> None:
        self._plan = plan
        self._executor = ThreadPoolExecutor(1, "planner") if in_background else None

    def submit(self, request: PlanRequest) -> _Pending:
        if self._executor is not None:
            return _Pending(self._executor.submit(self._plan, request))
        future: Future[Plan] = Future()
        future.set_result(self._plan(request))
        return _Pending(future)


@dataclass(frozen=True)
class LocalPerception:
    perceiver: Perceiver
    noise: NoiseModel

    def perceive(self, frame: Frame) -> Sighting:
        return self.noise.read(frame, self.perceiver.perceive(frame))


def paper_planner(name: str, seeds: Planner) -> "PaperPlanner":
    """`paper` or `paper-learned`, and after a colon the number of iterations."""
    if importlib.util.find_spec("torch") is None:
        raise EpinavError("the paper's planner needs PyTorch: install epinav with its train extra")
    from epinav.perception.networks import differentiable_cycle
    from epinav.planning.paper.objective import Noise
    from epinav.planning.paper.planner import ITERATIONS, PaperPlanner

    kind, _, iterations = name.partition(":")
    noise = Noise(seeds.model, differentiable_cycle(seeds.model), learned=kind == "paper-learned")
    return PaperPlanner(seeds, noise, int(iterations or ITERATIONS))


def local_parts(setup: RaceSetup, world: Callable[[Scenario, Vehicle], World] = open_world) -> Parts:
    """Every part is compiled and warm when this returns. Close the world afterwards, if it is AirSim's."""
    model, scenario = setup.model, setup.scenario
    with ExitStack() as on_failure:  # AirSim may refuse, and should not wait for the warm-up to say so
        opened = on_failure.enter_context(closing(world(scenario, setup.vehicle)))
        noise, planner = named_noise(setup.filter, model), Planner(model)
        estimator = Filter(model, setup.map.gates, setup.start, setup.vehicle, noise)
        planner.warm_up(gates_ahead(setup.map), rare_shapes=scenario.realtime)
        plan = paper_planner(setup.planner, planner).plan if setup.has_paper_planner else planner.plan
        perception, planning = LocalPerception(Perceiver(model), noise), LocalPlanning(plan, scenario.realtime)
        on_failure.pop_all()
    return Parts(opened, perception, estimator, planning, partial(position_sd_slice, model))
