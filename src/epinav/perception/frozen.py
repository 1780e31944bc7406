"""A user's own pose network, run exactly as they gave it."""

from typing import Any

import numpy as np
from PIL import Image

from epinav.core.dataset import Domain
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.models.conventions import Conventions

_INPUT_TYPES = {
    f"tensor({name})": kind
    for name, kind in (("float", np.float32), ("double", np.float64), ("float16", np.float16), ("uint8", np.uint8))
}
_GREY = np.array([0.299, 0.587, 0.114], np.float32)
_PIXELS_AT_ONCE = 1 << 20


class ImageInput:
    """The one input of a graph. A size that the graph leaves open is None."""

    def __init__(self, session: Any) -> None:
        inputs = session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in _INPUT_TYPES:
            found = "; ".join(f"{each.name}: {each.type} {each.shape}" for each in inputs)
            raise InputError(f"the network must take one batch of images, as floats or bytes; it takes {found}")
        self.name, self.dtype = inputs[0].name, _INPUT_TYPES[inputs[0].type]
        self.batch, *rest = (size if isinstance(size, int) and size > 0 else None for size in inputs[0].shape)
        self.channels_first = rest[0] in (1, 3)
        height, width, self.channels = (*rest[1:], rest[0]) if self.channels_first else rest
        if self.channels not in (1, 3):
            raise InputError(f"the network must take 1 or 3 channels; its input has the shape {inputs[0].shape}")
        self.size = (width, height) if width and height else None


class FrozenNetwork:
    """`conventions` must be whole: see `convention_check.completed`."""

    def __init__(self, session: Any, conventions: Conventions, domain: Domain) -> None:
        self.session, self.conventions, self.domain = session, conventions, domain
        self._input, (self._mean, self._sd) = ImageInput(session), conventions.mean_and_sd()

    def __call__(self, frames: Array) -> Array:
        """Poses in the domain's space, from uint8 frames of any size."""
        return self.domain.space.encode(*self.conventions.camera_pose(self.outputs(frames), self.domain.camera))

    def outputs(self, frames: Array) -> Array:
        """All that the network gives, a row a frame."""
        width, height = self.conventions.input_size or frames.shape[2:0:-1]
        count = self._input.batch or max(_PIXELS_AT_ONCE // (width * height), 1)
        rows = []
        for start in range(0, len(frames), count):
            batch = self._prepared(frames[start : start + count], width, height)
            filled = np.resize(batch, (count, *batch.shape[1:])) if self._input.batch else batch
            outputs = self.session.run(None, {self._input.name: filled})
            rows.append(np.hstack([np.reshape(output, (len(filled), -1)) for output in outputs])[: len(batch)])
        return np.vstack(rows).astype(float)

    def _prepared(self, frames: Array, width: int, height: int) -> Array:
        if frames.shape[1:3] != (height, width):
            pictures = (Image.fromarray(frame.squeeze(-1) if frame.shape[-1] == 1 else frame) for frame in frames)
            resized = [picture.resize((width, height), Image.Resampling.BILINEAR) for picture in pictures]
            frames = np.array(resized).reshape(len(frames), height, width, -1)
        if self.conventions.channel_order != "grey":
            frames = np.broadcast_to(frames, (*frames.shape[:3], 3))
            frames = frames[..., ::-1] if self.conventions.channel_order == "bgr" else frames
        elif frames.shape[-1] == 3:
            frames = (frames @ _GREY).round()[..., None]
        if self._input.dtype is not np.uint8:
            frames = (frames * np.float32(1 / 255) - self._mean) / self._sd
        frames = frames.transpose(0, 3, 1, 2) if self._input.channels_first else frames
        return np.ascontiguousarray(frames, self._input.dtype)
