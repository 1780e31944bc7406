"""The uncertainty field: a small smooth function from pose to the covariance of perception's error."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from epinav.core.geometry import Array, wrap_angle
from epinav.jit import jit

VERY_UNCERTAIN = 3.0
"""The sd answered outside the trusted range, in half-widths of that range."""
_RAMP = 0.15
"""How far outside the range, in half-widths, the sd takes to get there."""
Layers = tuple[tuple[Array, Array], ...]
Kept = tuple[Array, Array, Array, Array, Array, Array]
"""The network's inputs and two layers; each point's share in log sd; how far that could rise; how far it has."""


class UncertaintyField:
    """Covariance L L^T with L = diag(sd) U, where U is unit lower triangular.

    A network with two tanh layers gives log sd and the entries of U. Poses have shape (count, axes).
    The field of a scene also feeds it waves of the pose, which resolve detail and go round a full circle.
    """

    def __init__(self, weights: Mapping[str, Array], lower: Array, upper: Array) -> None:
        self.centre, self.half_width = (upper + lower) / 2, (upper - lower) / 2
        self._layers = tuple(
            (np.ascontiguousarray(weights[f"{i}.weight"].T, dtype=float), weights[f"{i}.bias"].astype(float))
            for i in (0, 2, 4)
        )
        size = len(lower)
        self._waves = np.ascontiguousarray(weights.get("waves", np.zeros((size, 0))), dtype=float)
        self._cubature = np.sqrt(size) * np.concatenate([np.eye(size), -np.eye(size)]) / self.half_width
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
        unit = self._unit(poses)
        points = unit[:, None] if spread_sd is None else unit[:, None] + self._cubature * spread_sd[:, None]
        factor, kept = _forward(unit, points, self._limit, self._waves, self._layers, self.half_width)

        def pull_back(d_factor: Array) -> Array:
            d_unit = _backward(d_factor, factor, unit, points, self._limit, self._waves, self._layers, kept)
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
def _forward(
    unit: Array, points: Array, limit: Array, waves: Array, layers: Layers, half_width: Array
) -> tuple[Array, Kept]:
    """L from the `points` around each pose, and what `_backward` needs."""
    (count, samples, size), wave_count = points.shape, waves.shape[1]
    inputs = np.zeros((count * samples, size + 2 * wave_count))
    for row in range(len(inputs)):
        for i in range(size):
            inputs[row, i] = min(max(points[row // samples, row % samples, i], -limit[i]), limit[i])
        for wave in range(wave_count):
            phase = 0.0
            for i in range(size):
                phase += inputs[row, i] * waves[i, wave]
            inputs[row, size + wave], inputs[row, size + wave_count + wave] = math.sin(phase), math.cos(phase)
    first = _tanh_layer(inputs, layers[0])
    second = _tanh_layer(first, layers[1])
    outputs, bias, outside = second @ layers[2][0], layers[2][1], _outside(unit)
    factor, shares, headroom = np.zeros((count, size, size)), np.zeros(points.shape), np.zeros((count, size))
    for pose in range(count):
        outside[pose] = min(outside[pose], 1.0)
        unknown, entry = outside[pose] ** 2 * (3 - 2 * outside[pose]), size
        for i in range(size):
            variance = 0.0
            for sample in range(samples):
                shares[pose, sample, i] = math.exp(2 * (outputs[pose * samples + sample, i] + bias[i]))
                variance += shares[pose, sample, i]
            headroom[pose, i] = math.log(VERY_UNCERTAIN) - 0.5 * math.log(variance / samples)
            factor[pose, i, i] = sd = half_width[i] * VERY_UNCERTAIN * math.exp((unknown - 1) * headroom[pose, i])
            for sample in range(samples):
                shares[pose, sample, i] *= (1 - unknown) / variance
                for j in range(i):
                    factor[pose, i, j] += sd * (outputs[pose * samples + sample, entry + j] + bias[entry + j]) / samples
            entry += i
    return factor, (inputs, first, second, shares, headroom, outside)


@jit
def _backward(
    d_factor: Array, factor: Array, unit: Array, points: Array, limit: Array, waves: Array, layers: Layers, kept: Kept
) -> Array:
    (count, samples, size), wave_count = points.shape, waves.shape[1]
    inputs, first, second, shares, headroom, outside = kept
    d_outputs, d_unit = np.zeros((len(inputs), len(layers[2][1]))), np.zeros((count, size))
    for pose in range(count):
        d_unknown, entry = 0.0, size
        for i in range(size):
            d_log_sd = 0.0
            for j in range(i + 1):
                d_log_sd += d_factor[pose, i, j] * factor[pose, i, j]
            for sample in range(samples):
                d_outputs[pose * samples + sample, i] = d_log_sd * shares[pose, sample, i]
                for j in range(i):
                    d_outputs[pose * samples + sample, entry + j] = d_factor[pose, i, j] * factor[pose, i, i] / samples
            d_unknown, entry = d_unknown + d_log_sd * headroom[pose, i], entry + i
        for i in range(size):
            beyond = unit[pose, i] - min(max(unit[pose, i], -1.0), 1.0)
            d_unit[pose, i] = d_unknown * 6 * (1 - outside[pose]) * beyond / _RAMP**2
    d_inputs = _through_tanh(_through_tanh(d_outputs @ layers[2][0].T, second) @ layers[1][0].T, first) @ layers[0][0].T
    for row in range(len(inputs)):
        for i in range(size):
            slope = d_inputs[row, i]
            for sine in range(size, size + wave_count):
                cosine = sine + wave_count
                d_phase = d_inputs[row, sine] * inputs[row, cosine] - d_inputs[row, cosine] * inputs[row, sine]
                slope += d_phase * waves[i, sine - size]
            d_unit[row // samples, i] += slope * (abs(points[row // samples, row % samples, i]) <= limit[i])
    return d_unit


@jit
def _through_tanh(slopes: Array, values: Array) -> Array:
    return np.asarray(slopes * (1 - values * values))


@jit
def _tanh_layer(inputs: Array, layer: tuple[Array, Array]) -> Array:
    """The C library's tanh does not vectorise, and was most of the field's time. This is within 1e-13 of it."""
    values, bias = inputs @ layer[0], layer[1]
    for row in range(len(values)):
        for i in range(len(bias)):
            x = min(max(values[row, i] + bias[i], -20.0), 20.0) / 32
            # A Pade approximant gives e^2x as a ratio, which five squarings take to the whole argument.
            even, odd = 945 + x * x * (420 + 15 * x * x), x * (945 + x * x * (105 + x * x))
            above, below = (even + odd) ** 32, (even - odd) ** 32
            values[row, i] = (above - below) / (above + below)
    return np.asarray(values)
