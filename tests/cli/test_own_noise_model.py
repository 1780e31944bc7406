import json
import subprocess
import sys

from support.command_line import run
from support.programs import ROOT

EXAMPLE = "examples.noise_model:RangeNoise"


def test_the_example_races(capsys, tmp_path):
    (tmp_path / "track.csv").write_text("x,y,z,yaw\n0,0,2,0\n10,2,2,0.3\n")
    arguments = ("--track", tmp_path / "track.csv", "--laps", 1, "--out", tmp_path / "run", "--json")
    summary = json.loads(run(capsys, "race", "--filter", EXAMPLE, *arguments))
    assert (summary["gates_passed"], summary["settings"]["filter"]) == (2, EXAMPLE)
    assert summary["frames"]["fused"] > 30


def test_the_example_gets_a_row_in_the_benchmark(tmp_path):
    options = f"--filter {EXAMPLE} --models epistemic --seeds 2 --starts 1 --paper-seeds 0 --start-sd 0.1 --workers 1"
    command = [sys.executable, "-m", "benchmarks.filters", *options.split(), "--out", tmp_path]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    light, dark = (
        [cell.split()[0] for cell in line.split("|")[2:-1]] for line in printed.splitlines() if "RangeNoise" in line
    )
    assert len(light) == 7
    assert float(light[1]) < 0.1 < float(dark[1]), "it knows nothing of the withheld side"
    assert (tmp_path / "figure-4.png").exists()
