"""Locate patches of a satellite image with part of it withheld, as `epinav train` does for a user's own files.

It scores the field of a network of ours, or with --frozen the one built around a separately trained network.
The picture is the paper's Figure 2: the true error beside the cycle's, the field's and the variance head's.
"""

import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from benchmarks import common, patches
from benchmarks.patches import Trial, by_cell
from benchmarks.their_networks import pooled_network, trained
from epinav.core.geometry import Array
from epinav.learning import Conventions, train_model
from epinav.perception.perceiver import Perceiver
from epinav.perception.study import Study

_THEIR_STEPS, _HALF = 2000, patches.MAP_PX / 2
_THEIR_CONVENTIONS = Conventions(channel_order="bgr", normalise="signed", output_scale=(_HALF,), output_offset=(_HALF,))


def run(job: tuple[Array, str, int, float, bool, bool]) -> tuple[dict[str, float], dict[str, Array]]:
    """The figures, and each claim by cell."""
    picture, withheld, seed, minutes, frozen, no_generator = job
    rng, theirs = np.random.default_rng(seed), dict[str, Any]()
    centres = patches.seen_centres(withheld, rng)
    frames = patches.patches(picture, centres, rng)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if frozen:  # trained on the very images that epinav is then given, as users will do
            torch.manual_seed(seed)
            network, targets = pooled_network(2, *frames.shape[1:3]), centres / _HALF - 1
            path = trained(network, frames, lambda x: 2 * x.flip(1) - 1, targets, _THEIR_STEPS, folder / "theirs.onnx")
            theirs = {"perception": path, "conventions": _THEIR_CONVENTIONS}
        dataset = patches.write_dataset(folder / "data", frames, centres)
        with patch.object(Study, "generator_fault", lambda *_: "it was left out") if no_generator else nullcontext():
            model = train_model(dataset, folder / "model", minutes, seed=seed, **theirs)
        trial, perceiver = Trial.of(model, picture, rng), Perceiver(model)
        claims = {"true error": trial.errors_px, "field": trial.sds_px}
        if model.has_generator:
            claims["cycle"] = perceiver.cycle(trial.centres_px) - trial.centres_px
        if not frozen:
            claims["variance head"] = perceiver.read(patches.patches(picture, trial.centres_px, rng))[1]
    figures = trial.figures(withheld) | {"Has a generator": model.has_generator}
    if not frozen:
        head = Trial(trial.centres_px, trial.errors_px, claims["variance head"]).figures(withheld)
        figures |= {"Head's rank": head["Rank"], "Head covers, withheld": head["Covered, withheld"]}
    return figures, {claim: by_cell(values) for claim, values in claims.items()}


def main() -> None:
    parser = common.parser_for(__doc__, seeds=1)
    parser.add_argument("--minutes", type=float, default=2.0, help="of training, on one core")
    parser.add_argument("--frozen", action="store_true", help="around a network of another architecture")
    parser.add_argument("--no-generator", action="store_true", help="fit the field as if the generator had failed")
    options = parser.parse_args()
    if options.data is None:
        parser.error("--data is required")
    paths, seeds = sorted((options.data / "satellite").glob("*.png")), common.seeds_of(options)
    cases = [(path, withheld) for path in paths for withheld in patches.WITHHELD]
    recipe = (options.minutes, options.frozen, options.no_generator)
    jobs = [(patches.read_picture(p), w, seed, *recipe) for p, w in cases for seed in seeds]
    results, rows = common.in_parallel(run, jobs, options.workers), []
    figure = Figure((2.7 * len(cases) + 1, 2.6 * len(results[0][1])), dpi=80, layout="constrained")
    columns = figure.subplots(len(results[0][1]), len(cases), squeeze=False).T
    for index, ((path, withheld), panels) in enumerate(zip(cases, columns, strict=True)):
        figures, maps = zip(*results[index * len(seeds) : (index + 1) * len(seeds)], strict=True)
        means = {name: f"{np.mean([each[name] for each in figures]):.2f}" for name in figures[0]}
        rows.append({"Image": path.stem, "Withheld": withheld} | means)
        for panel, (claim, cells) in zip(panels, maps[0].items(), strict=False):
            image = panel.imshow(cells, "YlOrBr", LogNorm(0.3, 200))
            panel.set(title=f"{path.stem}, {withheld}: {claim}", xticks=[], yticks=[])
    figure.colorbar(image, ax=figure.axes, label="pixels", shrink=0.6)
    common.print_table(rows)
    variant = "-frozen" * options.frozen + "-no-generator" * options.no_generator
    figure.savefig(common.picture_path(options, f"figure-2{variant}.png"))


if __name__ == "__main__":
    common.run(main)
