"""The uncertainty field seen from above."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree

from epinav.core.geometry import Array, rotation_from_yaw
from epinav.core.grid import Extent, Grid
from epinav.core.track import Landmark
from epinav.models.folder import Model

_NEAREST_LANDMARKS = 4
_CELLS_AT_ONCE = 16_384


def position_sd_slice(
    model: Model,
    landmarks: Sequence[Landmark],
    extent: Extent,
    height_m: float | None = None,
    check: Callable[[], None] = lambda: None,
) -> Grid:
    """How wrong one frame's position would be [m], for a level robot in each cell that faces the
    nearest landmark within the model's range. Cells with no such landmark are NaN.

    Args:
        height_m: Of the robot. By default it is level with the landmark.
        check: Called now and then; it may raise to abandon the work.
    """
    values = np.full(extent.rows * extent.columns, np.nan, np.float32)
    centres_m = np.array([landmark.position_m for landmark in landmarks]).reshape(-1, 3)
    yaws_rad, tree = np.array([landmark.yaw_rad for landmark in landmarks]), KDTree(centres_m[:, :2])
    ranks = range(1, min(_NEAREST_LANDMARKS, len(landmarks)) + 1)
    reach_m = float(np.linalg.norm(range_corners_m(model)[:, :2], axis=1).max())
    for start in range(0, len(values) if landmarks else 0, _CELLS_AT_ONCE):
        check()
        cells = np.arange(start, min(start + _CELLS_AT_ONCE, len(values)))
        cells = cells[np.isfinite(tree.query(extent.centres_m(cells), distance_upper_bound=reach_m)[0])]
        points_m = extent.centres_m(cells)
        for nearest in tree.query(points_m, ranks)[1].T:
            todo = np.isnan(values[cells])
            chosen = nearest[todo]
            above_m = np.zeros(len(chosen)) if height_m is None else height_m - centres_m[chosen, 2]
            offsets_m = np.column_stack([points_m[todo] - centres_m[chosen, :2], above_m])
            local_m = np.einsum("ni,nij->nj", offsets_m, rotation_from_yaw(yaws_rad[chosen]))
            values[cells[todo]] = _position_sd_m(model, local_m)
    return Grid(extent, values.reshape(extent.rows, extent.columns))


def range_corners_m(model: Model) -> Array:
    """Camera positions, in the landmark's frame, at the corners and middles of the trusted range."""
    levels = np.linspace(model.manifest.trusted_lower, model.manifest.trusted_upper, 3).T
    return model.space.decode(np.reshape(np.meshgrid(*levels), (model.space.size, -1)).T)[0]


def _position_sd_m(model: Model, local_m: Array) -> Array:
    facing = rotation_from_yaw(np.arctan2(-local_m[:, 1], -local_m[:, 0]))
    poses = model.space.encode(local_m, facing @ model.manifest.camera.R_body_camera)
    sds_m, inside = np.full(len(poses), np.nan), model.field.outside(poses) == 0
    if inside.any():
        sds_m[inside] = model.space.position_sd_m(poses[inside], model.field.covariance(poses[inside]))
    return sds_m
