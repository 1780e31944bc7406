"""Look into single frames: the nearest gate's pose, the latents, and what the decoder draws from them."""

from functools import cached_property
from typing import Any

import numpy as np

from epinav.core.geometry import Array
from epinav.core.reactive import Sampling
from epinav.core.sensors import Frame
from epinav.models.runtime import onnx_session
from epinav.reactive.agreement import Agreement, agreement_of
from epinav.reactive.encoding import LatentEncoder
from epinav.reactive.model import DECODER_FILE, ReactiveModel
from epinav.reactive.steering import Steerer


class GateReader:
    def __init__(self, model: ReactiveModel) -> None:
        self._model, self._encoder, self.steerer = model, LatentEncoder(model), Steerer(model)

    def latents(self, pixels: Array) -> Array:
        return self._encoder.encode(Frame(0.0, 0, pixels), Sampling()).values

    def read(self, pixels: Array) -> Agreement:
        """Its `pose` is `r, theta, psi, phi`, and means nothing unless `is_gate`."""
        return agreement_of(self.steerer.predict(self.latents(pixels))[0])

    def decode(self, latents: Array) -> Array:
        """A frame for each row of latents."""
        rows = latents.astype(np.float32)[:, None]  # one at a time, since each takes megabytes
        return np.concatenate([self._decoder.run(None, {"latents": row})[0] for row in rows])

    @cached_property
    def _decoder(self) -> Any:
        return onnx_session(self._model.read(DECODER_FILE))
