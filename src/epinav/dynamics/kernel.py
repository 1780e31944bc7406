"""Evaluate CasADi expressions on numpy arrays, as machine code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

import casadi
import numpy as np

from epinav.core.geometry import Array
from epinav.dynamics.machine_code import MachineCode

Symbol: TypeAlias = Any


def symbols(*sizes: int | tuple[int, int]) -> list[Symbol]:
    """Fresh vectors, or matrices."""
    return [casadi.SX.sym(f"in{i}", *np.atleast_1d(size).tolist()) for i, size in enumerate(sizes)]


class Function(NamedTuple):
    code: MachineCode
    input_shapes: list[tuple[int, ...]]
    output_shapes: list[tuple[int, ...]]


def function_of(inputs: Sequence[Symbol], outputs: Sequence[Symbol]) -> Function:
    """Compiled, with its matrices transposed so that its buffers are in numpy's order."""
    given = [_row_major(symbol) for symbol in inputs]
    dense = [casadi.densify(_row_major(casadi.SX(output))) for output in outputs]
    code = MachineCode(casadi.Function("kernel", given, dense, {"cse": True}))
    return Function(code, [_shape(symbol.shape) for symbol in given], [_shape(output.shape) for output in dense])


def pull_back_of(inputs: Sequence[Symbol], outputs: Sequence[Symbol], wanted: int) -> Function:
    """From the inputs and a cost's gradient in each output, its gradient in the first `wanted` inputs."""
    seeds = symbols(*(output.shape for output in outputs))
    total = sum(casadi.dot(seed, output) for seed, output in zip(seeds, outputs, strict=True))
    free = casadi.veccat(*inputs[:wanted])
    ends = np.cumsum([0] + [symbol.numel() for symbol in inputs[:wanted]]).tolist()
    parts = casadi.vertsplit(casadi.gradient(total, free), ends)
    gradients = [casadi.reshape(part, symbol.shape) for part, symbol in zip(parts, inputs, strict=False)]
    return function_of([*inputs, *seeds], gradients)


class Kernel:
    """Calls a `Function`. It owns its buffers, so one thread may use it at a time."""

    def __init__(self, function: Function, count: int | None = None, feed_back: bool = False) -> None:
        """With `count`, every array gains a leading axis of that length.

        With `feed_back` too, the first output becomes the first input of the next call, as in a
        rollout, and that input has no leading axis.
        """
        if count is not None and count < 1:
            raise ValueError(f"count must be 1 or more, got {count}")
        lead, self._count, self._code = () if count is None else (count,), count or 1, function.code
        self._inputs = [np.zeros(lead + shape) for shape in function.input_shapes]
        self._outputs = [np.zeros(lead + shape) for shape in function.output_shapes]
        if feed_back:
            chain = np.zeros((self._count + 1, *function.input_shapes[0]))
            self._inputs[0], self._outputs[0] = chain[0], chain[1:].reshape(self._outputs[0].shape)
        self._pointers = np.array([array.ctypes.data for array in (*self._inputs, *self._outputs)], np.uintp)
        self._address = self._pointers.ctypes.data

    def __call__(self, *arguments: Array | float) -> list[Array]:
        for array, argument in zip(self._inputs, arguments, strict=True):
            array[...] = argument
        self._code.run(self._address, self._count)
        return [array.copy() for array in self._outputs]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a kernel cannot be copied: the copy would point at the first one's buffers")


def _row_major(symbol: Symbol) -> Symbol:
    return symbol if symbol.is_column() else symbol.T


def _shape(size: tuple[int, int]) -> tuple[int, ...]:
    rows, columns = size
    return (columns, rows) if columns > 1 else (rows,) if rows != 1 else ()
