"""Frames from one of AirSim's cameras. One that is empty, cut short or a repeat is dropped and counted."""

import io
import json
from collections import Counter
from dataclasses import dataclass

import numpy as np
from PIL import Image

from epinav.core.airsim_settings import FRONT_ALIASES, camera_entry, mismatch, mounted
from epinav.core.camera import Camera
from epinav.core.errors import InputError, ModelMismatchError
from epinav.core.frames import rpy_of
from epinav.core.geometry import Array, quaternion_product, rotation_from_quaternion
from epinav.core.ros_image import picked_channels
from epinav.sim.airsim import wire
from epinav.sim.airsim.connection import Connection
from epinav.sim.airsim.link import Link


@dataclass(frozen=True, eq=False, slots=True)
class Exposure:
    """RGB pixels, and the camera's pose in the level as they were rendered."""

    stamp_ns: int
    pixels: Array
    position_m: Array
    quaternion_wxyz: Array


class AirSimCamera:
    """The camera that the address names; or else the first that matches `wanted`; or else the first that is usable.

    The level must be paused. Frames are scaled to the size of `wanted`.

    Attributes:
        counts: Of frames, by what became of them.

    Raises:
        ModelMismatchError: None matches.
    """

    def __init__(self, link: Link, wanted: Camera | None) -> None:
        self._link, self.counts, self._last = link, Counter[str](), b""
        cameras = {name: self._placed(name) for name in self._candidates()}
        causes = {name: "" if wanted is None else mismatch(camera, wanted) for name, camera in cameras.items()}
        causes |= {name: why for name, why in link.vehicle.unusable.items() if name in cameras}
        self.name = min(causes, key=lambda name: bool(causes[name]))
        self._native, self.camera = cameras[self.name], wanted or cameras[self.name]
        if causes[self.name]:
            sought = "usable camera" if wanted is None else "camera like the model's"
            raise ModelMismatchError(
                f"{link.address} has no {sought}: "
                f"{'; '.join(f'{name!r} {cause}' for name, cause in causes.items())}. "
                f'Add to the vehicle\'s "Cameras": "epinav": {json.dumps(camera_entry(self.camera))}'
            )

    def expose(self, connection: Connection | None = None) -> Exposure | None:
        response = self._link.capture(self.name, self._link.address.pixels == "png", connection)
        content = response.get("image_data_uint8") or b""
        if not isinstance(content, bytes) or len(content) <= 1 or not response["width"] * response["height"]:
            return self.drop("empty")
        if content == self._last:
            return self.drop("repeated")
        pixels, self._last = self._decode(content, response), content
        if pixels is None or pixels.shape[:2] != (self._native.height_px, self._native.width_px):
            return self.drop("malformed")
        size = (self.camera.width_px, self.camera.height_px)
        if pixels.shape[1::-1] != size:
            pixels = np.array(Image.fromarray(pixels).resize(size, Image.Resampling.BOX))
        position_m = wire.read_vector(response["camera_position"]) + self._link.spawn_m
        attitude = wire.read_quaternion(response["camera_orientation"])
        if not np.isfinite([*position_m, *attitude]).all():
            return self.drop("malformed")
        return Exposure(response["time_stamp"], pixels, position_m, attitude)

    def drop(self, cause: str) -> Exposure | None:
        self.counts[cause] += 1
        return None

    def _decode(self, content: bytes, response: wire.Struct) -> Array | None:
        if response["compress"]:
            try:
                return np.array(Image.open(io.BytesIO(content), formats=["PNG"]).convert("RGB"))
            except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
                return None
        height, width = response["height"], response["width"]
        channels, spare = divmod(len(content), height * width)
        if spare or channels not in (3, 4):
            return None
        # A reply does not say its order of channels. Builds that send four send RGBA.
        order = self._link.address.pixels or ("rgb" if channels == 4 or self._link.dialect.is_cosys else "bgr")
        return picked_channels(np.frombuffer(content, np.uint8).reshape(height, width, -1), [*map(order.index, "rgb")])

    def _candidates(self) -> list[str]:
        names, asked = list(self._link.vehicle.cameras), self._link.address.camera
        if not asked or asked in names:
            return [asked] if asked else names
        if asked not in FRONT_ALIASES:
            raise InputError(f"{self._link.address} has no camera {asked!r}: choose from {', '.join(names)}")
        return [name for name in names if name in FRONT_ALIASES][:1]

    def _placed(self, name: str) -> Camera:
        """Where the settings do not say how it is mounted, ask where it is."""
        link = self._link
        if name not in link.vehicle.unplaced:
            return link.vehicle.cameras[name]
        camera_m, camera_attitude = wire.read_pose(link.camera_info(name)["pose"])
        body_m, body_attitude = wire.read_pose(wire.read("Pose", link.connection.call("simGetVehiclePose", link.name)))
        rpy_rad = rpy_of(quaternion_product(body_attitude * (1, -1, -1, -1), camera_attitude))
        offset_m = ((camera_m - body_m) @ rotation_from_quaternion(body_attitude)).round(3) + 0.0
        return mounted(link.vehicle.cameras[name], offset_m, rpy_rad.round(4).tolist())
