"""The built-in simulator behind AirSim's protocol, for scripts and tests that have no Unreal."""
