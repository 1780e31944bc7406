"""What a server asks of the service that it hosts."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import grpc
from prometheus_client import CollectorRegistry

from epinav.core.errors import InputError, UnavailableError
from epinav.models.folder import Model
from epinav.reactive.model import ReactiveModel

from .cores import usable_cores
from .settings import Settings
from .workers import Workers

_LONGEST_DEADLINE_S = 60.0
_NO_DEADLINE_S = 1e9
"""With no deadline set, gRPC says that centuries remain."""
_ANSWER_S = 0.02
"""Work stops this long before the deadline, so that its answer still arrives."""


class Service(ABC):
    """Its methods raise `EpinavError`, and the server turns that into a status."""

    descriptor: ClassVar[Any]
    add_to_server: ClassVar[Callable[[Any, grpc.Server], None]]
    working: int = 1
    waiting: int | None = 8
    """None leaves a place for every stream."""
    streams: int = 0
    streams_a_core: int | None = None
    """What a core keeps up with, beside the other services. With it, `streams` is only the most that is given."""
    can_use_cuda = False

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        """Quick. Anything slow belongs in `warm_up`."""
        if self.streams and settings.max_streams:
            self.streams = settings.max_streams
        elif self.streams_a_core:
            self.streams = min(self.streams, self.streams_a_core * usable_cores())
        waiting = self.streams if self.waiting is None else self.waiting
        self.settings, self.workers = settings, Workers(self.working, waiting, registry)
        if settings.require_cuda and not self.can_use_cuda:
            raise InputError("only perception and costmap can use CUDA")

    @abstractmethod
    def warm_up(self) -> None:
        """Load and compile all that any call could need."""

    @property
    def device(self) -> str:
        """Where its networks run, once it is warm."""
        return "cpu"

    def info(self) -> dict[str, Any]:
        """Its fields of `GetInfoResponse`."""
        return {}

    def close(self) -> None:  # noqa: B027 (most have nothing to close)
        """Called once no call is running."""

    def deadline(self, context: grpc.ServicerContext) -> "Deadline":
        remaining_s = context.time_remaining()
        return Deadline(context, self.settings.deadline_s if remaining_s > _NO_DEADLINE_S else remaining_s)


class ModelService(Service):
    """One that answers for a model."""

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        super().__init__(settings, registry)
        self.model = Model(settings.model)

    def info(self) -> dict[str, Any]:
        return {"model_hash": self.model.hash, "pose_axes": self.model.space.axes}


class FlightService(ModelService):
    """One that also has a part in flight with no map."""

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        super().__init__(settings, registry)
        self.reactive = ReactiveModel(settings.reactive_model)

    def info(self) -> dict[str, Any]:
        return super().info() | {"reactive_model_hash": self.reactive.hash}


class Deadline:
    def __init__(self, context: grpc.ServicerContext, remaining_s: float) -> None:
        self._context = context
        self._at_s = time.monotonic() + min(remaining_s, _LONGEST_DEADLINE_S) - min(_ANSWER_S, remaining_s / 4)

    def remaining_s(self) -> float:
        return self._at_s - time.monotonic()

    def check(self) -> None:
        if self.has_passed():
            raise UnavailableError("the deadline passed: allow longer, or ask for fewer cells")

    def has_passed(self) -> bool:
        """Or the caller has gone."""
        return self.remaining_s() < 0 or not self._context.is_active()
