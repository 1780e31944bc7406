"""`epinav serve airsim`"""

from pathlib import Path

from epinav.cli.common import stop_on_signal
from epinav.core.errors import InputError

_MOST_SETTINGS_BYTES = 1 << 20


def serve_airsim(
    host: str | None,
    port: int | None,
    insecure: bool,
    check: bool,
    dialect: str | None,
    settings: Path | None,
    track: Path | None,
    track_format: str,
    seed: int | None,
    gusts: bool,
    faults: list[str] | None,
) -> None:
    from epinav.core.sim_address import AIRSIM_PORT
    from epinav.formats.track_file import read_track
    from epinav_services.airsim.options import Faults, Options
    from epinav_services.airsim.server import AirSimServer
    from epinav_services.common.logs import log, log_as_json
    from epinav_services.common.settings import Settings

    where = Settings(AIRSIM_PORT if port is None else port, host=host or "127.0.0.1", insecure=True)
    if not (where.is_loopback or insecure):
        raise InputError(f"AirSim's protocol has no TLS and no token, so serving on {host} needs --insecure")
    if settings is not None and settings.stat().st_size > _MOST_SETTINGS_BYTES:
        raise InputError(f"{settings} is larger than the limit of {_MOST_SETTINGS_BYTES >> 20} MB")
    text = settings and settings.read_text(encoding="utf-8-sig", errors="replace")
    gates = track and read_track(track, track_format)
    options = Options(dialect or "airsim", text, gates, seed or 0, gusts, Faults(*faults or ()))
    log_as_json("airsim")
    with stop_on_signal() as stop, AirSimServer(options, where.ip, 0 if check else where.port) as server:
        log("ready", address=where.address(server.port), dialect=options.dialect)
        stop.wait(0 if check else None)
