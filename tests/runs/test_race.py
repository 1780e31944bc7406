import numpy as np
import pytest

from epinav.core.belief import Sensor
from epinav.core.scenario import Fault
from epinav.core.track import Gate, Track
from epinav.formats.track_file import read_track
from epinav.sim.random_tracks import random_track
from support.scenes import first_gates, fly


def test_a_full_race_is_clean_accurate_and_honest(model):
    summary, blind = (fly(model, read_track(), laps=3, seed=11, **more).summary for more in ({}, {"camera": None}))
    assert summary.is_clean
    assert summary.gates_passed == 36
    assert summary.race_time_s < 52
    assert summary.mean_error_m < 0.6 * blind.mean_error_m
    assert 0.5 < summary.nees < 2
    assert summary.frames.get("bad_frame", 0) < 0.01 * sum(summary.frames.values())


def test_a_seed_fixes_the_run(model):
    first, again, other = (fly(model, first_gates(3), seed=seed).scorer.history.true_states for seed in (5, 5, 6))
    assert np.array_equal(first, again)
    assert not np.allclose(first[100], other[100])


@pytest.mark.parametrize("seed", [20, 21])
def test_generated_tracks_are_flown_either_way_round(model, seed):
    assert fly(model, random_track(seed), seed=seed).summary.is_clean


@pytest.mark.parametrize(
    "rows",
    [
        [(0, 0, 2, 0), (10, 0, 2, 0), (10, 0, 4.2, np.pi), (0, 0, 4.2, np.pi)],
        [(3 * n, 0.3 * (-1) ** n, 2, 0) for n in range(8)],
    ],
    ids=["stacked", "3 m apart"],
)
def test_crowded_gates_are_flown_with_an_honest_belief(model, rows):
    summary = fly(model, Track(tuple(Gate(np.array(row[:3], float), row[3]) for row in rows))).summary
    assert summary.is_clean
    assert summary.nees < 2


@pytest.mark.parametrize(("kind", "verdict"), [("black", "bad_frame"), ("fog", "bad_frame"), ("frozen", "frozen")])
def test_spoiled_frames_are_flagged_and_the_estimate_recovers(model, kind, verdict):
    during = []

    def note(tick, *_):
        during.extend(
            o.verdict.value for o in tick.estimate.outcomes if o.sensor is Sensor.CAMERA and 2 <= o.stamp_s < 4
        )

    result = fly(model, first_gates(5), [note], faults=(Fault.parse(f"{kind}@2+2"),))
    assert during == [verdict] * 60
    assert result.summary.is_clean
    assert np.linalg.norm(result.scorer.history.errors_m()[250:325], axis=1).mean() < 0.08


@pytest.mark.parametrize("fault", ["imu-dropout@2.5+0.5", "gps-jump@2+1"])
def test_the_race_survives_a_sensor_fault(model, fault):
    assert fly(model, first_gates(5), faults=(Fault.parse(fault),)).summary.is_clean


def test_the_race_goes_on_after_a_missed_gate(model):
    crossed_s = fly(model, first_gates(3)).summary.race_time_s
    result = fly(model, first_gates(7), faults=(Fault.parse(f"shove@{crossed_s - 0.5:.2f}+0.3"),))
    assert result.summary.ended == "finished"
    assert False in result.scorer.progress.passed
    assert result.scorer.progress.passed[-3:] == [True] * 3


@pytest.mark.parametrize("noise", ["learned", "paper"])
def test_the_reference_filters_fly(model, noise):
    summary = fly(model, first_gates(1), setup_changes={"filter": noise}).summary
    assert summary.gates_passed == 1
    assert summary.frames["fused"] > 5


@pytest.mark.realtime
def test_a_race_on_the_wall_clock_is_clean(model):
    assert fly(model, first_gates(3), realtime=True).summary.is_clean
