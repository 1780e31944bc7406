"""The covariance half of a Kalman filter, shared by the filter and the planner."""

import numpy as np

from epinav.core.geometry import Array
from epinav.jit import jit

_LEAST_VARIANCE = 1e-12
"""Added to every measurement, so that a noise of zero leaves the covariance positive definite."""


@jit
def predict_covariance(P: Array, F: Array, q: Array) -> Array:
    """F P F^T + diag(q). States beyond the size of F stay as they are."""
    size = len(F)
    ahead = P.copy()
    rows = F @ P[:size]
    corner = F @ np.ascontiguousarray(rows[:, :size].T)
    for i in range(size):
        for j in range(len(P)):
            ahead[i, j] = ahead[j, i] = corner[i, j] if j < size else rows[i, j]
        ahead[i, i] += q[i]
    return ahead


@jit
def whitener(S: Array) -> Array:
    """W with W^T W = (S + a trace of noise)^-1: the inverse of a Cholesky factor.

    Written out because LAPACK's call overhead is most of the work at this size.
    """
    size = len(S)
    L, W = np.zeros((size, size)), np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1):
            rest = S[i, j]
            for k in range(j):
                rest -= L[i, k] * L[j, k]
            L[i, j] = rest / L[j, j] if j < i else np.sqrt(max(rest, 0.0) + _LEAST_VARIANCE)
        W[i, i] = 1.0 / L[i, i]
        for j in range(i):
            for k in range(j, i):
                W[i, j] -= L[i, k] * W[k, j] * W[i, i]
    return W


@jit
def update_covariance(P: Array, H: Array, R: Array) -> tuple[Array, Array]:
    """The gain, and the covariance after the update, in Joseph's form."""
    cross = P @ H.T
    W = whitener(H @ cross + R)
    K = (cross @ W.T) @ W
    half = P - K @ cross.T  # (I - K H) P, without a product of two whole matrices
    after = half - (half @ H.T - K @ (R + _LEAST_VARIANCE * np.eye(len(R)))) @ K.T
    return K, (after + after.T) / 2
