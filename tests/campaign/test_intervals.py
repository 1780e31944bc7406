from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from epinav.campaign import intervals
from epinav.campaign.comparison import rows_of
from epinav.campaign.trial import Outcome


def test_intervals_agree_with_scipy():
    values = [1.0, 2.5, 2.0, 7.0]
    ours, theirs = intervals.mean(values), stats.ttest_1samp(values, 0).confidence_interval()
    assert (ours.low, ours.high) == pytest.approx(theirs)
    for ones in (0, 7, 10):
        ours = intervals.share([1] * ones + [0] * (10 - ones))
        assert (ours.low, ours.high) == pytest.approx(
            stats.binomtest(ones, 10).proportion_ci(method="wilson"), abs=1e-6
        )


def test_one_run_gives_no_interval():
    assert (intervals.mean([3.0]).low, intervals.mean([3.0]).excludes_zero) == (None, False)


@pytest.mark.parametrize("count", [5, 20, 100])
@pytest.mark.parametrize(("worse", "better"), [(0.02, 0.02), (0.05, 0.3), (0.4, 0.3)])
def test_a_difference_of_shares_is_covered(count, worse, better):
    pairs = np.random.default_rng(0).choice([-1, 0, 1], (1000, count), p=[worse, 1 - worse - better, better])
    estimates = map(intervals.share_difference, pairs.tolist())
    assert np.mean([each.low <= better - worse <= each.high for each in estimates]) > 0.92


def test_a_plain_difference_of_shares_is_found():
    assert intervals.share_difference([1] * 8 + [0] * 12).excludes_zero
    assert not intervals.share_difference([1] * 2 + [0] * 18).excludes_zero


def test_more_courses_on_the_same_seeds_do_not_narrow_an_interval():
    def outcome(course, seed):
        trial = SimpleNamespace(method="one", course=course, seed=seed, setup=SimpleNamespace(kind="fly"))
        summary = SimpleNamespace(is_clean=seed > 0, gates_passed=seed, collisions=0, mean_speed_mps=4.0)
        return Outcome(trial, None, summary, "", "")

    outcomes = [outcome(course, seed) for course in "abc" for seed in range(4)]
    together, alone, *_ = rows_of([each.trial for each in outcomes], outcomes)
    assert (together.runs, together.figures) == (12, alone.figures)


def test_failing_the_long_course_does_not_make_a_method_quick():
    def outcome(method, course, seed):
        trial = SimpleNamespace(method=method, course=course, seed=seed, setup=SimpleNamespace(kind="race"))
        figures = {"gates_passed": 1, "collisions": 0, "mean_error_m": 10.0**-seed, "nees": 1.0}
        summary = SimpleNamespace(is_clean=(method, course) != ("blind", 9), race_time_s=course, **figures)
        return Outcome(trial, None, summary, "", "")

    outcomes = [outcome(method, course, seed) for method in ("ours", "blind") for course in (1, 9) for seed in (0, 1)]
    for each in outcomes:
        each.trial.course = str(each.trial.course)
    ours, blind, *_ = rows_of([each.trial for each in outcomes], outcomes)
    assert ours.figures["race_time_s"].value == 5
    assert "race_time_s" not in blind.figures
    assert blind.figures["mean_error_m"].low == 0
