"""Frames to latent samples, with ONNX Runtime."""

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.reactive import SAMPLES, LatentSamples, Sampling
from epinav.core.sensors import Frame
from epinav.models.runtime import onnx_session
from epinav.reactive.draws import draw
from epinav.reactive.gate_pose import FRAME_SHAPE
from epinav.reactive.model import ENCODER_FILE, ReactiveModel

_DRAW_SETS = 61


class LatentEncoder:
    """Keeps no state: a frame's pixels and sequence number fix its samples."""

    def __init__(self, model: ReactiveModel) -> None:
        self.model = model
        self._session = onnx_session(model.read(ENCODER_FILE))
        # Drawing afresh would take a tenth of the frame's time, so frames take turns with these.
        self._draws = {
            dropout: draw(_DRAW_SETS, SAMPLES, dropout, np.random.default_rng(0)) for dropout in (True, False)
        }
        self.encode(Frame(0.0, 0, np.zeros(FRAME_SHAPE, np.uint8)), Sampling())  # the first run is the slow one

    def encode(self, frame: Frame, sampling: Sampling) -> LatentSamples:
        sampling.check()
        draws = self._draws[sampling.dropout][frame.sequence % _DRAW_SETS]
        if sampling.count < SAMPLES:
            draws = draws[np.random.default_rng(abs(frame.sequence)).choice(SAMPLES, sampling.count, replace=False)]
        values = self.sample(frame.pixels[None], draws[None])[0]
        return LatentSamples(frame.stamp_s, frame.sequence, values, self.model.hash)

    def sample(self, frames: Array, draws: Array) -> Array:
        """Latents, shape (frames, samples, latents), of a batch of frames and their `draw`."""
        if frames.shape[1:] != FRAME_SHAPE or frames.dtype != np.uint8:
            raise InputError(
                f"frame.pixels must be uint8 with height, width and channels {FRAME_SHAPE} for model "
                f"{self.model.name}; got {frames.dtype} {frames.shape[1:]}"
            )
        return np.asarray(self._session.run(None, {"frames": frames, "draws": draws})[0])
