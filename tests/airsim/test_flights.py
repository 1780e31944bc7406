"""Whole runs through the adapter, from a spawn point at (8, 5) and at 10 frames a second."""

import json
import re
import socket
import subprocess
import sys

import numpy as np
import pytest
import yaml
from prometheus_client import CollectorRegistry

from epinav.cli import main
from epinav.client import SimBridgeClient
from epinav.client.sim_bridge import LevelClient
from epinav.core.airsim_settings import camera_entry, read_settings
from epinav.core.camera import Camera
from epinav.core.errors import InputError, ModelMismatchError
from epinav.core.scenario import Scenario
from epinav.core.sim_address import AIRSIM_VEHICLE, AirSimAddress
from epinav.core.track import Gate, Track
from epinav.formats.track_file import read_track
from epinav.reactive.model import ReactiveModel
from epinav.runs.fly import fly
from epinav.runs.fly_setup import FlySetup, local_fly_parts
from epinav.runs.local import local_parts
from epinav.runs.race import race
from epinav.runs.setup import RaceSetup
from epinav.sim.circle_track import circle_track
from epinav_services.airsim.level import default_settings
from epinav_services.airsim.options import DIALECTS
from epinav_services.common.settings import Settings
from epinav_services.sim_bridge.airsims import AirSims
from support.airsim import TRACK, airsim, frames_of, glide, world_in
from support.command_line import refusal, run
from support.programs import ROOT
from support.servers import serving

OPENING = Track(read_track().gates[:4])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_race_completes(model, dialect):
    with airsim(dialect=dialect, seed=1000, gusts=True) as server:
        scenario = Scenario(OPENING, 1, 1000, sim=server.url)
        setup = RaceSetup(scenario, model, vehicle=scenario.vehicle)
        parts = local_parts(setup)
        summary = race(setup, parts).summary
        parts.world.close()
        assert not server.level.gates
    assert summary.is_clean and summary.mean_error_m < 0.06, summary
    assert sum(summary.frames.values()) == pytest.approx(10 * summary.simulated_s, abs=2)
    assert setup.vehicle.max_thrust_n / 9.81 == pytest.approx(1.7, abs=0.01)


@pytest.mark.parametrize(("dialect", "control"), [*((name, "rates") for name in DIALECTS), ("colosseum", "velocity")])
def test_a_flight_with_no_map_completes(dialect, control):
    with airsim(dialect=dialect, seed=1000, gusts=True) as server:
        sim = f"{server.url}?control={control}"
        setup = FlySetup(circle_track(1, 1000), ReactiveModel(), gates=4, vehicle=AIRSIM_VEHICLE, sim=sim)
        summary = fly(setup, parts := local_fly_parts(setup)).summary
        parts.world.close()
    assert (summary.ended, summary.gates_passed) == ("finished", 4)
    assert any(name == "moveByVelocityBodyFrame" for name, _ in server.requests) == (control == "velocity")


def test_the_commands_race_a_levels_own_gates(capsys, tmp_path):
    command = [sys.executable, "-m", "epinav", "serve", "airsim", "--port", "0", "--dialect", "cosys", "--track"]
    (track := tmp_path / "gates.csv").write_text("x,y,z,yaw\n10,0,2,0\n20,2,2.5,0.3\n")
    with subprocess.Popen([*command, track], stderr=subprocess.PIPE, text=True) as server:
        try:
            sim = f"airsim://{json.loads(server.stderr.readline())['address']}"
            options = ("--sim", sim, "--track", "level", "--laps", 1, "--out", tmp_path / "run", "--json")
            summary = json.loads(run(capsys, "race", *options))
        finally:
            server.terminate()
    assert (summary["gates_passed"], summary["settings"]["sim"], server.returncode) == (2, sim, 0)


def test_a_level_that_lies_lower_than_the_track_is_flown_at_its_own_heights():
    with airsim(track=TRACK) as server, world_in(server, track=TRACK.lifted(40)) as world:
        assert len(server.level.gates) == 2
        assert world.truth().state[2] - server.drone.state[2] == pytest.approx(40)
        assert frames_of(glide(world, 1.5)) and not world.frame_counts["skewed"]


def test_the_bridge_flies_airsim_as_the_adapter_does_and_one_run_at_a_time():
    with airsim(track=TRACK) as server, serving("sim_bridge") as bridge:
        with world_in(server) as world:
            direct = frames_of(glide(world, 1)), world.truth()
        with LevelClient(bridge.address) as level:
            scenario = Scenario(level.track(server.url), 1, sim=server.url)
        with SimBridgeClient(scenario, bridge.address, vehicle=AIRSIM_VEHICLE) as world:
            bridged = frames_of(glide(world, 1)), world.truth()
            with pytest.raises(InputError, match="another run is using"):
                SimBridgeClient(scenario, bridge.address, vehicle=AIRSIM_VEHICLE)
    np.testing.assert_allclose(bridged[1].state, direct[1].state, atol=0.01)
    assert (len(bridged[0]), bridged[1].touching) == (len(direct[0]), False)


def test_an_open_bridge_reaches_only_the_airsims_that_it_was_given():
    def finder(*allowed):
        return AirSims(Settings(host="0.0.0.0", insecure=True, allowed_sims=allowed), CollectorRegistry())

    with airsim(track=TRACK) as server:
        with pytest.raises(InputError, match="--allow-sim"):
            finder().track(server.url)
        assert not server.requests
        assert len(finder(server.url).track(f"{server.url}?fps=5").gates) == 2


def with_camera(camera):
    return json.dumps({"Vehicles": {"Drone": {"Cameras": {"nose": camera_entry(camera)}}}})


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        (Camera(256, 144), "is 256 x 144"),
        (Camera(64, 48), "is 64 x 48"),
        (Camera(horizontal_fov_rad=1.4), "80.2 degrees wide"),
        (Camera(uptilt_rad=-0.2), "22.9 degrees away"),
        (Camera(offset_m=(0.25, 0, 0)), "0.25 m from"),
    ],
)
def test_a_camera_unlike_the_models_is_refused_with_the_settings_that_would_do(camera, cause):
    with airsim(settings=with_camera(camera)) as server, pytest.raises(ModelMismatchError, match=cause) as caught:
        world_in(server)
    entry = json.loads(str(caught.value).partition('"epinav": ')[2])
    assert (entry["Pitch"], entry["CaptureSettings"][0]["Width"]) == (11.459, 128)  # AirSim's pitch is nose up


def test_a_larger_camera_is_scaled_down():
    with airsim(settings=with_camera(Camera(640, 480))) as server, world_in(server) as world:
        assert frames_of(glide(world, 0.01))[0].pixels.shape == (96, 128, 3)


def test_the_example_settings_are_the_servers_own():
    assert json.loads((ROOT / "examples/airsim/settings.json").read_text()) == json.loads(default_settings())
    assert read_settings(default_settings())[0].cameras["fly"].width_px == 64


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--sim gazebo", "builtin or airsim://"),
        ("--sim {}?speed=2", "no option 'speed'"),
        ("--sim {}?fps=0", "from 1 to 50"),
        ("--sim {}?vehicle=Car", "choose from SimpleFlight"),
        ("--sim {}?asset=Ring", "found in the Registry"),
        ("--sim {}?control=velocity", "for epinav fly"),
        ("--sim {} --fault fog@1+1", "only in the built-in"),
        ("--sim {} --track level", "no objects named like Gate0"),
        ("--track level", "needs --sim"),
    ],
)
def test_bad_options_get_one_line(capsys, tmp_path, options, cause):
    with airsim() as server:
        assert cause in refusal(capsys, "race", *options.format(server.url).split(), "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_an_airsim_that_is_not_there_is_named(capsys):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert main(["race", "--sim", f"airsim://127.0.0.1:{silent.getsockname()[1]}", "--track", "level"]) == 1
    assert "cannot be reached" in capsys.readouterr().err


def test_the_compose_override_allows_the_airsim_that_its_runs_name():
    text = re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", (ROOT / "deploy/compose.airsim.yml").read_text())
    services = yaml.safe_load(text)["services"]
    allowed = AirSimAddress.parse(services["sim-bridge"]["environment"]["EPINAV_ALLOW_SIM"])
    assert {AirSimAddress.parse(services[name]["environment"]["EPINAV_SIM"]) for name in ("race", "fly")} == {allowed}
    assert services["sim-bridge"]["extra_hosts"] == [f"{allowed.host}:host-gateway"]


def test_a_track_is_not_spawned_where_the_levels_gates_would_be_taken_for_its_own():
    beside = Track((Gate(np.array([12.0, 4.0, 2.5]), 0.0),))
    with airsim(track=beside) as server:
        with pytest.raises(InputError, match=r"gate of its own at \(12.0, 4.0\).*--track level"):
            world_in(server)
        assert list(server.level.gates) == ["Gate0_1"]
    with airsim(track=Track((Gate(np.array([12.0, 40.0, 2.5]), 0.0),))) as server, world_in(server):
        assert len(server.level.gates) == 3


def test_part_of_the_levels_track_is_flown_on_its_gates_and_a_killed_runs_gates_are_removed():
    with airsim(track=Track((*TRACK.gates, Gate(np.array([28.0, 8.0, 3.0]), 0.5)))) as server:
        server.level.gates["epinav_killed_0_gate"] = Gate(np.array([4.0, 1.0, 2.5]), 0.0)
        with world_in(server, track=TRACK.lifted(1.0)):
            assert list(server.level.gates) == ["Gate0_1", "Gate1_3", "Gate2_5"]
