"""Train a small two-axis model from nothing, and filter with it."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from epinav.core.belief import Belief, Verdict
from epinav.core.camera import Camera
from epinav.core.dataset import Dataset, Domain, Shots
from epinav.core.pose_space import CARTESIAN_AXES, PoseSpace
from epinav.core.sensors import Frame
from epinav.core.track import Landmark
from epinav.filtering.filter import Filter
from epinav.models.field import UncertaintyField
from epinav.perception.evidence import Measurements, scene_evidence, trusted_domain
from epinav.perception.field_fit import Errors, Evidence, fit_field
from epinav.perception.novelty import Novelty, PoseMetric
from epinav.perception.optimise import Budget
from epinav.perception.perceiver import Perceiver
from epinav.perception.regrain import Regrained
from epinav.perception.training import Effort, train
from epinav.perception.unseen import Guessing, Rise
from epinav.perception.verdict import Assessment
from support.scenes import numeric_gradient, still

SIDE_PX = 16


def spots(poses, rng):
    """A bright spot that moves with x and y."""
    across = np.linspace(-1.4, 1.4, SIDE_PX)
    squared = (across[:, None] - poses[:, 0, None, None]) ** 2 + (across - poses[:, 1, None, None]) ** 2
    light = 0.15 + 0.7 * np.exp(-squared / 0.3) + rng.normal(0, 0.03, squared.shape)
    return Shots((255 * light.clip(0, 1)).astype(np.uint8)[..., None], poses)


@pytest.fixture(scope="module")
def two_axis(tmp_path_factory):
    rng = np.random.default_rng(0)
    domain = Domain(PoseSpace(("x", "y")), Camera(SIDE_PX, SIDE_PX), 1, -np.ones(2), np.ones(2))
    ends = rng.uniform(-1, (1, 0), (8, 2, 2))
    clips = tuple(spots(np.linspace(*pair, 30), rng) for pair in ends)
    dataset = Dataset("spots", domain, spots(rng.uniform(-1, (1, 0), (4000, 2)), rng), clips)
    return train(dataset, tmp_path_factory.mktemp("model"), Effort(steps=500))


def test_it_knows_the_half_that_it_never_saw(two_axis):
    rng = np.random.default_rng(1)
    rms = {}
    for name, (low, high) in {"seen": (-0.9, -0.1), "unseen": (0.5, 0.9)}.items():
        shots = spots(rng.uniform((-0.9, low), (0.9, high), (200, 2)), rng)
        errors = Perceiver(two_axis).read(shots.frames)[0] - shots.poses
        rms[name] = np.sqrt(np.mean(errors**2)), np.sqrt(np.mean(two_axis.cartesian_sd(shots.poses) ** 2))
    assert rms["seen"][0] < 0.05
    assert rms["unseen"][0] > 5 * rms["seen"][0]
    assert all(0.3 < error / expected < 2.5 for error, expected in rms.values()), rms
    assert two_axis.cartesian_sd(np.array([[2.5, 0.0]]))[0, 0] == pytest.approx(2.5, rel=0.6)
    assert two_axis.cartesian_sd(np.array([[4.0, 0.0]])).min() >= 3


def test_the_filter_fuses_its_two_axes_only(two_axis):
    rng, really = np.random.default_rng(2), np.array([[0.3, -0.5]])
    kalman = Filter(two_axis, [Landmark(np.zeros(3), 0.0)], Belief.at_rest(np.array([0.2, -0.4, 0.0]), sd=0.1))
    seen = Perceiver(two_axis).perceive(Frame(0.02, 1, spots(really, rng).frames[0]))
    estimate = kalman.update([still(0.02)], sightings=[seen])
    assert estimate.outcomes[0].verdict is Verdict.FUSED
    assert np.allclose(estimate.belief.position_m[:2], really, atol=0.06)
    assert estimate.belief.covariance[2, 2] > 0.0099 > 2 * estimate.belief.covariance[0, 0]


def test_a_scenes_field_goes_round_and_has_the_right_gradient():
    rng, space = np.random.default_rng(0), PoseSpace(("x", "yaw"))
    domain = Domain(space, Camera(), 1, np.array([-1, -np.pi]), np.array([1, np.pi]))
    poses = rng.uniform(domain.lower, domain.upper, (3000, 2))
    made = Errors(poses, 0.02 * np.exp(np.sin(3 * poses[:, 1:] + 1)) * rng.normal(size=poses.shape))
    evidence = Evidence(made, made, made, np.zeros(2), made, 0 * poses, 0 * poses, domain.upper)
    field = UncertaintyField(
        fit_field(domain, evidence, np.full(2, 4.0), Budget(300), lambda _: None), domain.lower, domain.upper
    )

    seam = np.array([[0.2, np.pi - 1e-6], [0.2, 1e-6 - np.pi], [0.2, 3 * np.pi]])
    assert np.allclose(field.factor(seam), field.factor(seam[:1]), rtol=1e-3)
    assert not field.outside(seam).any()
    assert np.corrcoef(np.log(field.factor(poses)[:, 0, 0]), np.sin(3 * poses[:, 1] + 1))[0, 1] > 0.9
    spread, weights = np.full((8, 2), 0.02), rng.normal(size=(8, 2, 2))
    numeric = numeric_gradient(lambda at: np.sum(weights * field.factor(at, spread)), poses[:8])
    assert np.allclose(field.factor_with_gradient(poses[:8], spread)[1](weights), numeric, atol=1e-5)


def test_the_cycle_counts_in_full_when_the_network_is_too_slow_to_run_it_everywhere():
    rng, space = np.random.default_rng(0), PoseSpace(("x",))
    wanted, metric = Domain(space, Camera(), 1, -np.ones(1), np.ones(1)), PoseMetric(np.ones(1), space.is_angle)
    poses = rng.uniform(0.6, 1, (2000, 1)) * rng.choice([-1, 1], (2000, 1))
    made, blank = Errors(poses, rng.normal(0, 0.01, poses.shape)), Shots(np.zeros((2000, 1, 1, 1)), poses)
    guessing, never = Guessing(space, metric, lambda _: poses, [blank]), Rise(np.array([1e6]), np.ones(1))
    measured = Measurements(made, made, made, Novelty(metric, poses, 0.01), guessing, never)

    def cycle(at):
        return at + np.where(np.abs(at) < 0.6, 0.5, 0.01)

    evidence = scene_evidence(wanted, measured, cycle, 600, rng)
    weights = fit_field(trusted_domain(wanted), evidence, np.full(1, 5.6), Budget(400), lambda _: None)
    field = UncertaintyField(weights, 3 * wanted.lower, 3 * wanted.upper)
    assert field.factor(np.array([[0.0], [0.8]])).ravel() == pytest.approx([0.5, 0.01], rel=0.4)


def test_a_hole_is_found_in_data_that_fills_little_of_six_axes():
    """A ring of level flight. The cycle errs only inside it."""
    rng, space = np.random.default_rng(0), PoseSpace(CARTESIAN_AXES)
    upper = np.array([6, 6, 0.8, 0.1, 0.1, np.pi])
    wanted, metric = Domain(space, Camera(), 1, -upper, upper), PoseMetric(np.repeat([0.4, 0.1], 3), space.is_angle)
    poses = rng.uniform(-upper, upper, (4000, 6)) * (1, 1, 1, 0.2, 0.2, 1)
    poses = poses[np.abs(np.hypot(*poses.T[:2]) - 4.6) < 1.4]
    made, blank = Errors(poses, rng.normal(0, 0.02, poses.shape)), Shots(np.zeros((len(poses), 1, 1, 1)), poses)
    guessing, never = Guessing(space, metric, lambda _: poses, [blank]), Rise(np.full(6, 1e9), np.ones(6))
    measured = Measurements(made, made, made, Novelty.of(metric, poses[::2], poses[1::2]), guessing, never)

    def cycle(at):
        return at + np.where(np.hypot(*at.T[:2]) < 3, 0.5, 0.02)[:, None]

    evidence, trusted = scene_evidence(wanted, measured, cycle, 24_000, rng), trusted_domain(wanted)
    weights = fit_field(trusted, evidence, 2.1 / upper, Budget(600), lambda _: None)
    middle, ring = UncertaintyField(weights, trusted.lower, trusted.upper).factor(np.eye(6)[:1] * [[0], [4.6]])[:, 0, 0]
    assert middle > 0.25 > 0.05 > ring


def test_the_rank_correlation_is_spearmans_with_ties(two_axis):
    rng = np.random.default_rng(0)
    poses = rng.uniform(-6, 6, (300, 2))  # outside the range every sd is the same
    found = Assessment(two_axis.space, two_axis.field, poses, poses * rng.normal(size=poses.shape), np.arange(300))
    sizes = (np.linalg.norm(values / found.rms_error, axis=1) for values in (found.errors, found.sds))
    assert found.rank_correlation == pytest.approx(spearmanr(*sizes).statistic)


def test_fresh_grain_is_as_strong_as_the_cameras_own():
    rng = np.random.default_rng(0)
    frames = (np.linspace(60, 180, 32)[:, None] + rng.normal(0, 3, (50, 32, 32, 1))).round().astype(np.uint8)
    fresh = Regrained(frames, np.arange(50), rng)[:]
    assert np.std(fresh - frames.astype(float)) == pytest.approx(3, rel=0.15)
