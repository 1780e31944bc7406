"""Rotations and angles, with any leading batch axes.

World z is up and the body is forward-left-up. Quaternions are (w, x, y, z) and rotate body vectors
into the world. Roll, pitch and yaw compose as Rz(yaw) Ry(pitch) Rx(roll).
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]

GRAVITY_MPS2 = 9.81


def wrap_angle(angle_rad: ArrayLike) -> Array:
    """The same angle in [-pi, pi)."""
    return np.asarray((np.asarray(angle_rad) + np.pi) % (2 * np.pi) - np.pi)


def matrix_from_rows(rows: list[list[Any]]) -> Array:
    """Turn nested lists of equally shaped entries into matrices, shape (..., rows, columns)."""
    matrices = np.array(rows, dtype=float)
    return matrices if matrices.ndim == 2 else np.moveaxis(matrices, (0, 1), (-2, -1))


def rotation_rows(w: Any, x: Any, y: Any, z: Any) -> list[list[Any]]:
    """Entries of a unit quaternion's rotation matrix. Takes numbers, arrays or CasADi symbols."""
    return [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]


def product_terms(a: Any, b: Any) -> list[Any]:
    """Entries of the Hamilton product of two quaternions, each indexable by 0..3."""
    return [
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    ]


def rotation_from_quaternion(quaternion_wxyz: Array) -> Array:
    """Rotation matrices, shape (..., 3, 3)."""
    # Plain floats are several times quicker than numpy scalars, and one quaternion is the hot case.
    single = quaternion_wxyz.ndim == 1
    parts = quaternion_wxyz.tolist() if single else np.moveaxis(quaternion_wxyz, -1, 0)
    return matrix_from_rows(rotation_rows(*parts))


def quaternion_product(a_wxyz: Array, b_wxyz: Array) -> Array:
    """The rotation b, then a."""
    return np.stack(product_terms(np.moveaxis(a_wxyz, -1, 0), np.moveaxis(b_wxyz, -1, 0)), axis=-1)


def quaternion_from_rotation_vector(vector_rad: Array) -> Array:
    """The exponential map."""
    half_angle = np.linalg.norm(vector_rad, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half_angle), vector_rad / 2 * np.sinc(half_angle / np.pi)], axis=-1)


def quaternion_from_rpy(rpy_rad: ArrayLike) -> Array:
    """Quaternions from roll, pitch and yaw, shape (..., 3)."""
    halves = np.asarray(rpy_rad, dtype=float).T / 2
    (cos_x, cos_y, cos_z), (sin_x, sin_y, sin_z) = np.cos(halves), np.sin(halves)
    tilt = cos_y * cos_x, cos_y * sin_x, sin_y * cos_x, -sin_y * sin_x
    return np.ascontiguousarray(np.array(product_terms((cos_z, 0, 0, sin_z), tilt)).T)


def rotation_from_rpy(rpy_rad: ArrayLike) -> Array:
    """Rotation matrices from roll, pitch and yaw, shape (..., 3)."""
    return rotation_from_quaternion(quaternion_from_rpy(rpy_rad))


def rotation_from_yaw(yaw_rad: ArrayLike) -> Array:
    """Rotation matrices about z."""
    cos, sin = np.cos(yaw_rad), np.sin(yaw_rad)
    zero = np.zeros_like(cos)
    return matrix_from_rows([[cos, -sin, zero], [sin, cos, zero], [zero, zero, zero + 1]])


def heading_of(quaternion_wxyz: Array) -> Array:
    """The turn about the body's z that remains once tilt is removed. Equals yaw when level."""
    return wrap_angle(2 * np.arctan2(quaternion_wxyz[..., 3], quaternion_wxyz[..., 0]))
