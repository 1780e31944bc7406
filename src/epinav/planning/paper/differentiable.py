"""The default planner's model and belief update, as functions that torch can differentiate."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from epinav.core.geometry import Array
from epinav.dynamics.kalman import predict_covariance, update_covariance
from epinav.dynamics.kernel import Kernel
from epinav.planning.covariance_rollout import predict_pull_back, update_pull_back

PullBack = Callable[..., Sequence[Array]]
Forward = Callable[..., tuple[Sequence[Array], PullBack]]


class _Wrapped(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, function: Forward, *inputs: Tensor) -> tuple[Tensor, ...]:
        outputs, context.pull_back = function(*(tensor.detach().contiguous().numpy() for tensor in inputs))
        return tuple(map(torch.from_numpy, outputs))

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        return None, *map(torch.from_numpy, context.pull_back(*(slope.contiguous().numpy() for slope in slopes)))


_apply: Callable[..., tuple[Tensor, ...]] = _Wrapped.apply


def through_kernel(
    kernel: Kernel, pull_back: Kernel, free: Sequence[Tensor], given: Sequence[Any]
) -> tuple[Tensor, ...]:
    """A CasADi function of `free` tensors, then `given` constants."""

    def forward(*arrays: Array) -> tuple[Sequence[Array], PullBack]:
        return kernel(*arrays, *given), lambda *slopes: pull_back(*arrays, *given, *slopes)

    return _apply(forward, *free)


def predicted(covariance: Tensor, F: Tensor, q: Tensor) -> Tensor:
    """Equation 16."""

    def forward(P: Array, F: Array, q: Array) -> tuple[Sequence[Array], PullBack]:
        return [predict_covariance(P, F, q)], lambda slope: predict_pull_back((slope + slope.T) / 2, P, F)

    return _apply(forward, covariance, F, q)[0]


def updated(covariance: Tensor, H: Tensor, R: Tensor) -> Tensor:
    """Equations 18, 19 and 21. With the likeliest observation, equations 17 and 20 leave the mean as it is."""

    def forward(P: Array, H: Array, R: Array) -> tuple[Sequence[Array], PullBack]:
        gain, after = update_covariance(P, H, R)
        return [after], lambda slope: update_pull_back((slope + slope.T) / 2, gain, after, H)

    return _apply(forward, covariance, H, R)[0]
