"""How layers combine into a cost.

The powers follow a fit of the simulated Go1's falls and foothold errors to the layers.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from epinav.core.geometry import Array
from epinav.core.legged import CostSettings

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
        graded = np.float32(settings.weight) * layers["learned"] + shape
        # Nobody knows just where in its stride the robot will be, and on a spiky cost it would weave.
        # Poses that are barred anyway are left out, or a wall's cost would spill over the floor beside it.
        cost = _blurred(graded, ~layers["barred"], reach_cells(resolution_m)) + cost.astype(np.float32)
    return np.where(layers["barred"], np.float32(np.inf), np.minimum(cost, _MOST_COST, dtype=np.float32))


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


def _blurred(costs: Array, fits: Array, half: int) -> Array:
    """Over the poses that fit, in a square. It goes a heading at a time, which stays in cache."""
    means = np.empty_like(costs)
    for heading, counted in enumerate(fits):
        counts = np.maximum(_window_sums(counted, half), 1)
        for command, values in enumerate(costs[:, heading]):
            means[command, heading] = _window_sums(np.minimum(values, _MOST_COST) * counted, half) / counts
    return means


def _window_sums(values: Array, half: int) -> Array:
    """With zero beyond the edges. scipy's running sums are slower, and can round to below zero."""
    (rows, columns), width = values.shape, values.shape[1] + 2 * half
    padded = np.zeros((rows + 2 * half + 1, width), np.float32)
    padded[half : half + rows, half : half + columns] = values
    sums = padded.ravel()
    for stride in (width, 1):  # down the columns, and then along the rows
        sums = sliding_window_view(sums, len(sums) - 2 * half * stride)[::stride].sum(0)
    return np.asarray(sums[: rows * width].reshape(rows, width)[:, :columns])
