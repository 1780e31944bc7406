"""Frames in, sightings or latent samples out."""

from collections.abc import Iterator
from typing import Any

import grpc

from epinav.core.errors import EpinavError
from epinav.core.reactive import SAMPLES, Sampling
from epinav.perception.perceiver import Perceiver
from epinav.reactive.encoding import LatentEncoder
from epinav.rpc.sensing import read_frame, write_sighting
from epinav.rpc.simulation import write_camera
from epinav.rpc.steering import write_latents
from epinav.rpc.values import required
from epinav.v1 import perception_pb2, perception_pb2_grpc

from ..common.service import FlightService


class PerceptionService(FlightService):
    descriptor = perception_pb2.DESCRIPTOR.services_by_name["PerceptionService"]
    add_to_server = perception_pb2_grpc.add_PerceptionServiceServicer_to_server
    working, waiting, streams = 2, 30, 32

    def info(self) -> dict[str, Any]:
        manifest = self.model.manifest
        return super().info() | {"camera": write_camera(manifest.camera), "channels": manifest.channels}

    def warm_up(self) -> None:
        self._perceiver, self._encoder = Perceiver(self.model), LatentEncoder(self.reactive)
        if self.settings.require_cuda and self._perceiver.device != "cuda":
            raise EpinavError(
                "CUDA is required, but ONNX Runtime cannot use it: it needs onnxruntime-gpu and an NVIDIA GPU"
            )

    def Perceive(
        self, requests: Iterator[perception_pb2.PerceiveRequest], _: grpc.ServicerContext
    ) -> Iterator[perception_pb2.PerceiveResponse]:
        for request in requests:
            with self.workers.turn(self.settings.deadline_s) as timing:
                sighting = self._perceiver.perceive(read_frame(required(request, "frame")))
            yield perception_pb2.PerceiveResponse(sighting=write_sighting(sighting), timing=vars(timing))

    def Encode(
        self, requests: Iterator[perception_pb2.EncodeRequest], _: grpc.ServicerContext
    ) -> Iterator[perception_pb2.EncodeResponse]:
        for request in requests:
            sampling = Sampling(request.samples if request.HasField("samples") else SAMPLES, not request.no_dropout)
            with self.workers.turn(self.settings.deadline_s) as timing:
                latents = self._encoder.encode(read_frame(required(request, "frame")), sampling)
            yield perception_pb2.EncodeResponse(latents=write_latents(latents), timing=vars(timing))
