"""Other ways to judge a sighting, plugged in as a researcher's own would be: `--filter benchmarks.rivals:Ensemble`.

Each judges the model's own sighting, and gets the filter's bias states, which only help it.
"""

import dataclasses
import json
from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.sensors import Frame, FrameQuality, Sighting
from epinav.filtering.noise_models import CalibratedNoise, Noise, NoiseModel
from epinav.models.folder import Model
from epinav.models.runtime import onnx_session

MEMBERS, TUNING_FILE = 5, "tuning.json"
_DROPOUT_RATE, _DROPOUT_SAMPLES = 0.1, 20


def folder_of(model: Model) -> Path:
    return Path("runs/benchmarks/rivals") / model.hash


def _trained(model: Model, file_name: str) -> bytes:
    if not (folder_of(model) / file_name).exists():
        raise InputError(f"the rivals are not trained: make benchmark-train_rivals ARGS='--model {model.name}'")
    return (folder_of(model) / file_name).read_bytes()


class _Tuned(NoiseModel):
    @cached_property
    def tuning(self) -> Array:
        return np.array(json.loads(_trained(self.model, TUNING_FILE))[type(self).__name__])


class Constant(_Tuned):
    """One full covariance, of the errors on held-out training images."""

    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        return self.drifting(np.linalg.cholesky(self.tuning))


class _Disagreement(_Tuned):
    @abstractmethod
    def spread(self, frame: Frame, sighting: Sighting) -> Array:
        """The sd of several readings of one frame."""

    def read(self, frame: Frame, sighting: Sighting) -> Sighting:
        floor, gain = self.tuning
        return dataclasses.replace(sighting, learned_sd=np.hypot(floor, gain * self.spread(frame, sighting)))

    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        return self.drifting(np.diag(sighting.learned_sd))


class Ensemble(_Disagreement):
    """The model's network and four more, each from its own random start (Lakshminarayanan et al. 2017)."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._members = [onnx_session(_trained(model, f"member-{member}.onnx")) for member in range(1, MEMBERS)]

    def spread(self, frame: Frame, sighting: Sighting) -> Array:
        poses = [member.run(["poses"], {"frames": frame.pixels[None]})[0][0] for member in self._members]
        return np.asarray(self.model.space.residual(np.array([sighting.pose, *poses]), sighting.pose).std(0, ddof=1))


class Dropout(_Disagreement):
    """The model's network, fine-tuned with dropout and read with it left on (Gal and Ghahramani 2016)."""

    def __init__(self, model: Model) -> None:
        import safetensors.torch
        import torch

        from epinav.perception.networks import new_pose_network

        super().__init__(model)
        self._network = with_dropout(new_pose_network(model.domain)).eval().requires_grad_(False)
        self._network.load_state_dict(safetensors.torch.load(_trained(model, "dropout.safetensors")))
        for layer in self._network.modules():
            layer.training = isinstance(layer, torch.nn.Dropout)

    def spread(self, frame: Frame, sighting: Sighting) -> Array:
        import torch

        from epinav.perception.layers import as_images

        torch.default_generator.manual_seed(frame.sequence)
        images = as_images(torch.tensor(frame.pixels[None])).expand(_DROPOUT_SAMPLES, -1, -1, -1)
        aims = torch.tensor(sighting.pose).float().expand(_DROPOUT_SAMPLES, -1)
        return np.asarray(self._network.read(images, aims)[0].std(0).numpy(), float)


def with_dropout(network: Any) -> Any:
    from torch import nn

    for layers, places in ((network.reader, (5, 3)), (network.mixer, (1,))):
        for place in places:
            layers.insert(place, nn.Dropout(_DROPOUT_RATE))
    return network


class WithoutBiasStates(CalibratedNoise):
    """For the ablation: the field, with all of its error taken as new in every frame."""

    def drifting(self, factor: Array) -> Noise:
        return Noise(factor @ factor.T)


class WithoutFrameCheck(CalibratedNoise):
    """For the ablation: every frame is taken as usable."""

    def read(self, frame: Frame, sighting: Sighting) -> Sighting:
        return dataclasses.replace(sighting, quality=FrameQuality.USABLE)
