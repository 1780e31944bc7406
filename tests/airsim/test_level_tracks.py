"""Tracks in AirSim's own convention, and tracks that are no loop."""

import json

import numpy as np
import pytest

from epinav.core.errors import InputError
from epinav.core.track import Track
from epinav.formats.track_file import read_track
from epinav.sim.random_tracks import random_track
from support.airsim import TRACK, public
from support.command_line import refusal, run

EAST_THEN_NORTH = "0, 5, -30, 0, 0, 0, 1\n8, 9, -27, 0, 0, -0.7071068, 0.7071068\n"


def test_gate_poses_are_read_into_our_frames_with_the_lowest_at_2_m(tmp_path):
    (path := tmp_path / "level.csv").write_text(EAST_THEN_NORTH)
    rows = [[*gate.position_m, gate.yaw_rad] for gate in read_track(path, "airsim").gates]
    np.testing.assert_allclose(rows, [[0, -5, 5, -np.pi / 2], [8, -9, 2, 0]], atol=1e-6)
    with pytest.raises(InputError, match="--track-format airsim"):
        read_track(path)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2,3,0,0,1", "seven numbers"),
        ("1,2,nan,0,0,0,1", "finite"),
        ("1,2,3,0,0,0,2", "unit"),
        ("1,2,3,0.8,0,0,0.6", "upright"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, row, cause):
    (path := tmp_path / "level.csv").write_text(EAST_THEN_NORTH + row)
    with pytest.raises(InputError, match=f"line 3.*{cause}"):
        read_track(path, "airsim")


def test_loops_and_short_ways_back_are_not_open():
    assert not any(track.is_open for track in (read_track(), TRACK, *map(random_track, range(20))))
    assert all(Track(read_track().gates[:count]).is_open for count in (1, 5))


def test_the_qualifier_races_to_its_end_and_only_once(capsys, tmp_path):
    options = ("race", "--track", public("tracks/adrl-qualifier-1.csv"), "--track-format", "airsim", "--out", tmp_path)
    assert "open track" in refusal(capsys, *options, "--laps", 2)
    summary = json.loads(run(capsys, *options, "--json"))
    assert (summary["ended"], summary["gates_passed"], summary["gates_total"]) == ("finished", 20, 20)
