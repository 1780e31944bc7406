"""The belief-space planner."""
