"""What runs on a robot or inside Isaac: images, odometry, setpoints, MAVLink and publishers."""

import itertools
import pickle
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from benchmarks.performance.case import SEED, Case, address

_IMAGES = {"640 x 480": (640, 480), "2048 x 1536": (2048, 1536)}
_PICTURES = {"200 x 150": (200, 150), "640 x 480": (640, 480)}


def ros_image(size):
    import numpy as np

    width, height = size
    data = np.random.default_rng(SEED).bytes(3 * width * height)
    return SimpleNamespace(encoding="bgr8", width=width, height=height, step=3 * width, is_bigendian=0, data=data)


def frame_of_image(size):
    from epinav.core.camera import Camera
    from epinav.core.ros_image import pixels_from_image
    from epinav.robot.lens import Resampler

    message, resample = ros_image(size), Resampler(*size, None, Camera(), 3)
    return lambda: resample(pixels_from_image(message))


def frame_by_pillow(size):
    import numpy as np
    from PIL import Image

    data = ros_image(size).data
    return lambda: np.asarray(Image.frombytes("RGB", size, data, "raw", "BGR").resize((128, 96), Image.Resampling.BOX))


def write_views(_, folder):
    import numpy as np

    from epinav.core.camera import Camera
    from epinav.formats.track_file import read_track
    from epinav.sim.renderer import Renderer
    from epinav.sim.scenery import random_scenery

    rng, track = np.random.default_rng(SEED), read_track()
    renderer = Renderer(Camera(), track.gates, random_scenery(rng))
    pose = Camera().pose_on(track.start.position_m, track.start.R_world_landmark)
    np.save(folder / "views.npy", [renderer.render(*pose, rng) for _ in range(8)])


def at_rest(samples):
    """The gates, the start, and at 30 Hz a stamp, a view and the IMU samples since the last."""
    import numpy as np

    from epinav.client import Belief
    from epinav.formats.track_file import read_track

    def ticks():
        for number, view in enumerate(itertools.cycle(np.load("views.npy")), 1):
            stamps_s = (number - np.arange(samples)[::-1] / samples) / 30
            yield number / 30, view, [(each, np.array([0, 0, 9.81]), np.zeros(3)) for each in stamps_s.tolist()]

    track = read_track()
    return track.gates, Belief.at_rest(track.start.position_m, track.start.yaw_rad), ticks()


def odometry_by_localiser(samples):
    from epinav.client import Vehicle
    from epinav.robot.health import Health
    from epinav.robot.localiser import Localiser, Picture
    from epinav.robot.services import Remote

    (gates, start, ticks), health = at_rest(samples), Health()
    remote = Remote(address("perception"), address("filter"), timeout_s=5)
    localiser = Localiser(f"robot-{samples}", gates, Vehicle(), remote, health)
    localiser.start_at(start)

    def tick():
        now_s, view, motions = next(ticks)
        for motion in motions:
            localiser.add_motion(*motion)
        localiser.add_picture(Picture(now_s, view))
        return localiser.update(now_s)

    while not tick() or "frames fused" not in health.figures:
        time.sleep(0.01)
    return lambda: tick().position_m


def belief_in_process(samples):
    from epinav.core.sensors import Frame, Motion
    from epinav.filtering.filter import Filter
    from epinav.models.folder import Model
    from epinav.perception.perceiver import Perceiver

    (gates, start, ticks), model = at_rest(samples), Model()
    perceiver, kalman = Perceiver(model), Filter(model, gates, start)

    def tick():
        now_s, view, motions = next(ticks)
        sighting = perceiver.perceive(Frame(now_s, round(30 * now_s), view))
        return kalman.update([Motion(stamp_s, 0, *felt) for stamp_s, *felt in motions], (), [sighting])

    return tick


def write_plan(length_m, folder):
    from epinav.client import PlanRequest
    from epinav.models.folder import Model
    from epinav.planning.planner import Planner

    plan = Planner(Model()).plan(PlanRequest.between((0, 0, 2), (length_m, length_m / 3, 3)))
    (folder / "plan.pickle").write_bytes(pickle.dumps(plan))


def setpoint_of_plan(_):
    from epinav.core.setpoints import setpoint_at

    return partial(setpoint_at, pickle.loads(Path("plan.pickle").read_bytes()), 1.0)


def setpoint_by_scipy(_):
    import numpy as np
    from scipy.interpolate import make_interp_spline
    from scipy.spatial.transform import Rotation

    path = pickle.loads(Path("plan.pickle").read_bytes()).trajectory
    spline = make_interp_spline(path.stamps_s, np.hstack([path.states, path.accelerations_mps2, path.controls]), 1)
    return lambda: ((row := spline(1.0)), Rotation.from_quat(row[6:10], scalar_first=True).as_euler("xyz"))


def autopilot(samples):
    """A connection on loopback, and a function that sends it a tick's IMU samples as PX4 would."""
    import socket

    from pymavlink import mavutil
    from pymavlink.dialects.v20 import common as mavlink

    connection, sender = mavutil.mavlink_connection("udpin:127.0.0.1:0"), socket.socket(type=socket.SOCK_DGRAM)
    sender.connect(connection.port.getsockname())
    link = mavlink.MAVLink(SimpleNamespace(write=sender.send), 1, 1)
    link.heartbeat_send(mavlink.MAV_TYPE_QUADROTOR, mavlink.MAV_AUTOPILOT_PX4, 0, 0, 4)
    sample = link.highres_imu_encode(1, 0, 0, -9.81, *[0] * 10, 63).pack(link)
    return connection, lambda: [sender.send(sample) for _ in range(samples)]


def tick_of_px4(samples):
    import numpy as np

    from epinav.client import Belief
    from epinav.core.frames import Odometry
    from epinav.core.setpoints import Setpoint
    from epinav.robot.px4 import Px4

    (connection, send), belief = autopilot(samples), Belief.at_rest(np.ones(3), 0.5)
    px4, odometry, hover = Px4(connection), Odometry.of(belief, np.zeros(3), 1e-4), Setpoint.hover(belief)
    return lambda: (send(), px4.receive(), px4.send_odometry(odometry), px4.send_setpoint(hover))


def tick_of_pymavlink(samples):
    from pymavlink.dialects.v20 import common as mavlink

    connection, send = autopilot(samples)
    link = mavlink.MAVLink(connection)

    def tick():
        send()
        list(iter(connection.recv_msg, None))
        link.odometry_send(0, 1, 12, 1, 1, -1, [1, 0, 0, 0], *[0] * 6, [0.0] * 21, [0.0] * 21)
        link.set_position_target_local_ned_send(0, 1, 1, 1, 0, *[0.0] * 11)

    return tick


def state_and_picture(size):
    import numpy as np

    from epinav.client import Picture, RobotState

    rng, shape = np.random.default_rng(SEED), size[::-1]
    picture = Picture(0.0, 1, rng.integers(256, size=(*shape, 3), dtype=np.uint8), rng.random(shape, np.float32))
    return RobotState(0.0, np.zeros(3), np.eye(4)[0]), picture


def watched(publisher, source, **options):
    """A reader, once the publisher knows of it."""
    from epinav.client import SourceClient, UnavailableError

    reader = SourceClient(source, address("sim_bridge"), patience_s=0.1, **options)
    while not publisher.wanted:
        with suppress(UnavailableError):
            reader.read()
    return reader


def picture_by_rpc(size):
    from epinav.client import Publisher

    publisher, sent = Publisher(address("sim_bridge"), source=str(size)), state_and_picture(size)
    reader = watched(publisher, str(size))
    return lambda: (publisher.publish(0, *sent), reader.read().picture.colour)


def picture_by_manager(size):
    """Python's own way through a third process."""
    import multiprocessing

    relay, sent = multiprocessing.Manager().Queue(), state_and_picture(size)
    return lambda: (relay.put(sent), relay.get())


def isaac_lab(spacing_m):
    import numpy as np

    from benchmarks.isaac_stand_in import StandIn
    from epinav.core.grid import Extent, Grid

    ground = Grid(Extent((-5.0, -5.0), 0.05, 200, 200), np.zeros((200, 200), np.float32))
    return StandIn(ground, 2, scanner_m=(6.0, 4.0, spacing_m, 1.5), seed=SEED)


def step_of_publisher(spacing_m):
    from epinav.client import IsaacLabPublisher

    publisher = IsaacLabPublisher(isaac_lab(spacing_m).env, address("sim_bridge"), source=str(spacing_m), scan_every=1)
    reader = watched(publisher, str(spacing_m), env=1)
    return lambda: (publisher.step(), reader)


CASES = [
    Case("A ROS image to the model's frame", _IMAGES, frame_of_image, {"Pillow": frame_by_pillow}),
    Case(
        "`Localiser`, a frame to odometry",
        {"With 7 IMU samples": 7, "With 70": 70},
        odometry_by_localiser,
        {"in process": belief_in_process},
        inputs=write_views,
        needs=["perception", "filter"],
    ),
    Case(
        "`setpoint_at`",
        {"A plan of 10 m": 10, "A plan of 100 m": 100},
        setpoint_of_plan,
        {"SciPy": setpoint_by_scipy},
        inputs=write_plan,
    ),
    Case(
        "`Px4`, a tick in and out",
        {"4 IMU samples": 4, "40 IMU samples": 40},
        tick_of_px4,
        {"pymavlink, converting nothing": tick_of_pymavlink},
    ),
    Case(
        "`Publish` and `Watch` RPCs, colour and depth",
        _PICTURES,
        picture_by_rpc,
        {"a `multiprocessing.Manager` queue": picture_by_manager},
        needs=["sim_bridge"],
    ),
    Case(
        "`IsaacLabPublisher.step`, with a scan",
        {"1,014 rays": 0.16, "9,801 rays": 0.05},
        step_of_publisher,
        needs=["sim_bridge"],
    ),
]
