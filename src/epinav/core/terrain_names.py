"""The generated terrains. This needs no NumPy, so that the command line's help can list them."""

COURSE = "course"
TERRAINS = (COURSE, "flat", "bumps", "blocks", "boards", "slopes", "stairs", "gaps")
