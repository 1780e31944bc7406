"""What every server has: limits, access, health, metrics, logs and a store."""
