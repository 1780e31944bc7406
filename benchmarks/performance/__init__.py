"""Time and memory of each interface, on a small input and a ten times larger one."""
