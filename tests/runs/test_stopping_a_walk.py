import dataclasses
import signal
import threading

from epinav.cli.common import stop_on_signal
from epinav.core.walk import WalkScenario
from epinav.runs.walk import Walk
from epinav.runs.walk_setup import WalkSetup, local_walk_parts


def test_ctrl_c_breaks_off_a_call_that_hangs():
    class Hanging:
        def __init__(self, journey):
            self.leader, self.calls = parts.planner(journey), 0

        def plan(self, *arguments, **options):
            self.calls += 1
            if self.calls == 4:
                signal.raise_signal(signal.SIGINT)
                threading.Event().wait(30)
                raise AssertionError("it was waited for")
            return self.leader.plan(*arguments, **options)

    setup = WalkSetup(WalkScenario("flat"), cost="obstacle")
    parts = local_walk_parts(setup)
    walk = Walk(setup, dataclasses.replace(parts, planner=Hanging))
    with stop_on_signal() as stop:
        result = walk.run(stop=stop)
    assert (result.summary.ended, len(result.ticks)) == ("interrupted", 2)
