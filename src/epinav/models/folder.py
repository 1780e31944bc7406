"""A pose model on disk. Each part is read, and checked, only when it is needed."""

from __future__ import annotations

import copy
import dataclasses
import os
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike

from epinav.core.camera import Camera
from epinav.core.dataset import Domain
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace
from epinav.models.bundle import POSE_KIND, Bundle
from epinav.models.field import VERY_UNCERTAIN, UncertaintyField
from epinav.models.manifest import Manifest

PERCEPTION_FILE = "perception.onnx"
GENERATOR_FILE = "generator.onnx"
FIELD_FILE = "field.safetensors"
NETWORKS_FILE = "networks.safetensors"
DATA_FILE = "training-poses.safetensors"
ALLOW_FAILED = "EPINAV_ALLOW_FAILED_MODEL"
_ANY_ANGLE_SD = np.pi / np.sqrt(3)


class Model(Bundle[Manifest]):
    """A pose model: a bundled one by name, or a folder by path.

    One whose calibration failed is refused, unless `allow_failed` or EPINAV_ALLOW_FAILED_MODEL=1 asks for it.
    """

    kind = POSE_KIND

    def __init__(self, name_or_folder: str | Path = "epistemic", allow_failed: bool = False) -> None:
        super().__init__(name_or_folder, Manifest)
        manifest = self.manifest
        self.space = PoseSpace(manifest.pose_axes, manifest.level)
        lower, upper = np.array(manifest.trusted_lower), np.array(manifest.trusted_upper)
        self.domain = Domain(self.space, manifest.camera, manifest.channels, lower, upper, manifest.landmark_size_m)
        self.wanted_range = np.array(manifest.wanted_lower or lower), np.array(manifest.wanted_upper or upper)
        self.origin = np.array(manifest.origin or 0 * lower)
        self.failures = manifest.calibration.failures if manifest.calibration else ()
        if self.failures and not (allow_failed or os.environ.get(ALLOW_FAILED) == "1"):
            raise InputError(
                f"model {self.name} failed its calibration: {'; '.join(self.failures)}. "
                f"Train it again, or set {ALLOW_FAILED}=1 to use it all the same"
            )

    def with_camera(self, camera: Camera) -> Model:
        """The same model, with the same hash, for a robot that mounts the camera another way."""
        other = copy.copy(self)
        other.manifest = self.manifest.model_copy(update={"camera": camera})
        other.domain = dataclasses.replace(self.domain, camera=camera)
        return other

    @property
    def has_generator(self) -> bool:
        return GENERATOR_FILE in self.manifest.sha256

    def check_files(self) -> None:
        for file_name in sorted({PERCEPTION_FILE, FIELD_FILE, *self.manifest.sha256}):
            self.read(file_name)

    def cartesian_sd(self, cartesian_poses: ArrayLike) -> Array:
        """The field's sd on each of `space.cartesian_axes`, at poses in those axes, shape (count, axes)."""
        given, axes = np.asarray(cartesian_poses, float), self.space.cartesian_axes
        if given.shape[1:] != (len(axes),) or not np.isfinite(given).all():
            raise InputError(f"poses must be rows of finite {','.join(axes)}; got the shape {given.shape}")
        poses = self.space.from_cartesian(given)
        sds = np.linalg.norm(self.space.cartesian_jacobian(poses) @ self.field.factor(poses), axis=2)
        if self.space.level is not None:  # near gimbal lock the linearised sd of roll and yaw has no bound
            sds[:, -3:] = np.minimum(sds[:, -3:], _ANY_ANGLE_SD)
        # Very near the landmark a huge relative error is few metres, but nothing is known there either.
        return np.asarray(np.maximum(sds, VERY_UNCERTAIN * (self.field.outside(poses) >= 1)[:, None]))

    @cached_property
    def field(self) -> UncertaintyField:
        return UncertaintyField(safetensors.numpy.load(self.read(FIELD_FILE)), self.domain.lower, self.domain.upper)
