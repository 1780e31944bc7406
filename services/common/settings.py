"""How a server is set up. The defaults are safe on any network."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path

from epinav.core.errors import InputError

METRICS_PORT_OFFSET = 100
_MOST_WORKERS, _MOST_STREAMS = 1024, 1000


@dataclass(frozen=True)
class Settings:
    """One server's.

    Attributes:
        port, metrics_port: Zero picks a free one.
        credentials: A folder with a certificate, its key and a token, which calls and metrics then need.
        insecure: Serve beyond loopback whatever has no TLS and token.
        plain_metrics: Leave metrics without TLS and token, even with credentials.
        deadline_s: Of a call that brings none.
        keepalive_s: A client that is silent for this long is pinged, and has as long again to answer.
        allowed_sims, recordings: The AirSims that the sim bridge may reach, and the recordings that it plays.
        workers: How many plans the planner makes at once. More than one take a process each.
        max_streams: Replaces the service's own limit.
    """

    port: int = 0
    metrics_port: int = 0
    host: str = "127.0.0.1"
    model: str = "epistemic"
    redis_url: str | None = None
    credentials: Path | None = None
    insecure: bool = False
    plain_metrics: bool = False
    require_cuda: bool = False
    deadline_s: float = 5.0
    keepalive_s: float = 5.0
    foothold_model: str = "broad"
    reactive_model: str = "reactive"
    allowed_sims: tuple[str, ...] = ()
    recordings: tuple[Path, ...] = ()
    workers: int = 1
    max_streams: int | None = None

    def __post_init__(self) -> None:
        try:
            is_loopback = self.is_loopback
        except ValueError:
            raise InputError(f"--host must be an IP address of this machine, got {self.host!r}") from None
        if not (is_loopback or self.credentials or self.insecure):
            raise InputError(
                f"serving on {self.host} needs TLS and a token: add --open-as HOST or --credentials DIR, "
                "or --insecure on a private network"
            )
        if not (0 <= self.port < 65536 and 0 <= self.metrics_port < 65536):
            raise InputError(f"ports must be below 65536, got {self.port} and {self.metrics_port} for metrics")
        if not 0 < self.deadline_s < 1e6:
            raise InputError(f"--deadline must be a positive number of seconds, got {self.deadline_s}")
        if not 1 <= self.workers <= _MOST_WORKERS:
            raise InputError(f"--workers must be from 1 to {_MOST_WORKERS}, got {self.workers}")
        if self.max_streams is not None and not 1 <= self.max_streams <= _MOST_STREAMS:
            raise InputError(f"--max-streams must be from 1 to {_MOST_STREAMS}, got {self.max_streams}")

    @property
    def ip(self) -> str:
        return "127.0.0.1" if self.host == "localhost" else self.host

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.ip).is_loopback

    def address(self, port: int) -> str:
        return f"[{self.ip}]:{port}" if ":" in self.ip else f"{self.ip}:{port}"
