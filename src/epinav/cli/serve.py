"""`epinav serve` and `epinav credentials`"""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from epinav.cli.common import stop_on_signal
from epinav.cli.remote import TrackFormatOption, quiet_grpc
from epinav.cli.serve_airsim import serve_airsim
from epinav.core.errors import InputError
from epinav.rpc.transport import PORTS

CREDENTIALS = Path("credentials")


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(f"--{name}", envvar=f"EPINAV_{name.upper().replace('-', '_')}", metavar=metavar, help=text)


ServedModel = Annotated[str, _option("model", "NAME|DIR", "A bundled model or a model folder.")]
ServedFootholdModel = Annotated[str, _option("foothold-model", "NAME|DIR", "For the costs of terrain.")]
ServedReactiveModel = Annotated[str, _option("reactive-model", "NAME|DIR", "For flight with no map.")]
RedisUrl = Annotated[
    str | None, _option("redis-url", "URL", "For checkpoints and maps. Without it they stay in memory.")
]


def serve(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME",
            help=f"One of {', '.join(PORTS)}; or airsim, the built-in simulator behind AirSim's protocol.",
        ),
    ],
    port: Annotated[
        int | None, _option("port", "P", "7451 to 7455 by default, in the order above, and 41451; 0 for any.")
    ] = None,
    metrics_port: Annotated[int | None, _option("metrics-port", "P", "The port plus 100 by default.")] = None,
    host: Annotated[str | None, _option("host", "IP", "Where to listen. [default: 127.0.0.1]")] = None,
    model: ServedModel = "epistemic",
    foothold_model: ServedFootholdModel = "broad",
    reactive_model: ServedReactiveModel = "reactive",
    redis_url: RedisUrl = None,
    open_as: Annotated[
        str | None,
        _option("open-as", "HOST", "Listen on every interface with TLS and a token, made in ./credentials for HOST."),
    ] = None,
    credentials: Annotated[
        Path | None, _option("credentials", "DIR", "Your own certificate.pem, key.pem and token.")
    ] = None,
    insecure: Annotated[bool, _option("insecure", None, "Allow any --host with no TLS and no token.")] = False,
    plain_metrics: Annotated[bool, _option("plain-metrics", None, "Serve metrics with no TLS and no token.")] = False,
    require_cuda: Annotated[
        bool, _option("require-cuda", None, "For perception and costmap: fail unless it runs on a GPU.")
    ] = False,
    deadline: Annotated[float, _option("deadline", "SECONDS", "For calls that bring none.")] = 5.0,
    workers: Annotated[
        int | None, _option("workers", "N", "For planner: plans made at once. One for each core by default.")
    ] = None,
    max_streams: Annotated[
        int | None,
        _option(
            "max-streams", "N", "Robots served at once. [default: 6 a core up to 20 for perception and filter, or 32]"
        ),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Load and warm up, then exit without listening.")] = False,
    allow_sim: Annotated[
        list[str] | None,
        _option(
            "allow-sim",
            "airsim://HOST:PORT",
            "For sim_bridge: one that runs may use, besides loopback; may be repeated.",
        ),
    ] = None,
    replay: Annotated[
        list[Path] | None,
        _option("replay", "PATH", "For sim_bridge: a recording to offer as a source; may be repeated."),
    ] = None,
    dialect: Annotated[
        str | None, typer.Option(metavar="NAME", help="For airsim: airsim, airsim-1.5, colosseum or cosys.")
    ] = None,
    sim_settings: Annotated[
        Path | None, typer.Option("--settings", metavar="FILE", help="For airsim: a settings.json.")
    ] = None,
    track: Annotated[Path | None, typer.Option(metavar="FILE", help="For airsim: gates to put in the level.")] = None,
    track_format: TrackFormatOption = "epinav",
    seed: Annotated[
        int | None, typer.Option(metavar="S", min=0, help="For airsim: of the scenery and the noise.")
    ] = None,
    gusts: Annotated[bool, typer.Option("--gusts", help="For airsim: gusts, and a mass that is a little off.")] = False,
    fault: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="For airsim: as docs/airsim.md lists; may be repeated.")
    ] = None,
) -> None:
    """Run one service until SIGTERM or Ctrl-C. Logs are JSON lines on stderr."""
    name = name.replace("-", "_")
    if name not in (*PORTS, "airsim"):
        raise InputError(f"unknown service {name!r}: choose from {', '.join(PORTS)}, airsim")
    if name == "airsim":
        if open_as or credentials:
            raise InputError("AirSim's protocol has no TLS and no token")
        return serve_airsim(host, port, insecure, check, dialect, sim_settings, track, track_format, seed, gusts, fault)
    if dialect or sim_settings or track or seed or gusts or fault:
        raise InputError("--dialect, --settings, --track, --seed, --gusts and --fault are for epinav serve airsim")
    if open_as and credentials:
        raise InputError("give --open-as or --credentials, not both")
    quiet_grpc()  # these are read when the libraries load, so they come before them
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("PROMETHEUS_DISABLE_CREATED_SERIES", "True")
    from epinav_services.common import server
    from epinav_services.common.cores import usable_cores
    from epinav_services.common.logs import log_as_json
    from epinav_services.common.settings import METRICS_PORT_OFFSET, Settings

    if open_as:
        credentials, host = _make_credentials(CREDENTIALS, open_as), host or "0.0.0.0"
    port = PORTS[name] if port is None else port
    metrics_port = port and port + METRICS_PORT_OFFSET if metrics_port is None else metrics_port
    flags = (insecure, plain_metrics, require_cuda)
    settings = Settings(
        port,
        metrics_port,
        host or "127.0.0.1",
        model,
        redis_url,
        credentials,
        *flags,
        deadline,
        foothold_model=foothold_model,
        reactive_model=reactive_model,
        allowed_sims=tuple(allow_sim or ()),
        recordings=tuple(replay or ()),
        workers=usable_cores() if workers is None else workers,
        max_streams=max_streams,
    )
    log_as_json(name)
    if check:
        server.Server(name, settings).warm_up()
        return None
    with stop_on_signal() as stop:
        server.serve(name, settings, stop)
    return None


def credentials(
    host: Annotated[str, typer.Argument(metavar="HOST", help="The name or address that robots reach the server by.")],
    out: Annotated[Path, typer.Option(metavar="DIR")] = CREDENTIALS,
) -> None:
    """Make a certificate and a token: DIR/server for the service, and DIR/robot to copy to robots."""
    _make_credentials(out, host)


def _make_credentials(folder: Path, host: str) -> Path:
    from epinav_services.common.certificates import ensure_credentials

    server, robot = ensure_credentials(folder, host)
    print(f"The server's credentials are in {server.resolve()}.")
    print(f"Copy {robot.resolve()} to each robot, and connect to {host}.", flush=True)
    return Path(server)
