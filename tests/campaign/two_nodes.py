"""Run by test_ray.py, in a network that has only loopback. When it ends, so does every process that it started."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support import campaigns
from support.programs import ROOT


@contextmanager
def cluster(hidden):
    """Yields its address. Its nodes see an empty folder in place of `hidden`, as other machines would."""
    command = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden]
    command += [sys.executable, ROOT / "scripts/ray-on-loopback"]
    with subprocess.Popen(command, cwd="/", stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stdout if "--ray" in line).split()[-1]
        finally:
            process.send_signal(signal.SIGINT)


def listeners_during(process):
    """Each address, with the process that listened on it."""
    found = set()
    while process.poll() is None:
        lines = subprocess.run(["ss", "-Hltunp"], capture_output=True, text=True, check=True).stdout.splitlines()
        found |= {(line.split()[4], line.split()[-1]) for line in lines}
        time.sleep(1)
    return found


def test_two_nodes_give_what_local_processes_give(tmp_path, monkeypatch):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run it through test_ray.py"
    work, poison = tmp_path / "work", tmp_path / "poison"
    campaigns.furnish(work, poison)
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")))
    with tempfile.TemporaryDirectory() as short, monkeypatch.context() as patch:  # socket paths have a length limit
        patch.setenv("TMPDIR", short)
        patch.setenv("HOME", short)
        with cluster(hidden=work) as address:
            poison.touch()
            driver = campaigns.start(work, f"{campaigns.RACES} --ray {address} --out ray")
            listening = listeners_during(driver)
    assert driver.returncode == 0, driver.communicate()
    assert not poison.exists()
    assert len({owner.split(",")[1] for _, owner in listening if '"raylet"' in owner}) == 2
    assert {address.rpartition(":")[0] for address, _ in listening} <= {"127.0.0.1", "[::ffff:127.0.0.1]"}

    poison.touch()
    local = campaigns.finish(work, f"{campaigns.RACES} --workers 1 --out local")
    assert not poison.exists()
    assert local["runs_finished"] == len(campaigns.trajectories(work / "local")) == 4
    assert campaigns.trajectories(work / "ray") == campaigns.trajectories(work / "local")
    assert (work / "ray/summary.json").read_text() == (work / "local/summary.json").read_text()
