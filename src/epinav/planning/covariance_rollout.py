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
    weights: Array, axes: Array, gains: Array, covariances: Array, F: Array, H: Array
) -> tuple[Array, Array, Array, Array]:
    """Gradients in F, q, H and R of the sum over steps of weight times position variance, projected by `axes`."""
    steps, observed, size = H.shape
    d_F, d_q = np.empty((steps, size, size)), np.empty((steps, size))
    d_H, d_R = np.empty((steps, observed, size)), np.empty((steps, observed, observed))
    slope = np.zeros((size, size))
    for k in range(steps - 1, -1, -1):
        for i in range(3):
            for j in range(3):
                slope[i, j] += weights[k] * axes[i, j]
        slope, d_H[k], d_R[k] = update_pull_back(slope, gains[k], covariances[k + 1], H[k])
        slope, d_F[k], d_q[k] = predict_pull_back(slope, covariances[k], F[k])
    return d_F, d_q, d_H, d_R


@jit
def update_pull_back(slope: Array, gain: Array, after: Array, H: Array) -> tuple[Array, Array, Array]:
    """From a symmetric gradient in the covariance after an update, the gradients in P, H and R.

    The gain is optimal, so its own change has no first-order effect: dP+ = A dP- A^T + K dR K^T
    - K dH P+ - (K dH P+)^T, with A = I - K H. That makes one backward sweep as cheap as the rollout.
    """
    through_gain, keep = gain.T @ slope, np.eye(len(slope)) - gain @ H
    return keep.T @ slope @ keep, -2 * (through_gain @ after), through_gain @ gain


@jit
def predict_pull_back(slope: Array, before: Array, F: Array) -> tuple[Array, Array, Array]:
    """From a symmetric gradient in the predicted covariance, the gradients in P, F and q."""
    through_step = slope @ F
    return F.T @ through_step, 2 * (through_step @ before), np.diag(slope).copy()
