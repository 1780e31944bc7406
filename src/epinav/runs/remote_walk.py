"""Wire a walk from the services."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from epinav.client import CostmapClient, PlannerClient, QuadrupedClient
from epinav.runs.services import LOCKSTEP_WAIT_S, Services
from epinav.runs.walk_setup import Guidance, WalkParts, WalkSetup


@contextmanager
def remote_guidance(setup: WalkSetup, services: Services) -> Iterator[Guidance]:
    """The walk waits for a planner that is restarting."""
    services.require_ready(["costmap", "planner"], setup.model)
    with (
        CostmapClient(*services.of("costmap"), 2 * LOCKSTEP_WAIT_S) as costmap,
        PlannerClient(*services.of("planner"), LOCKSTEP_WAIT_S) as planner,
    ):
        yield partial(costmap.layers, model_hash=setup.model.hash), planner.lead


@contextmanager
def remote_walk_parts(setup: WalkSetup, services: Services) -> Iterator[WalkParts]:
    with remote_guidance(setup, services) as guidance:
        services.require_ready(["sim_bridge"], setup.model)
        with QuadrupedClient(setup.scenario, *services.of("sim_bridge"), LOCKSTEP_WAIT_S) as world:
            yield WalkParts(world, *guidance, world.publish)
