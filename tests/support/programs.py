"""Other programs, started for real on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def needs(found, what):
    """Without it the test is skipped, or under EPINAV_TEST_NO_SKIPS fails."""
    if found is None:
        (pytest.fail if os.environ.get("EPINAV_TEST_NO_SKIPS") else pytest.skip)(f"needs {what}")
    return found


def program(name):
    return needs(shutil.which(name), name)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, timeout_s=30.0):
    """The first true value of `condition`. Connection errors count as not yet."""
    deadline_s = time.monotonic() + timeout_s
    while True:
        try:
            if value := condition():
                return value
        except OSError:
            pass
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(0.02)


class Process:
    """A server that can be killed and started again on the same port. It logs to a file."""

    def __init__(self, command, port, log):
        self.command, self.port, self.log, self.address = list(map(str, command)), port, log, f"127.0.0.1:{port}"
        self.start()

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, cwd=self.log.parent)

    def wait_for(self, text, timeout_s=120):
        eventually(lambda: text in self.log.read_text() or self.process.poll() is not None, timeout_s)
        assert text in self.log.read_text(), self.log.read_text()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Redis(Process):
    """A durable one has each write on disk before it answers, as in the deployments."""

    def __init__(self, folder, durable=False):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}"
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
        command += ["--appendonly", "yes", "--appendfsync", "always"] * durable
        super().__init__(command, port, folder / "redis.log")

    def start(self):
        super().start()
        self.wait_for("Ready to accept")


class ServiceProcess(Process):
    def __init__(self, name, folder, *arguments):
        port = free_port()
        command = [sys.executable, "-m", "epinav", "serve", name, "--port", port, "--metrics-port", 0, *arguments]
        super().__init__(command, port, folder / f"{name}.log")

    @property
    def is_ready(self):
        return '"ready"' in self.log.read_text()

    def ready(self):
        return self.wait_for('"ready"')
