"""How layers combine into a cost.

The powers follow a fit of the simulated Go1's falls and foothold errors to the layers.
"""

import numpy as np

from epinav.core.geometry import Array
from epinav.core.legged import CostSettings
from epinav.jit import jit

_MOST_COST, _BLUR_M = 200.0, 0.2
_MOST_UNEVEN, _MOST_UNCERTAINTY, _MOST_SCATTER = 5.0, 30.0, 8.0
_UNKNOWN, _STRAIN = 4.0, 10.0
_UNFAMILIAR, _SCATTER = 0.2, 1.0
_ROUGH_M = 0.0115


def reach_cells(resolution_m: float) -> int:
    return round(_BLUR_M / resolution_m)


def combined(layers: dict[str, Array], settings: CostSettings, resolution_m: float) -> Array:
    """Infinite where `barred`. Its shape broadcasts to (commands, headings, rows, columns)."""
    cost = _UNKNOWN * layers["unknown"]
    if settings.cost == "roughness":
        cost += settings.weight * (layers["roughness_m"] / _ROUGH_M) ** 2
    if settings.cost == "epistemic":
        roughness = layers["roughness_m"] / (0.4 * settings.robot.max_step_m)
        unevenness = np.minimum(roughness * roughness**2, _MOST_UNEVEN)
        shape = (_STRAIN * layers["strain"] ** 2 + unevenness).astype(np.float32)
        graded = np.minimum(settings.weight * layers["learned"] + shape, _MOST_COST)
        # Nobody knows just where in its stride the robot will be, and on a spiky cost it would weave.
        # Poses that are barred anyway are left out, or a wall's cost would spill over the floor beside it.
        fits, size = (~layers["barred"]).astype(np.float32), 2 * reach_cells(resolution_m) + 1
        cost = _blurred(graded * fits, size) / np.maximum(_blurred(fits, size), 1e-3) + cost.astype(np.float32)
    return np.where(layers["barred"], np.float32(np.inf), np.minimum(cost, _MOST_COST).astype(np.float32))


def learned(uncertainty: Array, scatter_m: Array, obstacle_in_view: Array, calm_scatter_m: float) -> Array:
    """The model's part of the cost. Its two answers have shape (commands, headings, ...)."""
    # The geometric mean over headings, or a planner would find the one at which strange ground looks familiar.
    # One with an obstacle in view counts as the most familiar: a wall is strange too, but no foot will land on it.
    logs = np.log(np.clip(uncertainty, 1e-3, _MOST_UNCERTAINTY))
    logs = np.where(obstacle_in_view, logs.min(1, keepdims=True), logs)
    unfamiliar = np.exp(2 * logs.mean(1, keepdims=True))
    scatter = np.minimum(scatter_m / np.float32(calm_scatter_m), _MOST_SCATTER)
    excess_scatter = np.maximum(scatter * np.sqrt(scatter) - 2, 0)
    return np.asarray(_UNFAMILIAR * np.maximum(unfamiliar - 1, 0) + _SCATTER * excess_scatter)


def _blurred(values: Array, size: int) -> Array:
    planes = np.ascontiguousarray(values, np.float32).reshape(-1, *values.shape[-2:])
    return _window_means(planes, size // 2).reshape(values.shape)


@jit
def _window_means(planes: Array, half: int) -> Array:
    """scipy's `uniform_filter` with the edges continued, several times quicker since every loop runs along a row."""
    _, rows, columns = planes.shape
    means, sums = np.zeros_like(planes), np.empty(columns + 2 * half, np.float32)
    share, inner = np.float32(1 / (2 * half + 1) ** 2), sums[half : half + columns]
    for plane in range(len(planes)):
        for row in range(rows):
            inner[:] = 0
            for other in range(row - half, row + half + 1):
                _add(planes[plane, min(max(other, 0), rows - 1)], share, inner)
            sums[:half] = inner[0]
            sums[half + columns :] = inner[-1]
            for shift in range(2 * half + 1):
                _add(sums[shift:], np.float32(1), means[plane, row])
    return means


@jit
def _add(values: Array, weight: np.float32, total: Array) -> None:
    for cell in range(len(total)):
        total[cell] += weight * values[cell]
