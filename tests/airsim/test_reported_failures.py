"""Failures that AirSim's users have reported. A number is that of the report on github.com/microsoft/AirSim."""

import subprocess
import sys
import threading
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from epinav.client import SimBridgeClient
from epinav.core.camera import Camera
from epinav.core.errors import EpinavError, InputError, UnavailableError
from epinav.core.progress import GateProgress
from epinav.core.scenario import Scenario
from epinav.core.sim_address import AIRSIM_VEHICLE, AirSimAddress
from epinav.core.track import Gate, Track
from epinav.core.vehicle import Command
from epinav.formats.track_file import read_track
from epinav.sim.airsim.camera import AirSimCamera
from epinav.sim.airsim.level import level_track
from epinav_services.airsim.options import DIALECTS, Faults
from support.airsim import HOVER, TRACK, airsim, frames_of, glide, linked, settings, world_in
from support.programs import ROOT, eventually
from support.servers import serving


def still(*faults, dialect="airsim", **address):
    """The first gate from 5 m, with the clock at 0 so that the noise repeats."""
    with airsim(*faults, dialect=dialect, track=TRACK) as server, linked(server, **address) as link:
        with server.lock:
            server.level.is_paused, server.level._steps = True, 0
        link.place(np.array([3.0, 1.0, 2.5]), np.array([1.0, 0, 0, 0]))
        return AirSimCamera(link, Camera()).expose().pixels


def sent(server, method):
    return [arguments for name, arguments in server.requests if name == method]


@pytest.mark.parametrize(
    ("fault", "fate"),
    [
        pytest.param("empty-image", "empty", id="1755"),
        pytest.param("no-pixels", "empty", id="3623"),
        pytest.param("short-image", "malformed", id="1840"),
        pytest.param("repeated-image", "repeated", id="3304"),
    ],
)
def test_a_bad_frame_is_dropped_and_counted_and_the_stream_goes_on(fault, fate):
    with airsim(f"{fault}/2") as server, world_in(server) as world:
        frames = frames_of(glide(world, 0.95))
    assert world.frame_counts == {"delivered": 5, fate: 5}
    assert [round(frame.stamp_s, 1) for frame in frames] == [0.0, 0.2, 0.4, 0.6, 0.8]
    assert all(frame.pixels.mean() > 50 for frame in frames)


def test_a_camera_that_sends_nothing_usable_ends_the_flight():
    with airsim("no-pixels") as server, world_in(server) as world, pytest.raises(UnavailableError, match=r"5\d empty"):
        glide(world, 6)


def test_2276_four_channels_and_three_give_the_same_rgb():
    assert np.array_equal(still("rgba"), still())


@pytest.mark.parametrize("dialect", DIALECTS)
def test_2961_a_red_gate_is_red_in_every_dialect(dialect):
    red, green, blue = np.moveaxis(still(dialect=dialect).astype(int), -1, 0)
    assert (red > 3 * np.maximum(green, blue)).sum() > 100 > (blue > 3 * np.maximum(green, red)).sum()


def test_2892_raw_and_png_are_equal_and_the_sky_is_on_top():
    raw = still()
    assert np.array_equal(raw, still(pixels="png"))
    assert raw[:5, :, 2].mean() > 1.5 * raw[-5:, :, 2].mean()


@pytest.mark.realtime
def test_2425_three_frames_a_second_grow_no_queue_and_hold_up_no_command():
    with airsim("slow-image") as server, world_in(server, realtime=True) as world:
        ticks = glide(world, 1.5)
        asked = len(sent(server, "simGetImages"))
    ages_s = [readings.stamp_s - frame.stamp_s for readings in ticks for frame in readings.frames]
    assert 2 <= len(ages_s) <= asked <= len(ages_s) + 2
    assert max(ages_s) < 0.7 and len(ticks) > 4 * asked


@pytest.mark.parametrize("realtime", [False, True])
def test_5000_hanging_images_fail_health_and_the_vehicle_holds(realtime):
    with airsim("hanging-image@4") as server, serving("sim_bridge") as bridge:
        scenario = Scenario(TRACK, 1, realtime=realtime, sim=f"{server.url}?timeout=0.4")
        with SimBridgeClient(scenario, bridge.address, vehicle=AIRSIM_VEHICLE) as world:
            assert bridge.registry.get_sample_value("epinav_airsim_healthy") == 1
            with pytest.raises(UnavailableError, match=r"did not answer simGetImages within 0\.4 s"):
                glide(world, 20)
        assert bridge.registry.get_sample_value("epinav_airsim_healthy") == 0
        assert bridge.registry.get_sample_value("epinav_airsim_frames_total", {"fate": "delivered"}) >= 2
        assert sent(server, "hover") and not server.level.is_paused
        with server.lock:
            server.level.advance(6)
            assert np.linalg.norm(server.drone.state[3:6]) < 0.05 < 1 < server.drone.state[2]


def test_2925_a_server_that_dies_in_mid_reply_is_reached_again_with_backoff():
    with airsim("dying@3+3") as server, world_in(server) as world:
        asked_s = []
        server.on_request = lambda name, _: name == "simGetImages" and asked_s.append(time.monotonic())
        assert len(frames_of(glide(world, 0.58))) == 6
    assert (np.diff(asked_s[2:6]) >= (0.05, 0.1, 0.2)).all()


def test_a_simulator_that_has_lost_the_flight_is_not_flown_on():
    with airsim("dying@2+1") as server, world_in(server) as world:
        glide(world, 0.05)
        server.drone.has_api_control = False
        with pytest.raises(UnavailableError, match="restarted"):
            glide(world, 1)


def test_2695_a_nan_pose_is_retried_a_few_times_then_named():
    with airsim("nan-pose", track=TRACK) as server, pytest.raises(EpinavError, match="no finite pose of Gate0_1"):
        level_track(AirSimAddress.parse(server.url))
    assert sent(server, "simGetObjectPose").count(["Gate0_1"]) == 5


def test_racing_38_nan_gates_after_a_reset_never_reach_scoring():
    with airsim("nan-pose@1+3", track=TRACK) as server, world_in(server):
        assert not sent(server, "simSpawnObject")  # the level's gates were known for the track's
    with airsim("nan-pose@1+3", track=TRACK) as server:
        found = level_track(AirSimAddress.parse(server.url))
    for gate, true in zip(found.gates, TRACK.gates, strict=True):
        np.testing.assert_allclose([*gate.position_m, gate.yaw_rad], [*true.position_m, true.yaw_rad], atol=1e-6)


def test_racing_104_a_reset_that_never_answers_times_out_and_shutdown_works():
    threads = threading.active_count()
    with airsim("hanging-reset") as server:
        with pytest.raises(UnavailableError, match="did not answer reset"):
            world_in(server, "timeout=0.3")
        eventually(lambda: not server.clients)
    eventually(lambda: threading.active_count() <= threads)


def test_racing_113_a_step_that_never_pauses_again_times_out_without_spinning():
    with airsim("runaway-step@3") as server, world_in(server, "timeout=0.3") as world:
        with pytest.raises(UnavailableError, match="did not pause again"):
            glide(world, 1)
        assert len(sent(server, "simIsPaused")) < 70


def test_racing_14_gate_10_comes_after_gate_2():
    with airsim(track=read_track()) as server:
        found = level_track(AirSimAddress.parse(server.url))
    np.testing.assert_allclose(*([gate.position_m for gate in track.gates] for track in (found, read_track())))


def test_1309_skew_is_measured_taken_out_of_the_stamp_and_bounded(monkeypatch):
    with airsim("lagging-image") as server, world_in(server) as world:
        ticks = glide(world, 1.5)
        late = [readings for readings in ticks if readings.frames][-1]
        assert late.stamp_s - late.frames[0].stamp_s == pytest.approx(0.0417, abs=0.002)
        assert world.frames.most_skew_s == pytest.approx(0.0417, abs=0.002)
        monkeypatch.setattr("epinav_services.airsim.sensor_calls._LAG_S", 0.15)
        assert not frames_of(glide(world, 2)) and world.frame_counts["skewed"] >= 4


@pytest.mark.realtime
@pytest.mark.parametrize("speed", [0.95, 1.76])
def test_4310_a_clock_at_another_speed_makes_no_frame_stale(speed):
    with airsim(settings=settings(ClockSpeed=speed)) as server, world_in(server, realtime=True) as world:
        began_s, ticks = server.level.now_s, glide(world, 1.5)
        assert -1e-6 <= server.level.now_s - began_s - ticks[-1].stamp_s < 0.3
    assert world.frame_counts["delivered"] >= 8 and not world.frame_counts["stale"] + world.frame_counts["skewed"]
    assert all(0 <= readings.stamp_s - frame.stamp_s < 0.5 for readings in ticks for frame in readings.frames)


def test_2893_many_threads_each_get_their_own_reply():
    with airsim("late-replies/3", track=read_track()) as server, linked(server) as link, ThreadPoolExecutor(8) as pool:
        names = list(server.level.gates)

        def ask(name):
            return link.connection.exchange([("simListSceneObjects", (name,)), ("getServerVersion", ())])

        assert list(pool.map(ask, 5 * names)) == [[[name], 1] for name in 5 * names]


def test_formula_student_84_a_poller_and_a_handler_share_a_link():
    with airsim("late-replies/7") as server, linked(server) as link, ThreadPoolExecutor(1) as pool:
        link.take_control()
        polled = pool.submit(lambda: [link.snapshot().stamp_ns for _ in range(60)])
        for _ in range(20):
            link.advance(link.rates(np.zeros(3), 0.7, 0.25), 0.02)
            assert link.capture("race", png=False)["width"] == 128
        assert polled.result() == sorted(polled.result()) and len(set(polled.result())) > 1


def test_3950_c0002_brings_the_two_argument_form_which_is_remembered():
    with airsim(dialect="airsim-1.5") as server, linked(server) as link:
        assert [link.capture("race", png=False)["width"] for _ in range(3)] == [128] * 3
    assert list(map(len, sent(server, "simGetImages"))) == [3, 2, 2, 2]


def test_terminal_control_5_arrays_decode_as_maps_do():
    flown = []
    for dialect in ("airsim", "colosseum"):
        with airsim(dialect=dialect) as server, world_in(server) as world:
            flown.append([*glide(world, 0.5)[-1].motions[0].body_rate_radps, *world.truth().state])
            assert isinstance(sent(server, "simSetKinematics")[0][0], list if dialect == "colosseum" else dict)
    np.testing.assert_allclose(*flown, atol=0.01)
    assert np.array_equal(still(dialect="colosseum"), still())


@pytest.mark.parametrize("realtime", [False, pytest.param(True, marks=pytest.mark.realtime)])
def test_2992_commands_overlap_so_the_watchdog_trips_only_once_they_stop(realtime):
    with airsim() as server, world_in(server, realtime=realtime) as world:
        glide(world, 1)
        assert server.drone.watchdog_trips == 0
        with server.lock:
            server.level.advance(0.4)
        assert server.drone.watchdog_trips == 1


@pytest.mark.parametrize(("left_m", "passed"), [(0.0, True), (0.9, False)])
def test_3882_crossings_and_collisions_are_right_from_a_spawn_at_8_5(left_m, passed):
    track = Track((Gate(np.array([20.0, -3.0, 3.0]), 0.0),))
    with airsim() as server, world_in(server, track=track) as world:
        np.testing.assert_allclose(world.truth().state[:3], (12, -3, 3), atol=1e-5)
        server.drone.state[:6] = 19, -3 + left_m, 3, 5, 0, 0
        progress, touched = GateProgress(track.gates, track.start.position_m), False
        for _ in range(20):
            world.step(HOVER)
            progress.move_to(world.truth().stamp_s, world.truth().state[:3])
            touched |= world.truth().touching
    assert (progress.passed, touched, world.truth().touching) == ([passed], not passed, False)


def test_4271_an_unknown_camera_is_refused_before_it_is_asked_for():
    with airsim() as server, pytest.raises(InputError, match="no camera 'belly': choose from race, fly, 0"):
        world_in(server, "camera=belly")
    assert "belly" not in str(server.requests)


def test_681_numpy_scalars_are_sent_as_numbers():
    with airsim() as server, world_in(server) as world, linked(server) as link:
        link.connection.call("simPause", np.True_)
        link.connection.call("simContinueForFrames", np.int64(1))
        world.step(Command(np.float32(8.358), np.array([0.5, 0.25, 1], np.float32)))
    assert sent(server, "moveByAngleRatesThrottle")[-1][:4] == [0.5, -0.25, -1, pytest.approx(0.5)]


def test_4920_nothing_needs_the_airsim_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "airsim" not in str([project["dependencies"], project["optional-dependencies"]])
    barred = "import sys; sys.modules.update(airsim=None, cosysairsim=None, msgpackrpc=None, tornado=None)"
    subprocess.run(
        [sys.executable, "-c", f"{barred}; import epinav.sim.worlds, epinav_services.airsim.server"], check=True
    )


def test_a_misspelt_fault_is_refused():
    with pytest.raises(InputError, match="empty-image"):
        Faults("empty")
