"""The foothold ensemble's arithmetic, on CUDA when ONNX Runtime has it. Samples lie along the last axis."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from epinav.core.geometry import Array
from epinav.models.runtime import onnx_session
from epinav.terrain.scan_inputs import ScanInput, input_matrix

LEAST_SD_M = 0.002
GRAPH_FILE = Path(__file__).with_name("perceptrons.onnx")
"""Written by scripts/generate-perceptrons. The weights are among its inputs, so it serves every model."""


class Stack(NamedTuple):
    """Perceptrons side by side, with their first layers stacked. `points` are those of the scan's 102 that matter."""

    points: Array
    first: Array
    command: Array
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
    first = weights["scan"].reshape(-1, len(matrix)) @ matrix[:, points]
    rest = (weights[name] for name in Stack._fields[2:])
    return Stack(points, *(np.array(part, np.float32, order="C") for part in (first, *rest)))


@cache
def session() -> Any:
    return onnx_session(GRAPH_FILE.read_bytes())


def outputs_of(stack: Stack, heights_m: Array, commands: Array) -> Array:
    """Shape (cases, members, outputs, samples). The cases share the work on the heights.

    Args:
        heights_m: At `stack.points`, float32, shape (points, samples).
        commands: Shape (cases, 3, samples), or (cases, 3, 1) for the same at every sample.
    """
    first_bias = stack.command @ commands[:, None].astype(np.float32) + stack.first_bias
    weights = {name: getattr(stack, name) for name in ("first", "second", "second_bias", "last", "last_bias")}
    return np.asarray(session().run(None, {"heights": heights_m, "first_bias": first_bias, **weights})[0])


def summarise(said: Array) -> Array:
    """Of the members' outputs: the root mean square of the twelve epistemic sds, and of the eight level aleatoric ones.

    Shape (2, cases, samples).
    """
    cases, members, _, samples = said.shape
    corrections_m = said[:, :, :12] - said[:, :, :12].sum(1, keepdims=True) * np.float32(1 / members)
    level_sds_m = said[:, :, 12:].reshape(cases, members, 4, 3, samples)[:, :, :, :2]
    apart_m2 = np.einsum("cmos,cmos->cs", corrections_m, corrections_m) / (12 * members)
    spread_m2 = np.einsum("cmfas,cmfas->cs", level_sds_m, level_sds_m) / (8 * members)
    return np.asarray(np.sqrt([apart_m2, spread_m2 + LEAST_SD_M**2]))
