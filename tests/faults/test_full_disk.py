"""Commands on a small tmpfs, in a mount namespace of their own."""

import shlex
import subprocess
import sys

import pytest

from epinav.client import CostmapClient, Extent
from epinav.core.errors import UnavailableError
from support.programs import Redis, program
from support.scenes import GATE
from support.servers import serving
from support.terrain import level


@pytest.fixture
def on_small_disk(tmp_path):
    """From a script and the disk's size, to the command that runs it there."""
    (disk := tmp_path / "disk").mkdir()

    def command(script, size):
        mounted = f"mount -t tmpfs -o size={size} tmpfs {shlex.quote(str(disk))} && cd {shlex.quote(str(disk))}"
        return [program("unshare"), "--map-root-user", "--mount", "sh", "-c", f"{mounted} && {{ {script}; }}"]

    if subprocess.run(command("true", "4k"), capture_output=True).returncode:
        pytest.skip("needs leave to make a mount namespace")
    return command


def test_a_race_on_a_full_disk_says_so_and_keeps_the_earlier_run(on_small_disk):
    race = f"{shlex.quote(sys.executable)} -m epinav race --laps 1 --out run --overwrite"
    script = f"mkdir run; echo earlier > run/summary.json; {race}; echo $?; cat run/summary.json"
    result = subprocess.run(on_small_disk(script, "64k"), capture_output=True, text=True, timeout=300)
    assert result.stdout.split() == ["1", "earlier"]
    assert "No space left" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_redis_on_a_full_disk_acknowledges_nothing(on_small_disk, tmp_path):
    with Redis(tmp_path, durable=True) as store:
        store.kill()
        store.command = on_small_disk(f"exec {shlex.join(store.command)}", "64k")
        store.start()
        with serving("costmap", redis_url=store.url) as server, CostmapClient(server.address, timeout_s=1) as client:
            client.put_map([GATE])
            with pytest.raises(UnavailableError, match="Redis is unavailable"):
                client.put_elevation(level(200, 200))
            assert client.slice([GATE], Extent((-8.0, -2.0), 1.0, 4, 4)).values.shape == (4, 4)
