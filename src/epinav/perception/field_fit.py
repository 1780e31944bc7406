"""Distil the generator-perception cycle into the uncertainty field, and calibrate it.

The field is fitted by likelihood to two kinds of error. Cycle errors exist at every pose, so they
show where data is missing. Real errors on held-out training images exist only where there is data;
there they outweigh the cycle's, which calibrates it.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree
from scipy.stats import chi2
from torch import Tensor, nn

from epinav.core.geometry import Array
from epinav.models.field import UncertaintyField
from epinav.perception.layers import ExactLinear
from epinav.perception.optimise import Budget, Progress, fit

OUTLIER_TAIL = 1e-4
_HIDDEN = 40
_CYCLE_WEIGHT = 0.12
_TAIL_DEGREES = 8.0
"""Of the Student's t likelihood, which keeps the rare reading of a wrong landmark from setting the scale."""


@dataclass(frozen=True, eq=False)
class Errors:
    """Poses in -1..1 of the trusted range, and the errors made there in the same units."""

    poses: Array
    errors: Array


class Novelty:
    """How much farther a pose is from the training poses than held-out ones usually are."""

    def __init__(self, training_poses: Array, held_out_poses: Array) -> None:
        self._tree = KDTree(training_poses)
        self._usual = np.quantile(self._tree.query(held_out_poses)[0], 0.9)

    def __call__(self, poses: Array) -> Array:
        return np.asarray(np.maximum(self._tree.query(poses)[0] - self._usual, 0))


def robust_sd(errors: Array) -> Array:
    return np.asarray(np.quantile(np.abs(errors), 0.8, axis=0) / 1.2816 + 1e-9)


def rise_per_novelty(seen: Errors, withheld: Errors, novelty: Novelty) -> Array:
    """How fast each axis's error grows away from the data, from a network with blocks withheld."""
    distance = novelty(withheld.poses)
    far = distance > 0
    if far.sum() < 10:
        return np.zeros(seen.errors.shape[1])
    excess = np.maximum(robust_sd(withheld.errors[far]) ** 2 - robust_sd(seen.errors) ** 2, 0)
    return np.asarray(np.sqrt(excess / np.mean(distance[far] ** 2)))


def fit_field(
    real: Errors, cycle: Errors, cycle_floor_sd: Array, budget: Budget, progress: Progress
) -> dict[str, Array]:
    """The field's weights. `cycle_floor_sd` is error that the cycle does not show, at each of its poses."""
    size = real.poses.shape[1]
    network = nn.Sequential(
        nn.Linear(size, _HIDDEN),
        nn.Tanh(),
        nn.Linear(_HIDDEN, _HIDDEN),
        nn.Tanh(),
        head := ExactLinear(_HIDDEN, size * (size + 1) // 2),
    )
    with torch.no_grad():
        head.weight.zero_()
        head.bias.zero_()[:size] = torch.as_tensor(np.log(2 * robust_sd(real.errors)))
    real_poses, real_errors, cycle_poses, cycle_errors, floor_sd = (
        torch.as_tensor(values, dtype=torch.float32)
        for values in (real.poses, real.errors, cycle.poses, cycle.errors, cycle_floor_sd)
    )

    def loss() -> Tensor:
        i, j = torch.randint(len(real_poses), (384,)), torch.randint(len(cycle_poses), (384,))
        # The cycle tells how large errors are, but its signs and couplings are the generator's own.
        signs = torch.randn_like(cycle_errors[j]).sign()
        imagined = cycle_errors[j] * signs + floor_sd[j] * torch.randn_like(signs)
        outputs = network(torch.cat([real_poses[i], cycle_poses[j]]))
        surprise = _surprise(outputs, torch.cat([real_errors[i], imagined]))
        return surprise[: len(i)].mean() + _CYCLE_WEIGHT * surprise[len(i) :].mean()

    fit(network, loss, budget, progress, rate=1e-2, mixed_precision=False)
    return {name: value.numpy().copy() for name, value in network.state_dict().items()}


def whitened(field: UncertaintyField, poses: Array, errors: Array) -> Array:
    return np.asarray(np.linalg.solve(field.factor(poses), errors[..., None])[..., 0])


def is_inlier(whitened_errors: Array) -> Array:
    """Which errors a filter's gate would let through."""
    return np.asarray(np.sum(whitened_errors**2, axis=1) < chi2.isf(OUTLIER_TAIL, whitened_errors.shape[1]))


def rescaled(weights: dict[str, Array], held_out: Errors) -> dict[str, Array]:
    """The same field, scaled so that the errors it lets through have unit whitened variance."""
    size = held_out.poses.shape[1]
    errors = whitened(UncertaintyField(weights, -np.ones(size), np.ones(size)), held_out.poses, held_out.errors)
    scale = robust_sd(errors)
    for _ in range(5):
        scale = np.sqrt(np.mean(errors[is_inlier(errors / scale)] ** 2, axis=0))
    # diag(sd) U diag(scale) = diag(sd * scale) U', with U' unit lower triangular again.
    rows, columns = np.tril_indices(size, -1)
    gain = np.concatenate([np.ones(size), scale[columns] / scale[rows]])
    shift = np.concatenate([np.log(scale), np.zeros(len(rows))])
    head = {"4.weight": weights["4.weight"] * gain[:, None], "4.bias": weights["4.bias"] * gain + shift}
    return weights | {name: values.astype(np.float32) for name, values in head.items()}


def _surprise(outputs: Tensor, errors: Tensor) -> Tensor:
    """Negative log-likelihood of errors under the field's outputs, up to a constant."""
    size = errors.shape[1]
    rows, columns = np.tril_indices(size, -1)
    coupling = outputs.new_zeros(len(outputs), size, size)
    coupling[:, rows, columns] = outputs[:, size:]
    scaled = errors * torch.exp(-outputs[:, :size])
    white = torch.linalg.solve_triangular(coupling, scaled[..., None], upper=False, unitriangular=True)
    tail = (_TAIL_DEGREES + size) / 2 * torch.log1p(white.square().sum((1, 2)) / _TAIL_DEGREES)
    return torch.as_tensor(outputs[:, :size].sum(1) + tail)
