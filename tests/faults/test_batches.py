import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from epinav.client import Frame, PerceptionClient
from epinav.core.errors import InputError
from epinav.perception.perceiver import Perceiver
from epinav.rpc.sensing import write_frame
from epinav.v1 import perception_pb2, perception_pb2_grpc
from epinav_services.common.batches import Batches
from support.programs import eventually
from support.servers import channel_to, serving

FRAMES = [Frame(n / 30, n, np.random.default_rng(n).integers(0, 30 * n + 9, (96, 128, 3), np.uint8)) for n in range(8)]


def test_a_lone_call_runs_at_once_on_its_own_thread():
    assert Batches(lambda items: [threading.get_ident()], 1, 4)("item")[0] == threading.get_ident()


def test_calls_that_wait_go_together_and_a_failed_batch_spoils_no_other():
    def work(items):
        batches.append(items)
        go.wait()
        return [1 / item for item in items]

    batches, go, call = [], threading.Event(), Batches(work, 1, 3)
    with ThreadPoolExecutor(6) as threads:
        answers = []
        for waiting, item in enumerate([1, 2, 0, 3, 4, 5]):
            answers.append(threads.submit(call, item))
            eventually(lambda count=waiting: batches and len(call._waiting) == count)
        go.set()
    assert batches == [[1], [2, 0, 3], [4, 5]]
    assert [bool(answer.exception()) or answer.result()[0] for answer in answers[1:]] == [True] * 3 + [1 / 4, 1 / 5]
    assert call(2)[0] == 0.5


@pytest.fixture(scope="module")
def server():
    with serving("perception") as server:
        yield server


def test_each_robot_of_a_batch_gets_its_own_sighting(server, model, monkeypatch):
    def robot(frame):
        with PerceptionClient(server.address, timeout_s=30) as client:
            return client.perceive(frame)

    go, batches, work = threading.Event(), server.service._batches, server.service._perceive_all
    monkeypatch.setattr(batches, "_work", lambda frames: go.wait(30) and work(frames))
    with ThreadPoolExecutor(8) as threads:
        sightings = threads.map(robot, FRAMES)
        eventually(lambda: len(batches._waiting) == 6)
        with pytest.raises(InputError, match=r"frame\.pixels"):
            robot(Frame(0.0, 0, np.zeros((4, 4, 3), np.uint8)))
        go.set()
    assert server.registry.get_sample_value("epinav_batch_frames_count") == 3
    for got, alone in zip(sightings, map(Perceiver(model).perceive, FRAMES), strict=True):
        assert (got.sequence, got.digest, got.quality) == (alone.sequence, alone.digest, alone.quality)
        assert np.allclose(got.pose, alone.pose, atol=1e-4)


def test_clients_that_never_read_or_never_write_hold_up_nobody(server):
    done, request = threading.Event(), perception_pb2.PerceiveRequest(frame=write_frame(FRAMES[0]))
    with channel_to(server) as channel, PerceptionClient(server.address) as client:
        perceive = perception_pb2_grpc.PerceptionServiceStub(channel).Perceive
        slow = [perceive(requests) for _ in range(3) for requests in (iter([request] * 200), iter(done.wait, True))]
        assert [client.perceive(frame).sequence for frame in FRAMES] == list(range(8))
        assert not any(call.done() for call in slow)
        done.set()
