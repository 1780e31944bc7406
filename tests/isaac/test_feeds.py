"""The publisher, the bridge and a reader, over real sockets."""

import time

import numpy as np
import pytest
from PIL import Image

from benchmarks.isaac_stand_in import StandIn, streaming
from epinav.client import InputError, IsaacLabPublisher, Picture, Publisher, RobotState, SourceClient, UnavailableError
from epinav.core.feed import MAX_STATES
from epinav.core.geometry import rotation_from_quaternion
from support.command_line import refusal, run
from support.programs import ROOT, eventually, free_port
from support.servers import serving
from support.terrain import level

LEVEL = np.array([1.0, 0, 0, 0])


@pytest.fixture(scope="module")
def server():
    with serving("sim_bridge") as server:
        yield server


def state(number):
    return RobotState(number / 100, np.array([number, 0.0, 0.3]), LEVEL)


def picture(number):
    return Picture(
        number / 100, number, np.full((480, 640, 3), number % 256, np.uint8), np.full((480, 640), 1.0 * number)
    )


def introduce(publisher, reader):
    """Until the reader has asked, nothing is sent."""
    reader._patience_s, patience_s = 0, reader._patience_s
    with pytest.raises(UnavailableError):
        reader.read()
    reader._patience_s = patience_s
    eventually(lambda: publisher.wanted)


def test_a_slow_reader_gets_the_newest_picture_and_every_drop_is_counted(server):
    with Publisher(server.address, source="slow") as publisher, SourceClient("slow", server.address) as reader:
        introduce(publisher, reader)
        for number in range(1, 301):
            publisher.publish(0, state(number), picture(number) if number % 10 == 0 else None)
            time.sleep(0.001)

        def metric(name, **labels):
            return server.registry.get_sample_value(f"epinav_feed_{name}_total", labels)

        eventually(lambda: metric("received", what="states") + publisher.dropped["states"] == 300)
        feed = reader.read()
        assert (feed.picture.sequence, feed.picture.colour[5, 7, 2], feed.picture.depth_m[479, 639]) == (300, 44, 300.0)
        assert reader.dropped == {"pictures": 29, "states": 300 - MAX_STATES}
        assert feed.states[0].position_m[0] == 301 - MAX_STATES
        assert sum(metric("dropped", what="pictures", where=where) for where in ("publisher", "bridge")) == 29


def test_publishing_never_waits_and_resumes_when_the_bridge_is_back():
    port = free_port()
    with Publisher(f"127.0.0.1:{port}") as publisher:
        for _ in range(2):
            assert eventually(lambda: publisher.trouble) and not publisher.wanted
            publisher.publish(0, state(1), picture(1))
            with serving("sim_bridge", port=port) as server, SourceClient(address=server.address) as reader:
                introduce(publisher, reader)
                with server.service._exchange._news:  # the bridge hangs, so a call that waited would never return
                    for number in range(20):
                        publisher.publish(0, state(number), picture(number))
                assert publisher.dropped["pictures"] >= 18
                eventually(lambda: getattr(reader.read().picture, "sequence", 0) == 19)
            eventually(lambda: not publisher.wanted)


def test_commands_reach_one_environment_and_expire(server):
    with (
        Publisher(server.address, source="many", envs=4096) as publisher,
        SourceClient("many", server.address, env=7, pictures=False) as driver,
        SourceClient("many", server.address, env=7) as rival,
    ):
        introduce(publisher, driver)
        assert publisher.wanted == {7: False}
        for number, command in ((100, None), (101, np.array([0.5, -0.1, 0.2]))):
            publisher.publish(7, state(number), picture(number))
            assert driver.read(command).picture is None
        commands = eventually(lambda: publisher.commands(1.2))
        assert {env: each.tolist() for env, each in commands.items()} == {7: [0.5, -0.1, 0.2]}
        assert not publisher.commands(1.6)[7].any()
        with pytest.raises(InputError, match="someone else is driving"):
            rival.read(np.zeros(3))
        with Publisher(server.address, source="many") as twin:
            eventually(lambda: "another simulator" in twin.trouble)
        with SourceClient("many", server.address, env=4096) as beyond, pytest.raises(InputError, match="0 to 4095"):
            beyond.read()


@pytest.mark.parametrize(
    "wrong",
    [Picture(0, 1), Picture(0, 1, np.zeros((4, 4, 3))), Picture(0, 1, np.zeros((4, 4, 3), np.uint8), np.zeros((4, 5)))],
)
def test_a_malformed_picture_is_refused_where_it_is_published(server, wrong):
    with Publisher(server.address, source="wrong") as publisher, SourceClient("wrong", server.address) as reader:
        introduce(publisher, reader)
        with pytest.raises(InputError, match="picture"):
            publisher.publish(0, state(1), wrong)


@pytest.mark.parametrize("version", [2, 3])
def test_isaacs_arrays_arrive_in_our_conventions(server, version):
    stand_in = StandIn(level(origin_m=(-0.5, -1.5)), version, scanner_m=(1.6, 1.0, 0.1, 0.0), miss_share=0)
    stand_in.arrays["distance_to_image_plane"][1, 3, 4] = np.inf
    with (
        streaming(stand_in, server.address, source=f"lab{version}", camera="camera", scan_every=1),
        SourceClient(f"lab{version}", server.address, env=1) as reader,
    ):
        feed = reader.read()
    seen = feed.states[0]
    R_world_body = rotation_from_quaternion(seen.quaternion_wxyz)
    np.testing.assert_allclose(R_world_body[:, 0], [np.cos(2), np.sin(2), 0], atol=0.1)
    assert np.sign((seen.feet_m - seen.position_m) @ R_world_body).tolist() == [
        [1, 1, -1],
        [1, -1, -1],
        [-1, 1, -1],
        [-1, -1, -1],
    ]
    missed = np.isnan(seen.hits_m[:, 2]).reshape(11, 17)  # the ground ends 0.5 m behind
    assert missed[:, :2].all() and not missed[:, 5:].any()
    assert np.array_equal(feed.picture.colour, stand_in.arrays["rgb"][1])
    assert np.argwhere(np.isinf(feed.picture.depth_m)).tolist() == [[3, 4]]


def test_an_airsim_recording_plays_as_a_source(tmp_path):
    (images := tmp_path / "flight/images").mkdir(parents=True)
    rows = ["VehicleName\tTimeStamp\tPOS_X\tPOS_Y\tPOS_Z\tQ_W\tQ_X\tQ_Y\tQ_Z\tImageFile"]
    for n in range(5):
        rows.append(f"D_1\t{5000 + 50 * n}\t{n}\t2\t-3\t0.8\t0\t0\t0.6\timg_D_1_a_1_{n}.pfm;img_D_1_front_0_{n}.png")
        if n != 2:
            Image.new("RGB", (8, 6), (n, 0, 9)).save(images / f"img_D_1_front_0_{n}.png")
    (images.parent / "airsim_rec.txt").write_text("\r\n".join(rows))
    with serving("sim_bridge", recordings=(images.parent,)) as server:
        with SourceClient("flight", server.address) as reader:
            feeds = list(reader)
        with SourceClient("flight", server.address, realtime=True) as slow:
            slow.read()
            time.sleep(0.3)
            assert slow.read().picture.sequence == 5 and slow.dropped["pictures"] == 3
    assert [feed.picture.colour[0, 0].tolist() for feed in feeds] == [[n, 0, 9] for n in (0, 1, 3, 4)]
    assert reader.dropped["pictures"] == 1
    last = feeds[-1].states[-1]
    assert (last.stamp_s, last.position_m.tolist(), last.quaternion_wxyz.tolist()) == (
        5.2,
        [4, -2, 3],
        [0.8, 0, 0, -0.6],
    )


def test_a_real_recording_plays_without_its_images():
    folder = ROOT.parent / "shared/data/airsim/recording"
    if not folder.is_dir():
        pytest.skip("needs the public AirSim recording")
    with serving("sim_bridge", recordings=(folder,)) as server, SourceClient("recording", server.address) as reader:
        states = [each for feed in reader for each in feed.states]
    assert len(states) == reader.dropped["pictures"] == len((folder / "airsim_rec.txt").read_text().splitlines()) - 1
    assert states[1].position_m[2] == pytest.approx(5.46692)


def test_a_run_plays_as_a_source(capsys, tmp_path):
    (track := tmp_path / "gate.csv").write_text("x,y,z,yaw\n0,0,2,0\n")
    run(capsys, "race", "--track", track, "--out", tmp_path / "lap")
    flown = np.loadtxt(tmp_path / "lap/trajectory.csv", delimiter=",", skiprows=1, usecols=range(4))
    with serving("sim_bridge", recordings=(tmp_path / "lap",)) as server, SourceClient("lap", server.address) as reader:
        feeds = list(reader)
    states, pictures = (
        [each for feed in feeds for each in feed.states],
        [feed.picture for feed in feeds if feed.picture],
    )
    np.testing.assert_allclose([[each.stamp_s, *each.position_m] for each in states], flown, atol=1e-6)
    assert sum(len(each.motions) for each in states) == 4 * len(states) and any(each.fixes for each in states)
    assert len(pictures) == pytest.approx(30 * flown[-1, 0], abs=3) and pictures[0].intrinsics[0, 0] == pytest.approx(
        64
    )
    assert not +reader.dropped
    assert "neither an AirSim recording" in refusal(capsys, "serve", "sim_bridge", "--check", "--replay", tmp_path)


def test_a_publisher_takes_the_address_that_a_walk_takes(server):
    with Publisher(f"isaac://{server.address}?source=url") as publisher, SourceClient("url", server.address) as reader:
        introduce(publisher, reader)
        publisher.publish(0, state(3))
        assert reader.read().states[0].position_m[0] == 3


@pytest.mark.parametrize(
    "wrong",
    [{"robot": "go2"}, {"scanner": "rays"}, {"command": "twist"}, {"scan_every": 0}, {"picture_every": 0.5}],
)
def test_a_wrong_argument_is_refused_by_name(server, wrong):
    ((argument, value),) = wrong.items()
    with pytest.raises(InputError, match=f"`{argument}`") as refused:
        IsaacLabPublisher(StandIn(level(), 2).env, server.address, **wrong)
    assert repr(value) in str(refused.value)
