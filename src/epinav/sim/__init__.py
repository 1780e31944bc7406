"""The built-in quadrotor, its sensors and its camera."""
