import numpy as np
from filterpy.kalman import KalmanFilter

from epinav.core.belief import Belief
from epinav.core.geometry import GRAVITY_MPS2
from epinav.core.vehicle import ImuNoise
from epinav.dynamics.kalman import predict_covariance, update_covariance
from epinav.filtering.filter import Filter
from support.scenes import fix, still


def test_predict_and_update_are_filterpys():
    rng, peer = np.random.default_rng(0), KalmanFilter(21, 6)
    P = peer.P.copy()
    for _ in range(50):
        F, q = np.eye(15) + 0.1 * rng.normal(size=(15, 15)), rng.uniform(0, 0.1, 15)
        H, root = rng.normal(size=(6, 21)), rng.normal(size=(6, 6))
        gain, P = update_covariance(predict_covariance(P, F, q), H, root @ root.T)
        peer.F[:15, :15], peer.Q = F, np.diag(np.pad(q, (0, 6)))
        peer.predict()
        peer.update(np.zeros(6), root @ root.T, H)
        assert np.allclose(P, peer.P, atol=1e-8)
        assert np.allclose(gain, peer.K, atol=1e-8)


def test_height_is_filtered_as_by_a_textbook_linear_filter(model):
    """In a hover, height, climb and the vertical accelerometer bias are a linear system of their own."""
    rng, start, imu, dt = np.random.default_rng(1), Belief.at_rest(np.zeros(3), sd=0.1), ImuNoise(), 0.02
    ours, peer = Filter(model, [], start), KalmanFilter(3, 1, 1)
    peer.F, peer.B = np.array([[1, dt, -dt * dt / 2], [0, 1, -dt], [0, 0, 1]]), np.array([[dt * dt / 2], [dt], [0]])
    peer.P, peer.H = np.diag([0.1, 0.1, imu.accel_bias_mps2]) ** 2, np.eye(1, 3)
    peer.Q = dt * np.diag([1e-8, imu.accel_mps2_per_root_hz**2, imu.accel_bias_mps2**2 / 1000])
    for step in range(1, 200):
        motion, measured = still(step * dt), fix(step * dt, start, (0, 0, rng.normal(0, 0.05)))
        motion.specific_force_mps2[2] += rng.normal(0.1, 0.4)
        belief = ours.update([motion], [measured]).belief
        peer.predict(motion.specific_force_mps2[2] - GRAVITY_MPS2)
        peer.update(measured.position_m[2], 0.05**2)
    assert np.allclose(
        [belief.position_m[2], belief.velocity_mps[2], belief.accel_bias_mps2[2]], peer.x.ravel(), atol=1e-7
    )
    assert np.allclose(belief.covariance[2:6:3, 2:6:3], peer.P[:2, :2], atol=1e-9)
