"""Equations 16 to 21 of Nagami and Schwager (2024) along a path, and their exact gradient."""

import numpy as np

from epinav.core.geometry import Array
from epinav.dynamics.kalman import predict_covariance, update_covariance
from epinav.jit import jit


@jit
def roll_out(start: Array, F: Array, q: Array, H: Array, R: Array) -> tuple[Array, Array]:
    """The gain at each step, and the covariance before the first step and after each."""
    steps, observed, size = H.shape
    gains, covariances = np.empty((steps, size, observed)), np.empty((steps + 1, size, size))
    covariances[0] = start
    for k in range(steps):
        gains[k], covariances[k + 1] = update_covariance(predict_covariance(covariances[k], F[k], q[k]), H[k], R[k])
    return gains, covariances


@jit
def pull_back(
    weights: Array, gains: Array, covariances: Array, F: Array, H: Array
) -> tuple[Array, Array, Array, Array]:
    """Gradients in F, q, H and R of the sum over steps of weight times position variance.

    The gain is optimal, so its own change has no first-order effect: dP+ = A dP- A^T + K dR K^T
    - K dH P+ - (K dH P+)^T, with A = I - K H. That makes one backward sweep as cheap as the rollout.
    """
    steps, observed, size = H.shape
    d_F, d_q = np.empty((steps, size, size)), np.empty((steps, size))
    d_H, d_R = np.empty((steps, observed, size)), np.empty((steps, observed, observed))
    slope = np.zeros((size, size))
    for k in range(steps - 1, -1, -1):
        for axis in range(3):
            slope[axis, axis] += weights[k]
        through_gain = gains[k].T @ slope
        d_R[k], d_H[k] = through_gain @ gains[k], -2 * (through_gain @ covariances[k + 1])
        keep = np.eye(size) - gains[k] @ H[k]
        slope = keep.T @ slope @ keep
        through_step = slope @ F[k]
        d_q[k], d_F[k] = np.diag(slope), 2 * (through_step @ covariances[k])
        slope = F[k].T @ through_step
    return d_F, d_q, d_H, d_R
