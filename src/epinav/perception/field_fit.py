"""Fit the uncertainty field by likelihood, and calibrate it.

It is fitted to two kinds of error. Imagined errors, from the cycle and from distance, exist at every pose, so
they show where data is missing. Real errors exist only where there is data; there they outweigh the others.
"""

import itertools
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from epinav.core.dataset import Domain
from epinav.core.geometry import Array
from epinav.models.field import UncertaintyField, is_full_circle
from epinav.perception.layers import ExactLinear
from epinav.perception.optimise import Budget, Progress, fit
from epinav.perception.verdict import is_inlier, whitened

IMAGINED_WEIGHT = 0.12
"""Beside real errors at the same poses, imagined ones count this much."""
_HIDDEN, _HIDDEN_WITH_WAVES, _WAVES = 40, 64, 48
_BATCH, _RESCALE_EVERY = 384, 100
_LARGEST_SD = 0.7
"""As a share of the largest error that can be made at a pose."""
_TAIL_DEGREES = 8.0
"""Of the Student's t likelihood, which keeps the rare reading of a wrong landmark from setting the scale."""


@dataclass(frozen=True, eq=False)
class Errors:
    poses: Array
    errors: Array


@dataclass(frozen=True, eq=False)
class Evidence:
    """
    Attributes:
        held_out: Errors on images that the network never saw.
        scaling: More of those, which only set the scale.
        practised: Errors on its training images. They are many, and show the field's shape but not its scale.
        blur: The sd by which each axis of a real pose is moved, so that the field is no finer than the data.
        imagined: With `imagined_sd` more error than they show, on each axis, and a blur of their own.
        reach: How far from the middle of the range the network's answers go, which bounds its errors.
    """

    held_out: Errors
    scaling: Errors
    practised: Errors
    blur: Array
    imagined: Errors
    imagined_sd: Array
    imagined_blur: Array
    reach: Array
    imagined_weight: float = IMAGINED_WEIGHT


class _FieldNetwork(nn.Module):
    waves: Tensor
    straight: Tensor

    def __init__(self, domain: Domain, detail: Array | None, typical_sd: Array) -> None:
        super().__init__()
        size, half_width = domain.space.size, (domain.upper - domain.lower) / 2
        goes_round = torch.as_tensor(domain.space.is_angle & is_full_circle(half_width))
        waves = torch.zeros(size, 0)
        if detail is not None:
            waves = torch.randn(size, _WAVES) * torch.logspace(-1.2, 0, _WAVES)
            waves *= torch.as_tensor(detail * half_width).float()[:, None]
            waves[goes_round] = (waves[goes_round] / torch.pi).round() * torch.pi
        self.register_buffer("waves", waves)
        self.register_buffer("straight", 1 - goes_round.float())
        hidden = _HIDDEN if detail is None else _HIDDEN_WITH_WAVES
        self.layers = nn.Sequential(
            nn.Linear(size + 2 * waves.shape[1], hidden),
            nn.Tanh(),
            nn.Linear(hidden, hidden),
            nn.Tanh(),
            head := ExactLinear(hidden, size * (size + 1) // 2),
        )
        self.register_buffer("typical", torch.as_tensor(np.log(typical_sd / half_width)).float())
        self.practice = nn.Parameter(torch.zeros(2, size))
        with torch.no_grad():
            head.weight.zero_()
            head.bias.zero_()[:size] = self.get_buffer("typical")

    def forward(self, unit: Tensor) -> Tensor:
        phases = unit @ self.waves
        return torch.as_tensor(self.layers(torch.cat([unit * self.straight, phases.sin(), phases.cos()], 1)))

    def after_practice(self, outputs: Tensor) -> Tensor:
        """The outputs for images that were trained on, whose errors are smaller by a learned rule."""
        size, (shift, slope) = len(self.straight), self.practice
        log_sd = outputs[:, :size]
        return torch.cat([log_sd + shift + slope * (log_sd - self.get_buffer("typical")), outputs[:, size:]], 1)

    def weights(self) -> dict[str, Array]:
        weights = {name: value.numpy().copy() for name, value in self.layers.state_dict().items()}
        weights["0.weight"][:, : len(self.straight)] *= self.straight.numpy()
        return weights | ({"waves": self.waves.numpy().copy()} if self.waves.numel() else {})


def robust_sd(errors: Array) -> Array:
    return np.asarray(np.quantile(np.abs(errors), 0.8, axis=0) / 1.2816 + 1e-9)


def fit_field(
    domain: Domain, evidence: Evidence, detail: Array | None, budget: Budget, progress: Progress
) -> dict[str, Array]:
    """The field's weights. `detail` is its highest frequency on each axis [rad a unit], or None for a smooth one."""
    network = _FieldNetwork(domain, detail, 2 * robust_sd(evidence.held_out.errors))
    centre, half_width = (domain.upper + domain.lower) / 2, (domain.upper - domain.lower) / 2

    def in_half_widths(values: Array) -> Tensor:
        return torch.as_tensor(values / half_width, dtype=torch.float32)

    kinds = (evidence.held_out, evidence.practised, evidence.imagined)
    poses = [in_half_widths(domain.space.residual(kind.poses, centre)) for kind in kinds]
    errors = [in_half_widths(kind.errors) for kind in kinds]
    blur, reach = in_half_widths(evidence.blur).expand(_BATCH, -1), in_half_widths(evidence.reach)
    imagined_sd, imagined_blur = in_half_widths(evidence.imagined_sd), in_half_widths(evidence.imagined_blur)
    held_out_count = max(_BATCH * len(poses[0]) // (len(poses[0]) + len(poses[1])), _BATCH // 3)
    counts = [held_out_count, _BATCH - held_out_count, _BATCH]
    widening, steps = torch.ones(domain.space.size), itertools.count(1)

    def weights() -> dict[str, Array]:
        return network.weights() | ({} if domain.space.is_sight else {"is_angle": domain.space.is_angle})

    def loss() -> Tensor:
        # The last scaling is for real errors. A scene's imagined ones are shrunk by as much, to come out unchanged.
        if detail is not None and next(steps) % _RESCALE_EVERY == 0:
            widening.lerp_(torch.as_tensor(_scale_for(weights(), domain, evidence.scaling)).float(), 0.5)
        rows = [torch.randint(len(some), (count,)) for some, count in zip(poses, counts, strict=True)]
        at, made = (
            torch.cat([some[picks] for some, picks in zip(each, rows, strict=True)]) for each in (poses, errors)
        )
        at += torch.cat([blur, imagined_blur[rows[2]]]) * torch.randn_like(at)
        # The cycle tells how large errors are, but its signs and couplings are the generator's own.
        signs = torch.randn_like(made[_BATCH:]).sign()
        made[_BATCH:] = (made[_BATCH:] * signs + imagined_sd[rows[2]] * torch.randn_like(signs)) / widening
        outputs = network(at)
        held_out, practised, imagined = outputs.split(counts)
        surprise = _surprise(torch.cat([held_out, network.after_practice(practised), imagined]), made)
        # At the edge of a blind spot the likelihood hardly minds an sd far beyond any error that could be made.
        excess = (outputs[:, : len(reach)] - torch.log(_LARGEST_SD * (at.abs() + reach))).relu()
        likelihood = surprise[:_BATCH].mean() + evidence.imagined_weight * surprise[_BATCH:].mean()
        return torch.as_tensor(likelihood + 20 * excess.square().mean())

    fit(network, loss, budget, progress, rate=1e-2, mixed_precision=False)
    return _rescaled(weights(), _scale_for(weights(), domain, evidence.scaling))


def _scale_for(weights: dict[str, Array], domain: Domain, held_out: Errors) -> Array:
    """What would give the errors that the field lets through unit whitened variance."""
    errors = whitened(UncertaintyField(weights, domain.lower, domain.upper), held_out.poses, held_out.errors)
    scale = robust_sd(errors)
    for _ in range(5):
        scale = np.sqrt(np.mean(errors[is_inlier(errors / scale)] ** 2, axis=0)) + 1e-9
    return scale


def _rescaled(weights: dict[str, Array], scale: Array) -> dict[str, Array]:
    size = len(scale)
    # diag(sd) U diag(scale) = diag(sd * scale) U', with U' unit lower triangular again.
    rows, columns = np.tril_indices(size, -1)
    gain = np.concatenate([np.ones(size), scale[columns] / scale[rows]])
    shift = np.concatenate([np.log(scale), np.zeros(len(rows))])
    head = {"4.weight": weights["4.weight"] * gain[:, None], "4.bias": weights["4.bias"] * gain + shift}
    return weights | {name: values.astype(np.float32) for name, values in head.items()}


def _surprise(outputs: Tensor, errors: Tensor) -> Tensor:
    """Negative log-likelihood of errors under the field's outputs, up to a constant."""
    size, entry, white = errors.shape[1], errors.shape[1], list[Tensor]()
    # Substitution by hand: a batched triangular solve of such small matrices is several times slower.
    for row, scaled in enumerate((errors * torch.exp(-outputs[:, :size])).unbind(1)):
        white.append(scaled - (outputs[:, entry : entry + row] * torch.stack(white, 1)).sum(1) if row else scaled)
        entry += row
    tail = (_TAIL_DEGREES + size) / 2 * torch.log1p(torch.stack(white, 1).square().sum(1) / _TAIL_DEGREES)
    return torch.as_tensor(outputs[:, :size].sum(1) + tail)
