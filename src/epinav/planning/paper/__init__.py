"""The planner of Nagami and Schwager (2024) as published, for comparison. It needs torch, and minutes a plan."""
