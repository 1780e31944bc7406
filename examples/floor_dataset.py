"""Stand-in data for the tutorial: a camera looks down at 8 x 8 m of mottled floor, and never flew over one patch.

Usage: python floor_dataset.py FOLDER COUNT [--everywhere]
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates

PIXELS_PER_M, VIEW_PX = 12, 24

folder, count, everywhere = Path(sys.argv[1]), int(sys.argv[2]), "--everywhere" in sys.argv
floor = gaussian_filter(np.random.default_rng(0).normal(size=(128, 128, 3)), (4, 4, 0))
floor = 128 + 45 * floor / floor.std()
rng = np.random.default_rng(count)
places_m = rng.uniform(0, 8, (2 * count, 2))
places_m = places_m[everywhere | (np.abs(places_m - 4).max(1) > 1.5)][:count]

folder.mkdir(parents=True)
rows = ["file,x,y"]
for number, (x, y) in enumerate(places_m):
    window = np.mgrid[:VIEW_PX, :VIEW_PX] + PIXELS_PER_M * np.array([y, x])[:, None, None]
    view = np.dstack([map_coordinates(floor[..., channel], window, order=1) for channel in range(3)])
    Image.fromarray((view + rng.normal(0, 5, view.shape)).clip(0, 255).astype(np.uint8)).save(folder / f"{number}.png")
    rows.append(f"{number}.png,{x:.4f},{y:.4f}")
(folder / "poses.csv").write_text("\n".join(rows) + "\n")
