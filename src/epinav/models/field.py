"""The uncertainty field: a small smooth function from pose to the covariance of perception's error."""

from collections.abc import Callable, Mapping

import numpy as np

from epinav.core.geometry import Array, wrap_angle
from epinav.jit import jit

VERY_UNCERTAIN = 3.0
"""The sd answered outside the trusted range, in half-widths of that range."""
_RAMP = 0.15
"""How far outside the range, in half-widths, the sd takes to get there."""


class UncertaintyField:
    """Covariance L L^T with L = diag(sd) U, where U is unit lower triangular.

    A network with two tanh layers gives log sd and the entries of U. Poses have shape (count, axes).
    The field of a scene also feeds it waves of the pose, which resolve detail and go round a full circle.
    """

    def __init__(self, weights: Mapping[str, Array], lower: Array, upper: Array) -> None:
        self.centre, self.half_width = (upper + lower) / 2, (upper - lower) / 2
        self._weights = [np.ascontiguousarray(weights[f"{i}.weight"].T, dtype=float) for i in (0, 2, 4)]
        self._biases = [weights[f"{i}.bias"].astype(float) for i in (0, 2, 4)]
        self._size = size = len(lower)
        self._rows, self._columns = np.tril_indices(size, -1)
        self._cubature = np.sqrt(size) * np.concatenate([np.eye(size), -np.eye(size)]) / self.half_width
        self._waves = weights["waves"].astype(float) if "waves" in weights else None
        self._angles = np.flatnonzero(weights.get("is_angle", ()))
        self._limit = np.ones(size)
        self._limit[self._angles] = np.where(is_full_circle(self.half_width[self._angles]), np.inf, 1)

    def outside(self, poses: Array) -> Array:
        """How far each pose is beyond the trusted range: 0 inside it, 1 and up where nothing is known."""
        return _outside(self._unit(poses))

    def covariance(self, poses: Array) -> Array:
        """Shape (count, axes, axes)."""
        factor = self.factor(poses)
        return np.asarray(factor @ factor.swapaxes(1, 2))

    def factor(self, poses: Array, spread_sd: Array | None = None) -> Array:
        """L, averaged over a belief about the pose whose sd on each axis is `spread_sd`."""
        return self.factor_with_gradient(poses, spread_sd)[0]

    def factor_with_gradient(
        self, poses: Array, spread_sd: Array | None = None
    ) -> tuple[Array, Callable[[Array], Array]]:
        """L, and a function that turns a cost's gradient in L into its gradient in `poses`."""
        size, (w0, w1, w2), (b0, b1, b2), unit = self._size, self._weights, self._biases, self._unit(poses)
        points = unit[:, None] if spread_sd is None else unit[:, None] + self._cubature * spread_sd[:, None]
        clipped, samples = np.minimum(np.maximum(points, -self._limit), self._limit), points.shape[1]
        inputs = clipped.reshape(-1, size)
        if self._waves is not None:
            phases = inputs.dot(self._waves)
            sines, cosines = np.sin(phases), np.cos(phases)
            inputs = np.hstack([inputs, sines, cosines])
        first = np.tanh(inputs.dot(w0) + b0)
        second = np.tanh(first.dot(w1) + b1)
        outputs = (second.dot(w2) + b2).reshape(len(poses), samples, -1)
        variances = np.exp(2 * outputs[..., :size])
        factor, sd, headroom, outside = _averaged(outputs, variances, unit, self.half_width)

        def pull_back(d_factor: Array) -> Array:
            d_log_sd, unknown = (d_factor * factor).sum(2), outside * outside * (3 - 2 * outside)
            d_outputs = np.empty_like(outputs)
            d_outputs[..., :size] = (d_log_sd * (1 - unknown) / variances.sum(1))[:, None] * variances
            d_outputs[..., size:] = (d_factor * sd[..., None])[:, None, self._rows, self._columns] / samples
            d_second = (d_outputs.reshape(len(second), -1) @ w2.T) * (1 - second * second)
            d_first = (d_second @ w1.T) * (1 - first * first)
            d_inputs = d_first @ w0.T
            if self._waves is not None:
                d_sines, d_cosines = np.hsplit(d_inputs[:, size:], 2)
                d_inputs = d_inputs[:, :size] + (d_sines * cosines - d_cosines * sines) @ self._waves.T
            d_unit = (d_inputs.reshape(points.shape) * (clipped == points)).sum(1)
            d_unknown = (d_log_sd * headroom).sum(1, keepdims=True)
            d_unit += d_unknown * 6 * (1 - outside) * (unit - np.clip(unit, -1, 1)) / _RAMP**2
            return np.asarray(d_unit / self.half_width)

        return factor, pull_back

    def _unit(self, poses: Array) -> Array:
        offsets = poses - self.centre
        if len(self._angles):
            offsets[..., self._angles] = wrap_angle(offsets[..., self._angles])
        return np.ascontiguousarray(offsets / self.half_width)


def is_full_circle(half_width_rad: Array) -> Array:
    return np.asarray(half_width_rad > np.pi - 1e-6)


@jit
def _outside(unit: Array) -> Array:
    squares = np.zeros(len(unit))
    for pose in range(len(unit)):
        for value in unit[pose]:
            squares[pose] += max(abs(value) - 1, 0.0) ** 2
    return np.asarray(np.sqrt(squares) / _RAMP)


@jit
def _averaged(outputs: Array, variances: Array, unit: Array, half_width: Array) -> tuple[Array, Array, Array, Array]:
    """L from the samples of each pose; its diagonal; the log of how far that could rise; and how far it has."""
    count, samples, size = variances.shape
    factor, sd, headroom = np.zeros((count, size, size)), np.empty((count, size)), np.empty((count, size))
    outside = np.minimum(_outside(unit), 1.0)
    for pose in range(count):
        unknown, entry = outside[pose] ** 2 * (3 - 2 * outside[pose]), size
        for i in range(size):
            headroom[pose, i] = np.log(VERY_UNCERTAIN) - 0.5 * np.log(variances[pose, :, i].sum() / samples)
            sd[pose, i] = half_width[i] * VERY_UNCERTAIN * np.exp((unknown - 1) * headroom[pose, i])
            factor[pose, i, i] = sd[pose, i]
            for j in range(i):
                factor[pose, i, j] = sd[pose, i] * outputs[pose, :, entry].sum() / samples
                entry += 1
    return factor, sd, headroom, outside.reshape(-1, 1)
