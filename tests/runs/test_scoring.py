import numpy as np
import pytest

from epinav.core.progress import GateProgress
from epinav.core.scenario import Scenario, Truth
from epinav.core.track import Gate, Track
from epinav.runs.scorer import Scorer
from support.scenes import GATE


def passes(*points_m, gates=(GATE,)):
    progress = GateProgress(gates, np.array(points_m[0], float))
    for step, point_m in enumerate(points_m[1:], 1):
        progress.move_to(0.02 * step, np.array(point_m, float))
    return progress.passed


def collisions(*points_m):
    scorer = Scorer(Scenario(Track((GATE,)), laps=1), radius_m=0.2)
    for step, point_m in enumerate(points_m, 1):
        scorer.move_to(Truth(0.02 * step, np.concatenate([point_m, np.zeros(3), [1, 0, 0, 0]]), False))
    return len(scorer.history.collisions_m)


def test_a_pass_at_20_mps_counts():
    assert passes((-0.25, 0.3, 2), (0.15, 0.3, 2)) == [True]


def test_a_backward_pass_does_not():
    assert passes((0.2, 0, 2), (-0.2, 0, 2)) == []


def test_flying_past_the_frame_is_a_miss():
    assert passes((-0.2, 1.5, 2), (0.2, 1.5, 2)) == [False]


def test_a_skipped_gate_is_a_miss():
    second = Gate(np.array([10.0, 0, 2]), 0.0)
    assert passes((-1, 9, 2), (9, 9, 2), (9, 0, 2), (11, 0, 2), gates=(GATE, second)) == [False, True]


def test_a_hit_on_the_first_step_counts():
    assert collisions((3, 1.25, 2)) == 1


@pytest.mark.parametrize(("left_m", "expected"), [(0.58, 0), (0.62, 1), (1.18, 1), (1.22, 0)])
def test_the_drone_has_a_radius(left_m, expected):
    assert collisions((-3, left_m, 2), (3, left_m, 2)) == expected


def test_one_long_scrape_is_one_collision():
    assert collisions(*((x, 0.7, 2) for x in np.linspace(-3, 1, 50))) == 1


def test_the_ground_is_a_collision():
    assert collisions((-5, 0, 0.19)) == 1
