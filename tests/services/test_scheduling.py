import os
import sys

import psutil
import pytest

from support.programs import Process, free_port

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="scheduling policies are Linux's")


@pytest.mark.parametrize(("given", "taken"), [("other", "SCHED_BATCH"), ("idle", "SCHED_IDLE")])
def test_a_service_takes_the_batch_policy_unless_given_another(tmp_path, given, taken):
    port = free_port()
    serve = [sys.executable, "-m", "epinav", "serve", "perception", "--port", port, "--metrics-port", 0]
    with Process(["chrt", f"--{given}", 0, *serve], port, tmp_path / "log") as server:
        threads = psutil.Process(server.wait_for('"ready"').process.pid).threads()
        assert os.sched_getscheduler(threads[-1].id) == getattr(os, taken)
