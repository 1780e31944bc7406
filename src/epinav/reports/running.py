"""From a setup of any kind to its run folder: the one place where a race, a flight or a walk is wired."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from epinav.core.errors import InputError
from epinav.core.sim_address import BUILTIN, IsaacAddress
from epinav.core.stop import Stop

if TYPE_CHECKING:
    from collections.abc import Iterator

    from epinav.runs.fly_setup import FlySetup
    from epinav.runs.fly_summary import FlySummary
    from epinav.runs.services import Services
    from epinav.runs.setup import RaceSetup
    from epinav.runs.summary import Summary
    from epinav.runs.walk_scorer import WalkSummary
    from epinav.runs.walk_setup import WalkSetup

AnySetup: TypeAlias = "RaceSetup | FlySetup | WalkSetup"
AnySummary: TypeAlias = "Summary | FlySummary | WalkSummary"
RunInto: TypeAlias = Callable[[Path, Stop, Callable[[str, float], None]], AnySummary]


class RefusedWalkError(InputError):
    """On this costmap the start or the goal is barred, or no route joins them."""


@contextmanager
def ready(setup: AnySetup, services: Services | None = None) -> Iterator[RunInto]:
    """Warm up its parts, here or in `services`. Yields the run, as a function of its folder, a stop and progress."""
    with ExitStack() as stack:
        yield _WIRING[setup.kind](setup, services, stack)


# Each imports only what it wires: a run through the services loads no simulator, and a local one no gRPC.


def _race(setup: RaceSetup, services: Services | None, stack: ExitStack) -> RunInto:
    from epinav.reports.run_folder import race_into

    if services is not None:
        from epinav.runs.remote import remote_parts

        parts = stack.enter_context(remote_parts(setup, services))
    else:
        from epinav.runs.local import local_parts

        stack.enter_context(closing((parts := local_parts(setup)).world))
    return lambda folder, stop, show: race_into(folder, setup, parts, stop, show)


def _fly(setup: FlySetup, services: Services | None, stack: ExitStack) -> RunInto:
    from epinav.reports.fly_folder import fly_into

    if services is not None:
        from epinav.runs.remote_fly import remote_fly_parts

        parts = stack.enter_context(remote_fly_parts(setup, services))
    else:
        from epinav.runs.fly_setup import local_fly_parts

        stack.enter_context(closing((parts := local_fly_parts(setup)).world))
    return lambda folder, stop, show: fly_into(folder, setup, parts, stop, show)


def _walk(setup: WalkSetup, services: Services | None, stack: ExitStack) -> RunInto:
    from epinav.reports.walk_folder import walk_into
    from epinav.runs.walk import Walk

    if setup.sim != BUILTIN:
        from epinav.runs.streamed_walk import streamed_walk_parts

        parts = stack.enter_context(streamed_walk_parts(setup, IsaacAddress.parse(setup.sim), services))
    elif services is not None:
        from epinav.runs.remote_walk import remote_walk_parts

        parts = stack.enter_context(remote_walk_parts(setup, services))
    else:
        from epinav.runs.walk_setup import local_walk_parts

        parts = local_walk_parts(setup)
    try:
        walk = Walk(setup, parts)
    except InputError as error:
        raise RefusedWalkError(str(error)) from error
    return lambda folder, stop, show: walk_into(folder, walk, stop, show)


_WIRING: dict[str, Callable[..., RunInto]] = {"race": _race, "fly": _fly, "walk": _walk}
