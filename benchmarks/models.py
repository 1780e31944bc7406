"""Each model's error on fresh views from either side of the gate, beside what its field expects."""

import numpy as np
from scipy.stats import chi2

from benchmarks import common
from epinav.core.sensors import Frame, FrameQuality
from epinav.models.folder import Model
from epinav.perception.perceiver import Perceiver
from epinav.sim.gate_views import COVERAGES, Coverage, film, sample_poses


def rows_of(model: Model, count: int, seed: int) -> list[dict[str, object]]:
    rng, space, camera = np.random.default_rng(seed), model.space, model.manifest.camera
    trained = COVERAGES.get(model.manifest.training.dataset.removeprefix("sim:"), COVERAGES["full"])
    world, perceiver = Coverage() if trained.withheld else trained, Perceiver(model)
    poses = sample_poses(count, camera, world, rng)
    sightings = [perceiver.perceive(Frame(0.0, 0, film(pose[None], camera, world, rng).frames[0])) for pose in poses]
    read = np.array([sighting.pose for sighting in sightings])
    errors_m = np.linalg.norm(space.decode(read)[0] - space.decode(poses)[0], axis=1)
    expected_m = space.position_sd_m(poses, model.field.covariance(poses))
    white = np.linalg.solve(model.field.factor(poses), space.residual(read, poses)[..., None])
    is_covered = np.square(white).sum((1, 2)) < chi2.ppf(0.95, space.size)
    is_flagged = np.array([sighting.quality is not FrameQuality.USABLE for sighting in sightings])
    return [
        {
            "": f"{model.name}, {side}",
            "Median error [m]": f"{np.median(errors_m[rows]):.3f}",
            "The field's median sd [m]": f"{np.median(expected_m[rows]):.3f}",
            "In its 95% region": f"{is_covered[rows].mean():.0%}",
            "Flagged": f"{is_flagged[rows].mean():.1%}",
        }
        for side, rows in (("right", poses[:, 0] < 0), ("left", poses[:, 0] > 0))
    ]


def main() -> None:
    parser = common.parser_for(__doc__, seeds=1)
    parser.add_argument("models", nargs="*", default=["epistemic", "aleatoric", "full"], metavar="NAME|DIR")
    parser.add_argument("--views", type=int, default=3000)
    options = parser.parse_args()
    common.print_table([row for m in options.models for row in rows_of(Model(m), options.views, options.first_seed)])


if __name__ == "__main__":
    common.run(main)
