import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.programs import ROOT


def test_the_nodes_against_live_ros():
    """Those tests need a process and a network of their own."""
    if not (Path(os.environ.get("EPINAV_ROS", ROOT / ".venv/ros")) / ".installed").exists():
        (pytest.fail if os.environ.get("EPINAV_TEST_NO_SKIPS") else pytest.skip)("needs scripts/install-ros")
    command = [
        ROOT / "scripts/with-ros",
        sys.executable,
        "-m",
        "pytest",
        "-qx",
        Path(__file__).with_name("live_ros.py"),
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=ROOT)
    assert result.returncode == 0, result.stdout + result.stderr
