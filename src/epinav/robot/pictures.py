"""A robot's pictures, on their way to perception."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from epinav.client.perception import PerceptionClient
from epinav.core.errors import EpinavError, InputError
from epinav.core.geometry import Array
from epinav.core.sensors import Frame, Sighting
from epinav.robot.health import Health
from epinav.robot.lens import Lens, Resampler
from epinav.robot.services import Connecting

_MOST_WAITING = 3


@dataclass(frozen=True, eq=False)
class Picture:
    """Of any size. With no `lens`, it is from the camera that the model was trained on, and is only scaled."""

    stamp_s: float
    pixels: Array
    lens: Lens | None = None


class PictureQueue:
    """Holds the newest few until they are read. It notes its troubles in `health`, and raises none."""

    def __init__(self, connect: Callable[[], PerceptionClient], health: Health, only_exact_size: bool) -> None:
        self.newest_s = -math.inf
        self._perception, self._health = Connecting("perception", connect), health
        self._only_exact_size, self._numbers = only_exact_size, itertools.count()
        self._waiting: deque[Picture] = deque(maxlen=_MOST_WAITING)

    def add(self, picture: Picture) -> None:
        if picture.stamp_s <= self.newest_s:
            self._health.note("camera", "its stamps repeat or have jumped back")
        else:
            self.newest_s = picture.stamp_s
            self._waiting.append(picture)

    def read(self) -> list[Sighting]:
        sightings = []
        while self._waiting:
            picture = self._waiting.popleft()
            try:
                perception = self._perception.client()
                frame = Frame(picture.stamp_s, next(self._numbers), self._resampled(picture, perception))
                sightings.append(perception.perceive(frame))
            except EpinavError as error:
                self._health.note("camera" if type(error) is InputError else "perception", error)
        return sightings

    def clear(self) -> None:
        self.newest_s = -math.inf
        self._waiting.clear()

    def close(self) -> None:
        self._perception.close()

    def _resampled(self, picture: Picture, perception: PerceptionClient) -> Array:
        (height_px, width_px, _), (camera, channels) = picture.pixels.shape, perception.camera
        is_exact = (width_px, height_px) == (camera.width_px, camera.height_px)
        if picture.lens is None and self._only_exact_size and not is_exact:
            raise InputError(
                f"it is {width_px} x {height_px} and the model reads {camera.width_px} x {camera.height_px}: "
                "set lens to scale if the model was trained on this camera, or else to warp"
            )
        resampler = _resampler_for(width_px, height_px, picture.lens, camera, channels)
        if isinstance(resampler, str):
            raise InputError(resampler)
        return resampler(picture.pixels)


@lru_cache(2)
def _resampler_for(*arguments: Any) -> Resampler | str:
    """Or why there is none, which takes as long to find out."""
    try:
        return Resampler(*arguments)
    except InputError as error:
        return str(error)
