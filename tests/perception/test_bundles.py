"""The bundled models, on views rendered with a seed that they never trained on."""

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from epinav.core.camera import Camera
from epinav.core.sensors import Frame, FrameQuality
from epinav.models.bundle import BUNDLED, bundled_names
from epinav.models.folder import Model
from epinav.perception.networks import load_networks
from epinav.perception.perceiver import Perceiver
from epinav.sim.gate_views import SPACE, Coverage, film, sample_poses
from support.scenes import numeric_gradient


@pytest.fixture(scope="module")
def views():
    rng = np.random.default_rng(9001)
    poses = sample_poses(600, Camera(), Coverage(), rng)
    return np.array([film(pose[None], Camera(), Coverage(), rng).frames[0] for pose in poses]), poses


def position_errors_m(model, views):
    frames, poses = views
    return np.linalg.norm(SPACE.decode(Perceiver(model).read(frames)[0])[0] - SPACE.decode(poses)[0], axis=1)


def test_three_whole_bundles_fit_in_20_mb():
    assert bundled_names() == ["aleatoric", "epistemic", "full"]
    for name in bundled_names():
        Model(name).check_files()
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) < 20e6


def test_models_of_format_1_keep_the_hashes_that_checkpoints_hold():
    hashes = {name: Model(name).hash for name in bundled_names() if Model(name).manifest.format_version == 1}
    assert hashes == {"aleatoric": "e4003e9ff79b4704", "epistemic": "5b79c59e7c3b791e", "full": "2b6d492f01da5cef"}


def test_the_withheld_side_is_at_least_5x_worse_and_the_field_knows(model, views):
    errors_m, poses = position_errors_m(model, views), views[1]
    expected_m, left = SPACE.position_sd_m(poses, model.field.covariance(poses)), poses[:, 0] > 0
    assert np.median(errors_m[left]) > 5 * np.median(errors_m[~left])
    assert spearmanr(errors_m, expected_m).statistic > 0.8
    for side in (left, ~left):
        assert 0.3 < np.median(errors_m[side] / expected_m[side]) < 1.5


def test_the_full_model_reads_both_sides(views):
    errors_m, left = position_errors_m(Model("full"), views), views[1][:, 0] > 0
    assert max(np.median(errors_m[left]), np.median(errors_m[~left])) < 0.08


def test_clean_frames_pass_the_check_on_either_side(model, views):
    perceiver = Perceiver(model)
    flagged = np.array([perceiver.perceive(Frame(0, 0, f)).quality is not FrameQuality.USABLE for f in views[0]])
    left = views[1][:, 0] > 0
    assert max(flagged[left].mean(), flagged[~left].mean()) < 0.01


def test_outside_its_range_the_field_is_very_uncertain(model):
    sds = model.cartesian_sd(np.array([[-5.0, -1, 0, 0, 0, 0.2], [-40, -1, 0, 0, 0, 0], [-5, -1, 0, 0, 0, 3]]))
    assert sds[0].max() < 0.1
    assert sds[1:].min() >= 1


def test_the_field_gradient_matches_finite_differences(model):
    rng, field = np.random.default_rng(0), model.field
    poses = field.centre + field.half_width * rng.uniform(-1.1, 1.1, (8, 6))
    spread, weights = np.full((8, 6), 0.02), rng.normal(size=(8, 6, 6))
    numeric = numeric_gradient(lambda at: np.sum(weights * field.factor(at, spread)), poses)
    assert np.allclose(field.factor_with_gradient(poses, spread)[1](weights), numeric, atol=1e-5)


def test_torch_and_onnx_hold_the_same_network(model, views):
    frames = views[0][views[1][:, 0] < 0][:16]
    in_torch = load_networks(model)[0](torch.tensor(frames))[0].numpy()
    assert np.allclose(in_torch, Perceiver(model).read(frames)[0], atol=1e-3)
