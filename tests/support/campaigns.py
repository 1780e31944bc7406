"""A user's working folder, with a track, a model and a noise model that no other machine has."""

import json
import shutil
import subprocess
import sys

from epinav.models.bundle import BUNDLED

RACES = "race --track short.csv --model mine --filter calibrated --filter noise:Mortal --seeds 2"
_NOISE = """
import os, signal
from pathlib import Path
from epinav.filtering.noise_models import LearnedNoise
from limits import FATAL_FRAME

class Mortal(LearnedNoise):
    def read(self, frame, sighting):
        if frame.sequence == FATAL_FRAME:
            print('This must stay out of --json.')
            try:
                Path({poison!r}).unlink()
            except FileNotFoundError:
                pass
            else:
                os.kill(os.getpid(), signal.SIGKILL)
        return super().read(frame, sighting)
"""


def furnish(folder, poison):
    """While the file `poison` exists, the next worker to get well into a race with noise:Mortal takes it and dies."""
    shutil.copytree(BUNDLED / "full", folder / "mine")
    (folder / "short.csv").write_text("x,y,z,yaw\n0,0,2,0\n")
    (folder / "noise.py").write_text(_NOISE.format(poison=str(poison)))
    (folder / "limits.py").write_text("FATAL_FRAME = 20\n")


def start(folder, line, **options):
    command = [sys.executable, "-P", "-m", "epinav", "campaign", *line.split(), "--json"]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(folder, line):
    printed, complaints = (process := start(folder, line)).communicate(timeout=500)
    assert process.returncode == 0, printed + complaints
    return json.loads(printed)


def trajectories(out):
    return {path.parent.name: path.read_bytes() for path in out.glob("runs/*/trajectory.csv")}
