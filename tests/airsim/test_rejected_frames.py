"""A race says so when its camera was of little use."""

import pytest

from epinav.runs.summary import Summary
from support.airsim import TRACK, airsim
from support.command_line import run
from support.programs import ROOT


@pytest.mark.parametrize(("pixels", "is_wrong"), [("bgr", False), ("rgb", True)])
def test_swapped_colours_are_warned_of_in_the_terminal_and_the_report(capsys, tmp_path, pixels, is_wrong):
    with airsim(track=TRACK) as server:
        sim = f"{server.url}?pixels={pixels}"
        said = run(capsys, "race", "--sim", sim, "--track", "level", "--planner", "direct", "--out", tmp_path)
    top = (tmp_path / "report.html").read_text().partition("<h2>")[0]
    assert "Frames fused" in said and "Frames fused" in top and "level in AirSim" in top
    assert said.count("a wrong pixels") == top.count("a wrong pixels") == is_wrong


@pytest.mark.parametrize(
    ("frames", "faults", "share", "warns"),
    [
        ({"fused": 11, "outlier": 35, "no_landmark": 15}, [], "18%", True),
        ({"fused": 70, "recovered": 8, "no_landmark": 22}, [], "78%", False),
        ({"fused": 10, "bad_frame": 90}, ["black@0+3"], "10%", False),
        ({"no_landmark": 4}, [], "0%", False),
        ({}, [], None, False),
    ],
)
def test_only_an_unexplained_loss_of_frames_is_warned_of(frames, faults, share, warns):
    race = Summary.model_validate_json((ROOT / "tests/released/0.1.0/race/summary.json").read_text())
    figures = race.model_copy(update={"frames": frames, "settings": race.settings | {"faults": faults}}).figures()
    assert (figures.get("Frames fused"), "Warning" in figures) == (share, warns)
    assert "pixels" not in figures.get("Warning", "")
