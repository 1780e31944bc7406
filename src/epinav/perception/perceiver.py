"""Run a model's networks with ONNX Runtime."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.sensors import Frame, FrameQuality, Sighting
from epinav.models.folder import GENERATOR_FILE, PERCEPTION_FILE, Model
from epinav.models.runtime import device_of, onnx_session
from epinav.perception.frame_check import judge


class Perceiver:
    """Turns frames into sightings, on CUDA when ONNX Runtime has it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.frame_shape = model.domain.frame_shape
        self._perception = onnx_session(model.read(PERCEPTION_FILE))
        self._frozen, manifest = None, model.manifest
        if manifest.conventions is not None and manifest.calibration is not None:
            from epinav.perception.frozen import FrozenNetwork  # which alone needs Pillow

            self._frozen = FrozenNetwork(self._perception, manifest.conventions, model.domain)
            self._rms_error = np.array(manifest.calibration.rms_error)
        self.perceive(Frame(0.0, 0, np.zeros(self.frame_shape, np.uint8)))  # the first run is the slow one

    @property
    def device(self) -> str:
        return device_of(self._perception)

    def perceive(self, frame: Frame) -> Sighting:
        return self.perceive_all([frame])[0]

    def perceive_all(self, frames: Sequence[Frame]) -> list[Sighting]:
        """In one run of the network. Poses may differ from those of lone frames by float32's rounding."""
        for frame in frames:
            self.check(frame.pixels[None])
        pixels = np.array([frame.pixels for frame in frames], order="C")
        return list(map(self._sighting, frames, pixels, *self._read(pixels)))

    def check(self, frames: Array) -> None:
        if frames.shape[1:] != self.frame_shape or frames.dtype != np.uint8:
            raise InputError(
                f"frame.pixels must be uint8 with height, width and channels {self.frame_shape} for model "
                f"{self.model.name}; got {frames.dtype} {frames.shape[1:]}"
            )

    def read(self, frames: Array) -> tuple[Array, Array]:
        """Poses, and the variance head's sds, of a batch of frames. A user's network has one sd for all frames."""
        self.check(frames)
        return self._read(frames)

    def generate(self, poses: Array) -> Array:
        """The frames that the generator expects at a batch of poses. Around a user's network they may be smaller."""
        return np.asarray(self._generator.run(None, {"poses": (poses - self.model.origin).astype(np.float32)})[0])

    def cycle(self, poses: Array) -> Array:
        """Pose to generated frame to perceived pose."""
        return self._read(self.generate(poses))[0]

    def _sighting(self, frame: Frame, pixels: Array, pose: Array, learned_sd: Array) -> Sighting:
        quality = judge(pixels, self.model.manifest.frame_limits)
        if self._frozen is not None and not np.isfinite(pose).all():
            pose, quality = self.model.field.centre, FrameQuality.FLAT
        digest = zlib.crc32(pixels.data)
        return Sighting(frame.stamp_s, frame.sequence, pose, learned_sd, quality, digest, self.model.hash)

    def _read(self, frames: Array) -> tuple[Array, Array]:
        if self._frozen is not None:
            return self._frozen(frames), np.tile(self._rms_error, (len(frames), 1))
        poses, learned_sds = self._perception.run(None, {"frames": frames})
        return poses + self.model.origin, learned_sds.astype(float)

    @cached_property
    def _generator(self) -> Any:
        if not self.model.has_generator:
            raise InputError(f"model {self.model.name} has no generator, so it cannot run the paper's cycle")
        return onnx_session(self.model.read(GENERATOR_FILE))
