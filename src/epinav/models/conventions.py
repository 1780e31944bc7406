"""What a user's own pose network takes and gives, and how that becomes our frames and poses."""

import itertools
import re
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveInt, ValidationError, model_validator

from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.core.geometry import Array, quaternion_from_rotation_vector, rotation_from_quaternion, rotation_from_rpy
from epinav.core.pose_space import CARTESIAN_AXES
from epinav.models.bundle import Record

NORMALISATIONS = {
    "unit": "0/1",
    "signed": "0.5/0.5",
    "imagenet": "0.485,0.456,0.406/0.229,0.224,0.225",
    "bytes": f"0/{1 / 255}",
}
QUATERNION, ROTATION_VECTOR = ("qw", "qx", "qy", "qz"), ("rx", "ry", "rz")
_POSITIONS, _ANGLES = CARTESIAN_AXES[:3], CARTESIAN_AXES[3:]
_ANGLE_NAME = re.compile(r"(?:sin_|cos_)?(roll|pitch|yaw)(?:_deg)?")
_MATRIX_NAME = re.compile(r"r[012][012]")
_DIRECTIONS = dict(zip("flubrd", np.vstack([np.eye(3), -np.eye(3)]), strict=True))
FRAMES = {
    "".join(letters): rotation
    for letters in itertools.permutations(_DIRECTIONS, 3)
    if np.linalg.det(rotation := np.column_stack([_DIRECTIONS[letter] for letter in letters])) > 0.5
}
"""For each right-handed frame, the rotation that takes its vectors into forward-left-up."""
_SKIPPED = "_"

ChannelOrder = Literal["rgb", "bgr", "grey"]
PoseMeaning = Literal["camera-in-scene", "scene-in-camera", "body-in-scene", "scene-in-body"]


class Conventions(Record):
    """
    Attributes:
        outputs: A name for each value that it gives, in order. Empty means the dataset's pose columns.
        input_size: Width and height. The default is the graph's, or else the images'.
        channel_order: The default is rgb, or grey for a graph with one channel.
        normalise: One of `NORMALISATIONS`, or `MEAN/SD` of pixel values in 0..1, for all channels or for each.
        pose: Whose pose it gives, and in which frame.
        camera_axes, scene_axes: Where its x, y and z point: forward, back, left, right, up or down.
            OpenCV's camera is `rdf`, and north-east-down is `frd`.
        output_scale, output_offset: Each output is multiplied by the first, and the second is added.
    """

    outputs: tuple[str, ...] = ()
    input_size: tuple[PositiveInt, PositiveInt] | None = None
    channel_order: ChannelOrder | None = None
    normalise: str = "unit"
    pose: PoseMeaning = "camera-in-scene"
    camera_axes: str = "flu"
    scene_axes: str = "flu"
    output_scale: tuple[float, ...] = (1.0,)
    output_offset: tuple[float, ...] = (0.0,)

    @classmethod
    def declared(cls, **fields: Any) -> Self:
        """As the constructor, with an `InputError` that names the option."""
        try:
            return cls(**fields)
        except ValidationError as error:
            first = error.errors()[0]
            option = "".join(f"--{name}: ".replace("_", "-") for name in first["loc"][:1])
            raise InputError(option + first["msg"].removeprefix("Value error, ")) from error

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.mean_and_sd()
        for letters in {self.camera_axes, self.scene_axes} - set(FRAMES):
            raise ValueError(
                f"axes are three of the letters f, b, l, r, u, d, for a right-handed frame; got {letters!r}"
            )
        named = [name for name in self.outputs if name != _SKIPPED]
        if len(set(named)) < len(named):
            raise ValueError(f"outputs names a value twice: {','.join(self.outputs)}")
        self._rotations({name: np.ones(1) for name in named})
        for name in ("output_scale", "output_offset") if self.outputs else ():
            if len(getattr(self, name)) not in (1, len(self.outputs)):
                raise ValueError(f"{name} needs one value, or one for each of the {len(self.outputs)} outputs")
        return self

    def mean_and_sd(self) -> tuple[Array, Array]:
        try:
            halves = NORMALISATIONS.get(self.normalise, self.normalise).split("/")
            mean, sd = (np.array(half.split(","), np.float32) for half in halves)
        except ValueError:
            mean = sd = np.zeros(0, np.float32)
        if not ({len(mean), len(sd)} <= {1, 3} and np.isfinite([*mean, *sd]).all() and sd.all()):
            choices = ", ".join(NORMALISATIONS)
            raise ValueError(f"normalise must be one of {choices}, or MEAN/SD as in 0.5/0.25; got {self.normalise!r}")
        return mean, sd

    @property
    def observed_axes(self) -> tuple[str, ...]:
        """Which of our axes the outputs fix."""
        angles = {match[1] for name in self.outputs if (match := _ANGLE_NAME.fullmatch(name))}
        if not angles and set(self.outputs) - {*_POSITIONS, _SKIPPED}:
            angles = set(_ANGLES)
        theirs = np.isin(CARTESIAN_AXES, [*self.outputs, *angles]).reshape(2, 3)
        ours = (theirs @ np.abs(FRAMES[self.scene_axes]).T).ravel()
        return tuple(axis for axis, is_observed in zip(CARTESIAN_AXES, ours, strict=True) if is_observed)

    def camera_pose(self, outputs: Array, camera: Camera) -> tuple[Array, Array]:
        """The camera's positions and rotations in the scene, from the network's outputs, shape (count, outputs)."""
        values = dict(zip(self.outputs, (outputs * self.output_scale + self.output_offset).T, strict=True))
        zero = np.zeros(len(outputs))
        position = np.column_stack([values.get(axis, zero) for axis in _POSITIONS])
        rotation = np.broadcast_to(self._rotations(values), (len(outputs), 3, 3))
        if self.pose.startswith("scene"):
            position, rotation = -np.einsum("nji,nj->ni", rotation, position), rotation.swapaxes(1, 2)
        R_scene = FRAMES[self.scene_axes]
        position, rotation = position @ R_scene.T, R_scene @ rotation @ FRAMES[self.camera_axes].T
        return camera.pose_on(position, rotation) if "body" in self.pose else (position, rotation)

    def _rotations(self, values: dict[str, Array]) -> Array:
        names = set(values) - {*_POSITIONS, _SKIPPED}
        if names == set(QUATERNION):
            return rotation_from_quaternion(_unit(np.column_stack([values[name] for name in QUATERNION])))
        if names == set(ROTATION_VECTOR):
            vectors = np.column_stack([values[name] for name in ROTATION_VECTOR])
            return rotation_from_quaternion(quaternion_from_rotation_vector(vectors))
        for name_of, is_rows in (("r{1}{0}".format, False), ("r{0}{1}".format, True)):
            lines = [[name_of(line, entry) for entry in range(3)] for line in range(2)]
            if names >= {*lines[0], *lines[1]} and all(map(_MATRIX_NAME.fullmatch, names)):
                matrix = _orthonormal(*(np.column_stack([values[name] for name in line]) for line in lines))
                return matrix.swapaxes(1, 2) if is_rows else matrix
        angles = [_angle(axis, values, names) for axis in _ANGLES]
        if names:
            raise ValueError(
                f"outputs has {','.join(sorted(names))}, which is no whole rotation. Besides x, y, z and _ (ignored), "
                "name qw,qx,qy,qz; rx,ry,rz; two rows or columns of r00..r22; or angles as yaw, yaw_deg or "
                "sin_yaw,cos_yaw"
            )
        return rotation_from_rpy(np.column_stack(np.broadcast_arrays(*angles)))


def _angle(axis: str, values: dict[str, Array], unused: set[str]) -> Array:
    """Takes the names that it uses out of `unused`."""
    if unused >= (pair := {f"sin_{axis}", f"cos_{axis}"}):
        unused -= pair
        return np.asarray(np.arctan2(values[f"sin_{axis}"], values[f"cos_{axis}"]))
    for name, unit_rad in ((axis, 1.0), (f"{axis}_deg", np.pi / 180)):
        if name in unused:
            unused.remove(name)
            return np.asarray(values[name] * unit_rad)
    return np.zeros(1)


def _orthonormal(first: Array, second: Array) -> Array:
    first = _unit(first)
    third = _unit(np.cross(first, second))
    return np.stack([first, np.cross(third, first), third], axis=2)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12))
