"""Wire a race from the services."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from epinav.client import CostmapClient, FilterClient, PerceptionClient, PlannerClient, SimBridgeClient
from epinav.client.base import Client
from epinav.core.errors import EpinavError, InputError, ModelMismatchError, WarmingUpError
from epinav.core.grid import Extent, Grid
from epinav.core.track import Landmark
from epinav.models.field_slice import position_sd_slice
from epinav.models.folder import Model
from epinav.rpc.transport import PORTS
from epinav.runs.parts import Parts
from epinav.runs.setup import RaceSetup

_LOCKSTEP_WAIT_S, _WARM_UP_S = 15.0, 180.0
_REALTIME_TIMEOUT_S, _REALTIME_PLAN_TIMEOUT_S = 0.1, 0.5
_TLS = "tls://"


@dataclass(frozen=True)
class Services:
    """Where they are. Addresses that begin `tls://` use the credentials, and unnamed services are on this machine."""

    addresses: Mapping[str, str] = field(default_factory=dict)
    credentials: Path | None = None

    @classmethod
    def parse(cls, assignments: Sequence[str], credentials: Path | None) -> "Services":
        """From `NAME=HOST:PORT`."""
        addresses = dict(
            assignment.replace("sim-bridge=", "sim_bridge=").partition("=")[::2] for assignment in assignments
        )
        for name, address in addresses.items():
            if name not in PORTS or not address.rpartition(":")[2].isdecimal():
                raise InputError(
                    f"--service takes NAME=HOST:PORT, with a name from {', '.join(PORTS)}; got {name}={address}"
                )
            if address.startswith(_TLS) and credentials is None:
                raise InputError(f"{address} needs --credentials")
        if credentials is not None and not any(address.startswith(_TLS) for address in addresses.values()):
            raise InputError(f"--credentials is used only for addresses like --service planner={_TLS}HOST:PORT")
        return cls(addresses, credentials)

    def of(self, name: str) -> tuple[str | None, Path | None]:
        address = self.addresses.get(name, "")
        return address.removeprefix(_TLS) or None, self.credentials if address.startswith(_TLS) else None


class _Probe(Client):
    def __init__(self, name: str, services: Services) -> None:
        self.service = name
        super().__init__(*services.of(name))

    def require_ready_with(self, model: Model) -> None:
        try:
            served = self.info().model_hash
        except WarmingUpError:
            served = self.info(_WARM_UP_S).model_hash
        if served not in ("", model.hash):
            raise ModelMismatchError(
                f"{self.name} has loaded model_hash {served}, not {model.name} ({model.hash}): "
                "give the services and the race the same --model"
            )


@contextmanager
def remote_parts(setup: RaceSetup, services: Services) -> Iterator[Parts]:
    """In lockstep the race waits for a service that is restarting. In real time it flies on without."""
    model, scenario, realtime = setup.model, setup.scenario, setup.scenario.realtime
    timeout_s, patience_s = (_REALTIME_TIMEOUT_S, 0.0) if realtime else (_LOCKSTEP_WAIT_S, _LOCKSTEP_WAIT_S)
    plan_timeout_s = _REALTIME_PLAN_TIMEOUT_S if realtime else _LOCKSTEP_WAIT_S
    if setup.has_paper_planner or ":" in setup.filter:
        raise InputError("the paper's planner and your own noise models run only without --remote")
    for name in PORTS:
        with _Probe(name, services) as probe:
            probe.require_ready_with(model)
    with ExitStack() as stack:
        use = stack.enter_context
        planner = use(PlannerClient(*services.of("planner"), plan_timeout_s, model.hash))
        costmap = use(CostmapClient(*services.of("costmap")))
        perception = use(PerceptionClient(*services.of("perception"), timeout_s, patience_s))
        robot = (f"race-{secrets.token_hex(4)}", setup.map.gates, setup.start, *services.of("filter"))
        estimator = use(FilterClient(*robot, timeout_s, patience_s, setup.vehicle, setup.filter, model.hash))
        world = use(SimBridgeClient(scenario, *services.of("sim_bridge"), vehicle=setup.vehicle))

        def slice_field(landmarks: Sequence[Landmark], extent: Extent) -> Grid:
            try:
                return costmap.slice(landmarks, extent)
            except EpinavError:  # a flown race must not lose its report
                return position_sd_slice(model, landmarks, extent)

        yield Parts(world, perception, estimator, planner, slice_field, world.publish)
