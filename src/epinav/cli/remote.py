"""What a race, a flight and a walk share: where their parts are, and the folder that they leave."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from epinav.cli.common import progress, stop_on_signal
from epinav.core.errors import EpinavError, InputError, UnavailableError
from epinav.formats.output_folder import dated_folder, require_free, writing_to

if TYPE_CHECKING:
    from epinav.core.stop import Stop
    from epinav.core.track import Track
    from epinav.runs.fly_setup import FlyParts
    from epinav.runs.parts import Parts as RaceParts
    from epinav.runs.services import Services

Parts = TypeVar("Parts")
DroneParts = TypeVar("DroneParts", "RaceParts", "FlyParts")
Summary = TypeVar("Summary")

LEVEL = "level"
RemoteOption = Annotated[
    bool, typer.Option("--remote", help="Run through the services of epinav up or docker compose.")
]
ServiceOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=HOST:PORT", help="Where a service is, if not on its usual port here; may be repeated."),
]
CredentialsOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="For services given as NAME=tls://HOST:PORT.")
]
DroneSimOption = Annotated[
    str, typer.Option(metavar="NAME", envvar="EPINAV_SIM", help="builtin, or airsim://HOST:PORT.")
]
TrackFormatOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="epinav; or airsim, for x,y,z,qx,qy,qz,qw north-east-down, with the lowest gate put at 2 m.",
    ),
]


def quiet_grpc() -> None:
    """Call it before anything imports gRPC, which reads its verbosity once."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")


@dataclass(frozen=True)
class Run:
    """Making one checks its options, so make it first."""

    kind: str
    remote: bool
    addresses: list[str] | None
    credentials: Path | None
    out: Path | None
    overwrite: bool

    def __post_init__(self) -> None:
        if (self.addresses or self.credentials) and not self.remote:
            raise InputError("--service and --credentials go with --remote")
        if self.out is not None:
            require_free(self.out, self.overwrite)
        quiet_grpc()

    @property
    def services(self) -> Services | None:
        if not self.remote:
            return None
        from epinav.runs.services import Services

        return Services.parse(self.addresses or [], self.credentials)

    def level_track(self, sim: str) -> Track:
        from epinav.core.sim_address import BUILTIN, AirSimAddress

        if sim == BUILTIN:
            raise InputError(
                f"--track {LEVEL} needs --sim airsim://HOST:PORT; for a file of that name, write ./{LEVEL}"
            )
        address, services = AirSimAddress.parse(sim), self.services
        if services is None:
            from epinav.sim.airsim.level import level_track

            return level_track(address)
        from epinav.client.sim_bridge import LevelClient

        with _advising(), LevelClient(*services.of("sim_bridge"), address.timeout) as bridge:
            return bridge.track(sim)

    def carry_out(
        self,
        wire: Callable[[Services | None], AbstractContextManager[Parts]],
        into: Callable[[Path, Parts, Stop, Callable[[str, float], None]], Summary],
    ) -> tuple[Summary, Path]:
        with progress() as show, ExitStack() as stack:
            show("Warming up; the first run compiles for up to a minute", 0)
            with _advising():
                parts = stack.enter_context(wire(self.services))
            out = self.out or dated_folder(Path("runs"), self.kind)
            with stop_on_signal() as stop, writing_to(out, self.overwrite) as folder:
                return into(folder, parts, stop, show), out


@contextmanager
def closing_world(parts: DroneParts) -> Iterator[DroneParts]:
    with closing(parts.world):
        yield parts


@contextmanager
def _advising() -> Iterator[None]:
    try:
        yield
    except UnavailableError as error:
        advice = "Start the services with epinav up, or make services"
        if "AirSim at" in str(error):
            advice = "Start AirSim, or its stand-in with epinav serve airsim"
        elif "has connected" in str(error) or "has sent nothing" in str(error):
            advice = "Start the simulator's publisher"
        raise EpinavError(f"{error}. {advice}") from None
