import numpy as np

from epinav.core.scenario import Fault
from epinav.formats.track_file import read_track
from epinav.models.folder import Model
from support.scenes import first_gates, fly


def test_a_wrong_map_is_flown_and_corrected(model):
    ticks = []
    result = fly(
        model, read_track(), [lambda tick, *_: ticks.append(tick)], {"map_error_m": 0.15}, gps=False, laps=2, seed=7
    )
    true_m = np.array([gate.position_m for gate in read_track().gates])
    before_m, after_m = (
        np.linalg.norm(tick.estimate.landmarks[:, :3] - true_m, axis=1).mean() for tick in (ticks[0], ticks[-1])
    )
    assert result.summary.is_clean
    assert not result.summary.fixes
    assert after_m < 0.6 * before_m


def test_blinded_it_waits_and_then_goes_on(model):
    result = fly(model, first_gates(6), gps=False, faults=(Fault.parse("black@2.5+4"),), seed=1)
    speeds_mps = np.linalg.norm(np.array(result.scorer.history.true_states)[:, 3:6], axis=1)
    assert speeds_mps[125:325].min() < 1
    assert result.summary.is_clean


def test_blind_for_good_it_says_so(model, monkeypatch):
    monkeypatch.setattr("epinav.runs.race._HOVER_PATIENCE_S", 0.5)
    result = fly(model, first_gates(4), gps=False, camera=None)
    assert not result.scorer.progress.passed, "it waits before the first gate"
    assert result.summary.ended == "stopped and hovering, because there is no GPS and no usable frame"


def test_a_skyline_that_fools_the_network_is_learned():
    """In this scenery the trees are the colour of the grass, and every gate reads about 7 sd too low."""
    summary = fly(Model("full"), read_track(), (), {"map_error_m": 0.15}, gps=False, laps=1, seed=14).summary
    assert (summary.gates_passed, summary.collisions) == (12, 0)
    assert summary.nees < 3


def test_a_drone_that_has_drifted_away_is_called_lost(model):
    result = fly(model, first_gates(4), gps=False, camera=None)
    assert result.summary.ended.startswith("lost")
    assert np.linalg.norm(result.scorer.history.errors_m()[-1]) < 30
