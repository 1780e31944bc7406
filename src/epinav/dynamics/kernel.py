"""Evaluate CasADi expressions on numpy arrays, without CasADi's conversion costs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import casadi
import numpy as np

from epinav.core.geometry import Array

Symbol: TypeAlias = Any


def symbols(*sizes: int | tuple[int, int]) -> list[Symbol]:
    """Fresh vectors, or matrices."""
    return [casadi.SX.sym(f"in{i}", *np.atleast_1d(size).tolist()) for i, size in enumerate(sizes)]


def function_of(inputs: Sequence[Symbol], outputs: Sequence[Symbol]) -> Any:
    """A CasADi function whose matrices are transposed, so that its buffers are in numpy's order."""
    dense = [casadi.densify(_row_major(casadi.SX(output))) for output in outputs]
    return casadi.Function("kernel", [_row_major(symbol) for symbol in inputs], dense, {"cse": True})


def pull_back_of(inputs: Sequence[Symbol], outputs: Sequence[Symbol], wanted: int) -> Any:
    """From the inputs and a cost's gradient in each output, its gradient in the first `wanted` inputs."""
    seeds = symbols(*(output.shape for output in outputs))
    total = sum(casadi.dot(seed, output) for seed, output in zip(seeds, outputs, strict=True))
    free = casadi.veccat(*inputs[:wanted])
    ends = np.cumsum([0] + [symbol.numel() for symbol in inputs[:wanted]]).tolist()
    parts = casadi.vertsplit(casadi.gradient(total, free), ends)
    gradients = [casadi.reshape(part, symbol.shape) for part, symbol in zip(parts, inputs, strict=False)]
    return function_of([*inputs, *seeds], gradients)


class Kernel:
    """Calls a function from `function_of`. It owns its buffers, so one thread may use it at a time."""

    def __init__(self, function: Any, count: int | None = None, feed_back: bool = False) -> None:
        """With `count`, every array gains a leading axis of that length.

        With `feed_back` too, the first output becomes the first input of the next call, as in a
        rollout, and that input has no leading axis.
        """
        lead = () if count is None else (count,)
        self._inputs = [np.zeros(lead + _shape(function.size_in(i))) for i in range(function.n_in())]
        self._outputs = [np.zeros(lead + _shape(function.size_out(i))) for i in range(function.n_out())]
        if feed_back:
            function, self._inputs[0] = function.mapaccum(count), self._inputs[0][0]
        elif count is not None:
            function = function.map(count)
        self._buffer, self._evaluate = function.buffer()
        for index, array in enumerate(self._inputs):
            self._buffer.set_arg(index, array.data)
        for index, array in enumerate(self._outputs):
            self._buffer.set_res(index, array.data)

    def __call__(self, *arguments: Array | float) -> list[Array]:
        for array, argument in zip(self._inputs, arguments, strict=True):
            array[...] = argument
        self._evaluate()
        return [array.copy() for array in self._outputs]


def _row_major(symbol: Symbol) -> Symbol:
    return symbol if symbol.is_column() else symbol.T


def _shape(size: tuple[int, int]) -> tuple[int, ...]:
    rows, columns = size
    return (columns, rows) if columns > 1 else (rows,) if rows > 1 else ()
