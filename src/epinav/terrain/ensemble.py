"""The foothold ensemble's arithmetic. Samples lie along the last axis, so every loop runs over contiguous memory."""

from typing import Any, NamedTuple

import numpy as np

from epinav.core.geometry import Array
from epinav.jit import inline, jit, jit_for_threads
from epinav.terrain.scan_inputs import ScanInput, input_matrix

LEAST_SD_M = 0.002


class Stack(NamedTuple):
    """Perceptrons side by side, with their first layers stacked. `points` are those of the scan's 102 that matter."""

    points: Array
    from_heights: Array
    from_command: Array
    first_bias: Array
    second: Array
    second_bias: Array
    last: Array
    last_bias: Array


class Ensemble(NamedTuple):
    """Member m's footholds are the base's, plus its correction, less the mean correction."""

    base: Stack
    members: Stack


def ensemble_of(weights: dict[str, Array], scan_input: ScanInput) -> Ensemble:
    parts = (
        {k.partition(".")[2]: v for k, v in weights.items() if k.startswith(f"{name}.")} for name in Ensemble._fields
    )
    return Ensemble(*(_stack_of(part, scan_input) for part in parts))


def _stack_of(weights: dict[str, Array], scan_input: ScanInput) -> Stack:
    """The scan's pooling is linear, so it is folded into the first layer."""
    matrix = input_matrix(scan_input)
    points = np.flatnonzero(matrix.any(0))
    first = (weights["scan"].reshape(-1, len(matrix)) @ matrix[:, points], weights["command"].reshape(-1, 3))
    rest = (weights[name] for name in ("second", "second_bias", "last", "last_bias"))
    return Stack(
        points, *(np.array(part, np.float32, order="C") for part in (*first, weights["first_bias"].ravel(), *rest))
    )


@jit
def outputs_of(stack: Stack, first_layer: Array, bias: Array) -> Array:
    """Shape (members, outputs, count).

    `first_layer + bias` is the first layer before its activation. Commands can share the part from the heights.
    """
    (members, width, _), count = stack.second.shape, first_layer.shape[1]
    first, second = np.empty((width, count), np.float32), np.empty((width, count), np.float32)
    said = np.empty((members, stack.last.shape[1], count), np.float32)
    for member in range(members):
        for unit in range(width):
            _rectify(first_layer[member * width + unit], bias[member * width + unit], first[unit])
        np.dot(stack.second[member], first, second)
        for unit in range(width):
            _rectify(second[unit], stack.second_bias[member, unit, 0], first[unit])
        np.dot(stack.last[member], first, said[member])
        for output in range(said.shape[1]):
            row, offset = said[member, output], stack.last_bias[member, output, 0]
            for sample in range(count):
                row[sample] += offset
    return said


@jit
def summarise(said: Array, uncertainty_m: Array, scatter_m: Array) -> None:
    """Write the root mean square of the twelve epistemic sds, and of the eight level aleatoric ones."""
    members, _, count = said.shape
    mean, apart, spread = np.empty(count, np.float32), np.zeros(count, np.float32), np.zeros(count, np.float32)
    for output in range(12):
        mean[:] = 0
        for member in range(members):
            for sample in range(count):
                mean[sample] += said[member, output, sample] * np.float32(1 / members)
        is_level = np.float32(output % 3 < 2)
        for member in range(members):
            for sample in range(count):
                apart[sample] += (said[member, output, sample] - mean[sample]) ** 2
                spread[sample] += is_level * said[member, 12 + output, sample] ** 2
    for sample in range(count):
        uncertainty_m[sample] = np.sqrt(apart[sample] / np.float32(12 * members))
        scatter_m[sample] = np.sqrt(spread[sample] / np.float32(8 * members) + np.float32(LEAST_SD_M**2))


@jit_for_threads
def sweep_rows(
    stack: Stack, heights_m: Array, margin: int, offsets: Array, biases: Array, rows: Array, results: Array
) -> None:
    """Run an ensemble's members at every cell of some rows of a map, for each heading and command.

    Args:
        heights_m: The map, with `margin` cells of context on every side.
        offsets: Of the scan's points from the body, in columns and rows, shape (headings, points, 2).
        biases: The first layer's, for each command.
        results: Gets uncertainty and scatter, shape (2, commands, headings, rows, columns).
    """
    columns = results.shape[-1]
    for row in rows:
        for start in range(0, columns, 256):  # so that a batch stays in cache
            end = min(start + 256, columns)
            scans_m = np.empty((offsets.shape[1], end - start), np.float32)
            for heading in range(len(offsets)):
                for point in range(offsets.shape[1]):
                    _sample(heights_m, margin + row, margin + start, offsets[heading, point], scans_m[point])
                seen = np.dot(stack.from_heights, scans_m)
                for command in range(len(biases)):
                    here = results[:, command, heading, row, start:end]
                    summarise(outputs_of(stack, seen, biases[command]), here[0], here[1])


@jit_for_threads
def sweep_cells(stack: Stack, heights_m: Array, offsets: Array, bias: Array, cells: Array) -> Array:
    """As `sweep_rows`, for one command and any cells, numbered row by row. Returns shape (2, headings, cells)."""
    flat_m, columns = heights_m.ravel(), heights_m.shape[1]
    scans_m = np.empty((offsets.shape[1], len(cells)), np.float32)
    results = np.empty((2, len(offsets), len(cells)), np.float32)
    for heading in range(len(offsets)):
        for point in range(offsets.shape[1]):
            right, up, dx, dy = _split(offsets[heading, point])
            near, far = up * columns + right, (up + 1) * columns + right
            for index, cell in enumerate(cells):
                height_m = _between(flat_m, np.uint64(cell + near), flat_m, np.uint64(cell + far), dx, dy)
                scans_m[point, index] = height_m - flat_m[np.uint64(cell)]  # unsigned skips the test for negatives
        summarise(
            outputs_of(stack, np.dot(stack.from_heights, scans_m), bias), results[0, heading], results[1, heading]
        )
    return results


@inline
def _split(offset: Array) -> tuple[int, int, Any, Any]:
    """Whole columns and rows, and what remains of each."""
    right, up = int(np.floor(offset[0])), int(np.floor(offset[1]))
    return right, up, np.float32(offset[0] - right), np.float32(offset[1] - up)


@inline
def _between(near: Array, a: Any, far: Array, b: Any, dx: float, dy: float) -> Any:
    one = np.uint64(1)
    near_m, far_m = near[a] + dx * (near[a + one] - near[a]), far[b] + dx * (far[b + one] - far[b])
    return near_m + dy * (far_m - near_m)


@jit
def _sample(heights_m: Array, row: int, column: int, offset: Array, out_m: Array) -> None:
    """Bilinear heights at one offset from a run of cells, above each cell's own."""
    right, up, dx, dy = _split(offset)
    own, near, far = (
        heights_m[row, column:],
        heights_m[row + up, column + right :],
        heights_m[row + up + 1, column + right :],
    )
    for cell in range(len(out_m)):
        out_m[cell] = _between(near, np.uint64(cell), far, np.uint64(cell), dx, dy) - own[cell]


@jit
def _rectify(values: Array, bias: float, out: Array) -> None:
    for sample in range(len(out)):
        total = values[sample] + bias
        out[sample] = np.float32(0) if total < 0 else total
