"""One round of `collect --where-uncertain` on satellite patches, against as many random poses.

The worst-case error is the RMS error of the worst cell of the map. Landsat's black corners cannot be told apart
whatever the data, so the 95th percentile of the cells is given too.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks import common, patches
from benchmarks.patches import HIGH, LOW, Trial, by_cell
from epinav.core.geometry import Array
from epinav.learning import DatasetOptions, train_model
from epinav.models.folder import Model
from epinav.perception.next_poses import where_uncertain

_WHOLE_MAP = DatasetOptions(ranges={"x": (LOW, HIGH), "y": (LOW, HIGH)})


def run(job: tuple[Array, str, int, int, int]) -> dict[str, tuple[float, float]]:
    picture, withheld, seed, steps, count = job
    rng = np.random.default_rng(seed)
    seen = patches.seen_centres(withheld, rng)
    frames = patches.patches(picture, seen, rng)

    def train(folder: Path, added: Array) -> Model:
        both = np.concatenate([frames, patches.patches(picture, added, rng)]), np.vstack([seen, added])
        return train_model(
            patches.write_dataset(folder / "data", *both), folder / "model", options=_WHOLE_MAP, seed=seed, steps=steps
        )

    def worst(model: Model) -> tuple[float, float]:
        trial = Trial.of(model, picture, np.random.default_rng((seed, 1)))
        cells = by_cell(trial.errors_px)
        return cells.max(), np.quantile(cells, 0.95)

    with tempfile.TemporaryDirectory() as name:
        first = train(Path(name, "first"), np.empty((0, 2)))
        added = {"Random": rng.uniform(LOW, HIGH, (count, 2)), "Where uncertain": where_uncertain(first, count, seed)}
        return {"Before": worst(first)} | {way: worst(train(Path(name, way), poses)) for way, poses in added.items()}


def main() -> None:
    parser = common.parser_for(__doc__, seeds=1)
    parser.add_argument("--steps", type=common.at_least(1), default=1200, help="of each training")
    parser.add_argument("--count", type=common.at_least(1), default=1500, help="poses added")
    parser.add_argument("--withheld", choices=patches.WITHHELD, nargs="+", default=list(patches.WITHHELD))
    options = parser.parse_args()
    if options.data is None:
        parser.error("--data is required")
    paths = sorted((options.data / "satellite").glob("*.png"))
    cases = [(path, w, seed) for path in paths for w in options.withheld for seed in common.seeds_of(options)]
    jobs = [(patches.read_picture(path), w, seed, options.steps, options.count) for path, w, seed in cases]
    rows = [
        {"Image": path.stem, "Withheld": withheld, "Seed": seed}
        | {way: "{:.0f} px; 95th percentile {:.0f}".format(*errors) for way, errors in result.items()}
        for (path, withheld, seed), result in zip(cases, common.in_parallel(run, jobs, options.workers), strict=True)
    ]
    common.print_table(rows)


if __name__ == "__main__":
    common.run(main)
