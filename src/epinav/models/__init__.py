"""Model folders, their manifests and the uncertainty field."""
