"""Readings in, beliefs out, a stream a robot."""

from collections.abc import Iterator
from functools import cache, partial

import grpc
import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, Summary

from epinav.core.belief import Belief, Sensor, Verdict
from epinav.core.errors import InputError
from epinav.filtering.filter import Filter
from epinav.rpc.sensing import write_estimate
from epinav.rpc.values import required
from epinav.runs.noise_choice import built_in_noise
from epinav.v1 import filter_pb2, filter_pb2_grpc

from ..common.service import ModelService
from ..common.settings import Settings
from ..common.store import open_store
from .checkpoints import Checkpoints
from .session import Session

MAX_READINGS = 2000


class FilterService(ModelService):
    descriptor = filter_pb2.DESCRIPTOR.services_by_name["FilterService"]
    add_to_server = filter_pb2_grpc.add_FilterServiceServicer_to_server
    working, waiting, streams, streams_a_core = 1, None, 20, 6

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        super().__init__(settings, registry)
        self._noise = cache(partial(built_in_noise, model=self.model))
        self._checkpoints = Checkpoints(open_store(settings.redis_url, registry))
        outcomes = Counter("epinav_measurements", "What became of each", ["sensor", "verdict"], registry=registry)
        nis = Summary("epinav_nis", "Of fused measurements, per degree of freedom", ["sensor"], registry=registry)
        self._outcomes = {(s, v): outcomes.labels(s.value, v.value) for s in Sensor for v in Verdict}
        self._nis = {sensor: nis.labels(sensor.value) for sensor in Sensor}
        Gauge("epinav_robots", "Open streams", registry=registry).set_function(lambda: len(self._checkpoints.sessions))
        Gauge("epinav_largest_sd_meters", "Of any robot's position", registry=registry).set_function(self._largest_sd_m)

    def warm_up(self) -> None:
        Filter(self.model, (), Belief.at_rest(np.zeros(3)))

    def close(self) -> None:
        self._checkpoints.close()

    def Track(
        self, requests: Iterator[filter_pb2.TrackRequest], _: grpc.ServicerContext
    ) -> Iterator[filter_pb2.TrackResponse]:
        first = next(requests, filter_pb2.TrackRequest())
        opening = required(first, "opening")
        with self.workers.turn(self.settings.deadline_s):
            session = Session(opening, self.model, self._noise(opening.noise_model or "calibrated"))
        with self._checkpoints.holding(session):
            yield self._answer(session, first)
            for request in requests:
                if request.HasField("opening"):
                    raise InputError("opening belongs in the first request only")
                yield self._answer(session, request)

    def _answer(self, session: Session, request: filter_pb2.TrackRequest) -> filter_pb2.TrackResponse:
        if session.ousted is not None:
            raise session.ousted
        count = sum(
            max(len(b.motions) + len(b.fixes) + len(b.sightings), 1) for b in request.batches[: MAX_READINGS + 1]
        )
        if count > MAX_READINGS:
            raise InputError(f"batches may hold {MAX_READINGS} readings in all, got {count}")
        with self.workers.turn(self.settings.deadline_s) as timing:
            estimates = [session.apply(batch) for batch in request.batches]
        for outcome in (outcome for estimate in estimates if estimate for outcome in estimate.outcomes):
            self._outcomes[outcome.sensor, outcome.verdict].inc()
            if outcome.verdict is Verdict.FUSED and outcome.nis is not None:
                self._nis[outcome.sensor].observe(outcome.nis)
        estimate = session.estimate
        if not session.store_is_up:
            estimate = estimate.with_troubles("Redis is unavailable: no checkpoints", estimate.degraded)
        response = write_estimate(estimate)
        response.sequence, response.checkpointed_sequence = session.sequence, session.saved_sequence
        response.epoch, response.timing.queue_s, response.timing.compute_s = (
            session.epoch,
            timing.queue_s,
            timing.compute_s,
        )
        return response

    def _largest_sd_m(self) -> float:
        beliefs = [session.estimate.belief for session in list(self._checkpoints.sessions.values())]
        return max((float(belief.covariance[:3, :3].trace()) ** 0.5 for belief in beliefs), default=0.0)
