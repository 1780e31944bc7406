"""The Kalman filter and its noise models."""
