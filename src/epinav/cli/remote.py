"""Options for a run whose parts, or whose simulator, are in other processes."""

import os
from pathlib import Path
from typing import Annotated

import typer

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
