"""Signs and frames, pinned by AirSim's own clients and not by our adapter."""

import io
import json
from contextlib import contextmanager

import msgpack
import numpy as np
import pytest
from PIL import Image

from epinav.core.airsim_settings import read_settings
from epinav.core.geometry import quaternion_from_rpy, rotation_from_quaternion
from epinav.core.track import Gate, Track
from epinav.sim.airsim.level import Level
from support.airsim import airsim, linked, official, public

CLIENTS = [("airsim", "airsim"), ("cosysairsim", "cosys")]
AHEAD = Track((Gate(np.array([14.0, -5.0, 10.0]), 0.0),))
"""Six metres north of a drone that is 10 m above its spawn point."""
NEVER_SENT = {"getMinRequiredClientVersion", "getMultirotorState"}


@pytest.mark.parametrize("dialect", ["airsim", "cosys"])
def test_our_requests_decode_as_the_official_clients_do(dialect):
    lines = public(f"airsim/client-bytes/wire-{dialect}.jsonl").read_text().splitlines()
    theirs = [msgpack.unpackb(bytes.fromhex(json.loads(line)["hex"]))[2:] for line in lines]
    with airsim(dialect=dialect) as server, linked(server) as link:
        server.level.gates["Gate0"] = AHEAD.gates[0]
        link.take_control()
        # The clients were called with forward-left-up rates of (0.1, 0.2, 0.3), and a north-east-down velocity.
        link.advance(link.rates(np.array([0.1, 0.2, 0.3]), 0.6, 0.05), 0.05)
        link.advance(link.velocity(np.array([1.0, -0.5, 0.25]), -np.pi / 6, 0.1), 0.05)
        del server.methods["simSetKinematics"]
        link.place(link.spawn_m + np.array([1.0, -2.0, 3.0]), quaternion_from_rpy([0, 0, 0]))
        link.capture("0", png=False), link.camera_info("0"), link.snapshot(), Level(link).gates()

        def typed(value):
            if isinstance(value, dict):
                return {name: typed(each) for name, each in value.items()}
            if isinstance(value, list | tuple):
                return list(map(typed, value))
            return type(value), round(value, 9) if isinstance(value, float) else value

        ours = typed(server.requests)
        assert {method for method, arguments in theirs if typed([method, arguments]) not in ours} == NEVER_SENT
        for method, arguments in theirs:  # and the server takes every one of theirs
            assert len(server.methods[method].parameters) == len(arguments)


@contextmanager
def aloft(package, dialect, **options):
    """The official client, with its drone paused 10 m up, facing north."""
    api = official(package)
    with airsim(dialect=dialect, **options) as server:
        client = api.MultirotorClient("127.0.0.1", server.port, 10)
        client.simPause(True)
        client.enableApiControl(True)
        client.armDisarm(True)
        client.simSetVehiclePose(api.Pose(api.Vector3r(0, 0, -10), api.Quaternionr(0, 0, 0, 1)), True)
        yield api, client, server
        client.client.close()


def after(client, seconds):
    client.simContinueForTime(seconds)
    state = client.getMultirotorState().kinematics_estimated
    return state.position.to_numpy_array() - (0, 0, -10), state.orientation


@pytest.mark.parametrize(("package", "dialect"), CLIENTS)
@pytest.mark.parametrize(
    ("rates", "throttle", "moved_ned", "turned_xyz"),
    [
        ((0, 0, 0), 0.9, (0, 0, -1), (0, 0, 0)),  # climbs
        ((0.5, 0, 0), 0.62, (0, 1, 0), (1, 0, 0)),  # rolls right, and slides east
        ((0, 0.5, 0), 0.62, (1, 0, 0), (0, -1, 0)),  # dips its nose, and slides north
        ((0, 0, 0.5), 0.6, (0, 0, 0), (0, 0, -1)),  # turns anticlockwise, seen from above
    ],
)
def test_the_official_clients_rates_move_the_drone_as_documented(
    package, dialect, rates, throttle, moved_ned, turned_xyz
):
    with aloft(package, dialect) as (_, client, _):
        client.moveByAngleRatesThrottleAsync(*rates, throttle, 2)
        moved_m, turn = after(client, 1.0)
    assert np.sign(moved_m * (np.abs(moved_m) > 0.45)).tolist() == list(moved_ned)
    np.testing.assert_allclose([turn.x_val, turn.y_val, turn.z_val], np.sin(0.25) * np.array(turned_xyz), atol=0.02)


@pytest.mark.parametrize(("package", "dialect"), CLIENTS)
def test_the_official_clients_velocities_are_north_east_down_and_its_yaw_is_clockwise_degrees(package, dialect):
    with aloft(package, dialect) as (api, client, _):
        client.moveByVelocityAsync(0, 0, -1, 2, yaw_mode=api.YawMode(True, 45))
        climbed_m, turn = after(client, 2.0)
        client.moveByVelocityBodyFrameAsync(1, 0.5, 0, 3)
        moved_m, _ = after(client, 3.0)
        imu = client.getImuData()
    np.testing.assert_allclose(climbed_m, (0, 0, -1.8), atol=0.2)
    assert 2 * np.degrees(np.arctan2(turn.z_val, turn.w_val)) == pytest.approx(90, abs=3)
    np.testing.assert_allclose((moved_m - climbed_m)[:2], (-1.4, 2.8), atol=0.25)  # forward is east, and right is south
    assert imu.linear_acceleration.z_val == pytest.approx(-9.81, abs=0.3)


@pytest.mark.parametrize(("package", "dialect"), CLIENTS)
def test_the_official_client_sees_a_red_gate_at_its_depth(package, dialect):
    with aloft(package, dialect, track=AHEAD) as (api, client, _):
        requests = [api.ImageRequest("0", 0, False, False), api.ImageRequest("0", 1, True, False)]
        (raw, depth), png = client.simGetImages(requests), client.simGetImage("0", 0)
        (name,) = client.simListSceneObjects("Gate.*")
        gate = client.simGetObjectPose(name)
    pixels = np.frombuffer(raw.image_data_uint8, np.uint8).reshape(144, 256, 3)
    rgb = pixels if dialect == "cosys" else pixels[..., ::-1]
    on_gate = np.abs(np.reshape(depth.image_data_float, (144, 256)) - 5.9) < 0.01
    red, green, blue = np.median(rgb[on_gate], axis=0)
    assert on_gate.sum() > 400 and red > 3 * max(green, blue)
    assert np.array_equal(np.asarray(Image.open(io.BytesIO(png)))[..., :3], rgb)
    assert gate.position.to_numpy_array().tolist() == [14, 5, -10]
    assert abs(gate.orientation.z_val / gate.orientation.w_val + 1) < 1e-6  # its +y points north


def test_a_plain_airsim_script_runs():
    api = official("airsim")
    with airsim(settings='{"ClockSpeed": 20}') as server:
        client = api.MultirotorClient("127.0.0.1", server.port, 30)
        client.confirmConnection()
        client.enableApiControl(True)
        client.armDisarm(True)
        assert client.takeoffAsync().get()
        assert client.moveToPositionAsync(-4, 3, -5, 5).get()
        client.hoverAsync().join()
        assert client.rotateToYawAsync(90).get()
        there = client.getMultirotorState()
        assert client.getGpsData().gnss.geo_point.latitude < client.getHomeGeoPoint().latitude
        assert client.landAsync().get()
        assert (client.getMultirotorState().landed_state, client.simGetCollisionInfo().object_name) == (0, "Ground")
        with pytest.raises(Exception, match="bad cast"):
            client.simPause(1)
        with pytest.raises(Exception, match="Vehicle API for 'nobody' is not available"):
            client.getMultirotorState("nobody")
        client.client.close()
    np.testing.assert_allclose(there.kinematics_estimated.position.to_numpy_array(), (-4, 3, -5), atol=0.3)


def test_real_settings_files_give_their_cameras_and_spawn_points():
    racing, docker, pair = (
        read_settings(public(f"airsim/settings/{name}.json").read_text()) for name in ("adrl", "docker", "two-drones")
    )
    assert (racing[0].name, list(racing[0].cameras)) == ("drone_1", ["fpv_cam", "0"])
    assert (docker[0].cameras["0"].width_px, docker[0].unplaced) == (256, {"0"})
    camera = pair[0].cameras["camera_1"]
    assert (camera.width_px, camera.offset_m, pair[1].spawn_m.tolist()) == (672, (0.5, 0.06, -0.1), [4, 0, 0])


@pytest.mark.parametrize(("package", "dialect"), CLIENTS)
def test_the_sensors_and_images_of_hello_drone(package, dialect):
    with aloft(package, dialect, track=AHEAD) as (api, client, _):
        air, north = client.getBarometerData(), client.getMagnetometerData().magnetic_field_body
        asked = [("0", 3), ("1", 2, True), ("1", 0), ("1", 0, False, False), ("bottom_center", 1, True)]
        shaded, depth, png, raw, below = client.simGetImages([api.ImageRequest(*each) for each in asked])
        client.simSetVehiclePose(api.Pose(api.Vector3r(0, 0, -10), api.Quaternionr(0, 0, 0.5**0.5, 0.5**0.5)), True)
        east = client.getMagnetometerData().magnetic_field_body
    assert (air.altitude, air.pressure, air.qnh) == pytest.approx((132, 99_749, 1013.25), rel=1e-4)
    assert north.x_val > 0 and north.z_val > 0 and east.y_val == pytest.approx(-north.x_val)
    grey = np.asarray(Image.open(io.BytesIO(shaded.image_data_uint8)))[..., 0]
    assert (grey[0, 0], grey.min()) == (255, round(255 * 5.9 / 100))
    assert api.get_pfm_array(depth).shape == Image.open(io.BytesIO(png.image_data_uint8)).size[::-1] == (144, 256)
    assert len(raw.image_data_uint8) == 144 * 256 * 3
    assert api.get_pfm_array(below)[72, 128] == pytest.approx(10.145)


def test_the_stock_cameras_look_their_own_ways_by_name_and_number():
    stock = {
        "front_right": ([0, 0.125, -10], [1, 0, 0]),
        "front_left": ([0, -0.125, -10], [1, 0, 0]),
        "bottom_center": ([0, 0, -10], [0, 0, 1]),
        "back_center": ([0, 0, -10], [-1, 0, 0]),
    }
    with aloft("airsim", "airsim") as (api, client, _):
        for number, (name, expected) in enumerate(stock.items(), 1):
            for image in client.simGetImages([api.ImageRequest(each, 0, False, False) for each in (name, number)]):
                ahead = rotation_from_quaternion(np.roll(image.camera_orientation.to_numpy_array(), 1))[:, 0]
                np.testing.assert_allclose([image.camera_position.to_numpy_array(), ahead], expected, atol=1e-5)
                assert len(set(image.image_data_uint8)) > 10
