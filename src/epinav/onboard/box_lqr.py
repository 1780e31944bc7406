"""A linear-quadratic problem with bounded controls, by one Riccati sweep (Tassa, Mansard and Todorov 2014)."""

import numpy as np

from epinav.core.geometry import Array
from epinav.dynamics.kalman import whitener
from epinav.jit import jit

_SWEEPS = 12


@jit
def solve_box_lqr(
    A: Array,
    B: Array,
    state_errors: Array,
    control_errors: Array,
    state_weights: Array,
    control_weights: Array,
    lower: Array,
    upper: Array,
) -> Array:
    """The changes du, within `lower` and `upper`, that minimise the weighted squares of the errors.

    Step k moves the state change by dx' = A[k] dx + B[k] du[k]; `state_errors[k]` is after that step.
    """
    steps, states, controls = B.shape
    offsets, gains = np.zeros((steps, controls)), np.zeros((steps, controls, states))
    curvature, slope = np.zeros((states, states)), np.zeros(states)
    for k in range(steps - 1, -1, -1):
        for i in range(states):
            curvature[i, i] += state_weights[i]
            slope[i] += state_weights[i] * state_errors[k, i]
        spread = B[k].T @ curvature
        Quu, Qux = spread @ B[k] + np.diag(control_weights), spread @ A[k]
        Qu = slope @ B[k] + control_weights * control_errors[k]
        offsets[k], inverse = _bounded_minimum(Quu, Qu, lower[k], upper[k])
        gains[k] = -(inverse @ Qux)
        slope = slope @ A[k] + offsets[k] @ Qux
        curvature = A[k].T @ curvature @ A[k] + Qux.T @ gains[k]
    changes, state_change = np.empty((steps, controls)), np.zeros(states)
    for k in range(steps):
        changes[k] = np.minimum(np.maximum(offsets[k] + gains[k] @ state_change, lower[k]), upper[k])
        state_change = A[k] @ state_change + B[k] @ changes[k]
    return changes


@jit
def _bounded_minimum(Q: Array, g: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """The minimum of u^T Q u / 2 + g^T u in a box, and the inverse of Q over the controls left free."""
    size = len(g)
    u = np.zeros(size)
    for _ in range(_SWEEPS):  # Q is nearly diagonal, so coordinate descent settles at once
        for i in range(size):
            pull = g[i]
            for j in range(size):
                pull += Q[i, j] * u[j]
            u[i] = min(max(u[i] - pull / Q[i, i], lower[i]), upper[i])
    stiff = Q.copy()
    for i in range(size):
        if u[i] <= lower[i] or u[i] >= upper[i]:
            stiff[i, i] = 1e15
    W = whitener(stiff)
    return u, W.T @ W
