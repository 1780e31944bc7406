"""Frames in, sightings or latent samples out."""

from collections.abc import Iterator, Sequence
from typing import Any

import grpc
from prometheus_client import CollectorRegistry, Summary

from epinav.core.reactive import SAMPLES, Sampling
from epinav.core.sensors import Frame, Sighting
from epinav.perception.perceiver import Perceiver
from epinav.reactive.encoding import LatentEncoder
from epinav.rpc.sensing import read_frame, write_sighting
from epinav.rpc.simulation import write_camera
from epinav.rpc.steering import write_latents
from epinav.rpc.values import required
from epinav.v1 import perception_pb2, perception_pb2_grpc

from ..common.batches import Batches
from ..common.service import FlightService
from ..common.settings import Settings

_LARGEST_BATCH = 16


class PerceptionService(FlightService):
    descriptor = perception_pb2.DESCRIPTOR.services_by_name["PerceptionService"]
    add_to_server = perception_pb2_grpc.add_PerceptionServiceServicer_to_server
    working, waiting, streams, streams_a_core = 2, None, 20, 6
    can_use_cuda = True

    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        super().__init__(settings, registry)
        self._batches = Batches(self._perceive_all, self.working, _LARGEST_BATCH)
        self._sizes = Summary("epinav_batch_frames", "Read in one run of the network", registry=registry)

    def info(self) -> dict[str, Any]:
        manifest = self.model.manifest
        return super().info() | {"camera": write_camera(manifest.camera), "channels": manifest.channels}

    def warm_up(self) -> None:
        self._perceiver, self._encoder = Perceiver(self.model), LatentEncoder(self.reactive)

    @property
    def device(self) -> str:
        return self._perceiver.device

    def Perceive(
        self, requests: Iterator[perception_pb2.PerceiveRequest], _: grpc.ServicerContext
    ) -> Iterator[perception_pb2.PerceiveResponse]:
        for request in requests:
            frame = read_frame(required(request, "frame"))
            self._perceiver.check(frame.pixels[None])  # or one robot's bad frame would fail the others'
            sighting, timing = self._batches(frame)
            self.workers.note(timing)
            yield perception_pb2.PerceiveResponse(sighting=write_sighting(sighting), timing=vars(timing))

    def Encode(
        self, requests: Iterator[perception_pb2.EncodeRequest], _: grpc.ServicerContext
    ) -> Iterator[perception_pb2.EncodeResponse]:
        for request in requests:
            sampling = Sampling(request.samples if request.HasField("samples") else SAMPLES, not request.no_dropout)
            with self.workers.turn(self.settings.deadline_s) as timing:
                latents = self._encoder.encode(read_frame(required(request, "frame")), sampling)
            yield perception_pb2.EncodeResponse(latents=write_latents(latents), timing=vars(timing))

    def _perceive_all(self, frames: Sequence[Frame]) -> list[Sighting]:
        self._sizes.observe(len(frames))
        return self._perceiver.perceive_all(frames)
