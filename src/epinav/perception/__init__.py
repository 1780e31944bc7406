"""Running and training the pose network, the generator and the field."""
