import os
import signal
import time
from functools import partial

import pytest

from epinav.campaign.workers import KILLED, Crash, LocalWorkers, results_in_order
from epinav.core.errors import EpinavError, InputError
from epinav.core.reactive import Rule
from epinav.core.stop import Stop


def test_a_task_that_kills_its_worker_or_raises_costs_no_other():
    tasks = [partial(abs, -1), partial(signal.raise_signal, signal.SIGKILL), partial(int, "x"), partial(abs, -4)]
    results = dict(LocalWorkers(2).carry_out(tasks, Stop()))
    assert (results[0], results[1], results[3]) == (1, KILLED, 4)
    assert isinstance(results[2], Crash)
    assert results[2].cause.startswith("ValueError")


def test_bad_input_ends_the_work_at_once():
    with pytest.raises(InputError, match="sideways"):
        list(LocalWorkers(1).carry_out([partial(Rule.parse, "sideways"), partial(time.sleep, 600)], Stop()))


def test_a_stop_abandons_work_under_way_and_leaves_no_process():
    stop, pids = Stop(), []
    for _, pid in LocalWorkers(1).carry_out([os.getpid, partial(time.sleep, 600)], stop):
        pids.append(pid)
        stop.set()
    with pytest.raises(ProcessLookupError):
        os.kill(*pids, 0)


def test_results_come_in_order_or_not_at_all():
    tasks = [partial(time.sleep, 0.3), partial(abs, -2), partial(abs, -3)]
    assert results_in_order(LocalWorkers(2), tasks, lambda *_: None) == [None, 2, 3]
    with pytest.raises(EpinavError, match="task 1 of 1 failed: ValueError"):
        results_in_order(LocalWorkers(1), [partial(int, "x")], lambda *_: None)
