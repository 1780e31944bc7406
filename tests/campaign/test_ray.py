import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from support.programs import ROOT, needs, program


def test_a_campaign_on_two_ray_nodes(monkeypatch):
    """Ray may call other machines as it starts, so it gets a network of its own."""
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")
    needs(importlib.util.find_spec("ray"), "the ray extra")
    apart = [program("unshare"), "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    needs(subprocess.run([*apart, "true"], capture_output=True).returncode == 0 or None, "user namespaces")
    tests = [sys.executable, "-m", "pytest", "-qx", Path(__file__).with_name("two_nodes.py")]
    command = [*apart, "sh", "-c", f'{program("ip")} link set lo up && "$@"', "-", *tests]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900, cwd=ROOT)
    assert result.returncode == 0, result.stdout + result.stderr
