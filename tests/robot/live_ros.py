"""Each node as a process, against rclpy publishers and subscribers. test_live_ros.py runs these.

Time is simulated and comes from /clock, so a slow machine makes nothing stale.
"""

import re
import shlex
import socket
from contextlib import ExitStack, closing
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.ros_peer import AS_NAV2, Peer, cells_of, grid_map, header, node_process
from epinav.core.camera import Camera
from epinav.core.grid import Extent, Grid
from epinav.core.scenario import Scenario
from epinav.core.vehicle import Command
from epinav.formats.track_file import BUNDLED_TRACK, read_track
from epinav.sim.simulator import Simulator
from support.programs import ROOT
from support.servers import serving
from support.terrain import centre_of, level

# isort: split
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, TwistStamped, Vector3
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, Imu

EXAMPLES, EPOCH_S = ROOT / "examples/ros", 1.8e9


class Robot(Peer):
    def __init__(self):
        super().__init__()
        self.now_s, self._publishers = EPOCH_S, {}
        self._reports = self.listen(DiagnosticArray, "/diagnostics")

    def publish(self, topic, message, qos=10):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
            self.until(self._publishers[topic].get_subscription_count)
        self._publishers[topic].publish(message)

    def set_clock(self, now_s=None):
        self.now_s = now_s or self.now_s
        self.publish("/clock", Clock(clock=header("", self.now_s).stamp))

    def wait_for_clock(self, now_s):
        stamp = header("", now_s).stamp
        self.until(
            lambda: self._reports and self._reports[-1].header.stamp == stamp, each=lambda: self.set_clock(now_s)
        )

    def told(self, text, each=bool):
        """The level of the next diagnostic that has this text."""
        self._reports.clear()
        said = self.until(lambda: [s for r in self._reports for s in r.status if text in str(s)], each=each)
        return said[0].level


@pytest.fixture
def robot():
    assert [name for _, name in socket.if_nameindex() if not re.match("tunl|sit|ip6?_?|gre|erspan", name)] == ["lo"]
    with closing(Robot()) as robot:
        yield robot


def as_launched(**arguments):
    """The node's command line in the launch file."""
    launch = ElementTree.parse(EXAMPLES / "legged.launch.xml")
    values = {arg.get("name"): arg.get("default") for arg in launch.iter("arg")} | arguments
    command = re.sub(r"\$\(var (\w+)\)", lambda name: values[name[1]], launch.find("executable").get("cmd"))
    return shlex.split(command.replace("$(dirname)", str(EXAMPLES)))[1:]


def window_with_marker(column, row):
    """A post at x = 2.1 and y = -0.9, and a hole a metre north of it."""
    heights_m = np.zeros((200, 200), np.float32)
    heights_m[80 - row : 84 - row, 140 - column : 144 - column] = 0.5
    heights_m[98 - row : 106 - row, 138 - column : 146 - column] = np.nan
    return Grid(Extent((0.05 * column - 5, 0.05 * row - 5), 0.05, 200, 200), heights_m)


def test_the_costmap_node(robot):
    costs, speeds = (robot.listen(OccupancyGrid, topic, AS_NAV2) for topic in ("terrain_costs", "terrain_speeds"))

    def send(elevation=None, frame="odom"):
        robot.publish("/mapper/map", grid_map(elevation or level(), robot.now_s, frame))

    def is_unknown():
        return set(costs[-1].data) == {-1} and set(speeds[-1].data) == {1}

    def recover():
        robot.until(lambda: 0 in costs[-1].data and 100 in speeds[-1].data, each=send)

    with ExitStack() as service:
        server = service.enter_context(serving("costmap"))
        command = as_launched(elevation_map="/mapper/map", use_sim_time="true")
        with node_process(*command, "-p", f"address:={server.address}", "-p", "timeout_s:=3") as process:
            robot.wait_for_clock(EPOCH_S)
            robot.until(lambda: costs and speeds and is_unknown())
            for step, (column, row) in enumerate([(0, 0), (7, -3), (31, 22), (-40, 55)], 1):
                robot.set_clock(EPOCH_S + step / 8)  # the unknown costs above are stamped EPOCH_S
                elevation, wanted = window_with_marker(column, row), header("odom", robot.now_s)
                robot.until(lambda w=wanted: costs and costs[-1].header == w, each=lambda e=elevation: send(e))
                grid = cells_of(costs[-1])
                assert centre_of(grid.extent, grid.values == 100) == pytest.approx([2.1, -0.9], abs=1e-4)
                assert centre_of(grid.extent, grid.values == -1) == pytest.approx([2.1, 0.1], abs=1e-4)

            faster = TwistStamped()
            faster.twist.linear.x = 0.8
            robot.told("(0.8, 0.0, 0.0)", lambda: (robot.publish("/cmd_vel", faster, qos_profile_sensor_data), send()))

            assert robot.told("its frame is 'base_link'", lambda: send(frame="base_link")) == b"\x02"
            robot.until(is_unknown)
            for now_s, cause in [(EPOCH_S + 3, "no usable elevation map"), (EPOCH_S - 60, "jumped back")]:
                recover()
                robot.set_clock(now_s)
                robot.told(cause, robot.set_clock)
                robot.until(is_unknown)
            recover()
            service.close()
            robot.told("cannot be reached", send)
            robot.until(is_unknown)
            service.enter_context(serving("costmap", port=server.port))
            recover()
            process.terminate()
            robot.until(is_unknown)
            assert process.wait() == 0


class Drone:
    """It drifts and turns before the first gate. Its camera is wider than the model's, and its IMU is upside down."""

    def __init__(self, robot):
        self.robot, self.camera = robot, Camera(320, 240, np.radians(100))
        self.world = Simulator(Scenario(read_track(), seed=1, camera=self.camera, gps=False))
        self.odometry = robot.listen(Odometry, "odometry")

    def send_imu(self, stamp_s, force=(0.0, 0.0, 9.81), rate=(0.0, 0.0, 0.0), frame="imu"):
        force, rate = (Vector3(x=x, y=-y, z=-z) for x, y, z in (force, rate))
        message = Imu(header=header(frame, stamp_s), linear_acceleration=force, angular_velocity=rate)
        self.robot.publish("imu", message, 100)

    def send_image(self, stamp_s, pixels, frame="camera", encoding="bgr8"):
        size, focal_px = {"header": header(frame, stamp_s), "width": 320, "height": 240}, self.camera.focal_px
        matrix = [focal_px, 0.0, 159.5, 0.0, focal_px, 119.5, 0.0, 0.0, 1.0]
        self.robot.publish("camera_info", CameraInfo(k=matrix, **size), qos_profile_sensor_data)
        self.robot.publish("image", Image(encoding=encoding, step=960, data=pixels[..., ::-1].tobytes(), **size))

    def rest(self):
        self.robot.set_clock(self.robot.now_s + 0.001)
        self.send_imu(self.robot.now_s)

    def fly(self, ticks):
        epoch_s = self.robot.now_s - self.world.truth().stamp_s
        for _ in range(ticks):
            readings = self.world.step(Command(9.81, np.array([0.03, 0.05, 0.2])))
            self.robot.set_clock(epoch_s + readings.stamp_s)
            for motion in readings.motions:
                felt = motion.specific_force_mps2.tolist(), motion.body_rate_radps.tolist()
                self.send_imu(epoch_s + motion.stamp_s, *felt)
            for frame in readings.frames:
                self.send_image(epoch_s + frame.stamp_s, frame.pixels)
            self.robot.until(lambda: abs(seconds(self.odometry[-1]) - self.robot.now_s) < 1e-3)


def seconds(message):
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def test_the_estimation_node(robot, flight_services):
    drone, paths, start = Drone(robot), robot.listen(Path, "path", AS_NAV2), read_track().start
    with ExitStack() as stack:
        kalman = stack.enter_context(serving("filter"))
        given = {f"services.{name}": getattr(flight_services, name) for name in ("perception", "planner", "timeout_s")}
        given |= {"services.filter": kalman.address, "track": BUNDLED_TRACK, "use_sim_time": True, "imu_frame": "imu"}
        given |= {"start": [*(start.position_m + 0.08).tolist(), start.yaw_rad], "imu_rpy_rad": [np.pi, 0.0, 0.0]}
        given |= {"keep_out_m": [-4, 6, 0, -2, 8, 5], "most_sd_m": 5}  # so that odometry flows before any frame
        options = [word for name, value in given.items() for word in ("-p", f"{name}:={value}")]
        settings = "--params-file", EXAMPLES / "drone.yaml"
        stack.enter_context(node_process("-m", "epinav.ros.estimator", "--ros-args", *settings, *options))
        robot.wait_for_clock(EPOCH_S)
        blank = np.zeros((240, 320, 3), np.uint8)
        robot.told("image: its frame is 'lidar'", lambda: drone.send_image(EPOCH_S, blank, frame="lidar"))
        robot.told("'32FC1' are not supported", lambda: drone.send_image(EPOCH_S, blank, encoding="32FC1"))
        assert (
            robot.told("imu: its frame is 'base_link'", lambda: drone.send_imu(EPOCH_S, frame="base_link")) == b"\x02"
        )
        assert not drone.odometry

        robot.until(lambda: drone.odometry, each=drone.rest)
        drone.fly(75)
        odometry, truth = drone.odometry[-1], drone.world.truth().state
        pose, attitude = odometry.pose.pose, Rotation.from_quat(np.roll(truth[6:], -1))
        turn = Rotation.from_quat([*xyz(pose.orientation), pose.orientation.w]) * attitude.inv()
        for errors, covariance in [
            ([*(xyz(pose.position) - truth[:3]), *turn.as_rotvec()], odometry.pose.covariance),
            (xyz(odometry.twist.twist.linear) - attitude.inv().apply(truth[3:6]), odometry.twist.covariance),
        ]:
            sds = np.sqrt(covariance[::7][: len(errors)])
            assert (np.abs(errors) < 4 * sds).all() and sds.max() < 0.25, (errors, sds)
        assert (odometry.header.frame_id, odometry.child_frame_id) == ("map", "base_link")
        robot.told("frames fused")

        goal = PoseStamped(header=header("odom", robot.now_s))
        goal.pose.position.x, goal.pose.position.y = -3.0, 1.0
        robot.publish("goal_pose", goal)
        robot.told("goal_pose: its frame is 'odom'")
        goal.header.frame_id = "map"
        robot.publish("goal_pose", goal)
        poses = robot.until(lambda: paths)[0].poses
        assert xyz(poses[0].pose.position) == pytest.approx(xyz(pose.position), abs=0.6)
        assert xyz(poses[-1].pose.position) == pytest.approx([-3, 1, pose.position.z], abs=0.05)
        assert robot.now_s < seconds(poses[0]) < seconds(poses[-1]) < robot.now_s + 15

        goal.pose.position.y = 7.0
        robot.publish("goal_pose", goal)
        robot.told("keep_out[0]")
        assert not robot.until(lambda: paths[1:])[0].poses, "a goal in the box voids the last path"

        robot.wait_for_clock(EPOCH_S - 60)
        drone.odometry.clear()
        robot.told("the clock jumped back by 61", drone.rest)
        assert not drone.odometry
        here = PoseWithCovarianceStamped(header=header("map", robot.now_s))
        here.pose.pose.position.x = 30.0
        robot.publish("initialpose", here)
        assert robot.until(lambda: drone.odometry, each=drone.rest)[0].pose.pose.position.x == pytest.approx(30)

        kalman._grpc.stop(0).wait()
        robot.told("filter at", drone.rest)
        drone.odometry.clear()
        robot.told("cannot be reached", drone.rest)
        assert not drone.odometry


def test_a_bad_parameter_ends_a_node_with_one_line(capfd):
    with node_process("-m", "epinav.ros.estimator", "--ros-args", "-p", "keepout_m:=[0,0,0,1,1,1]") as process:
        assert process.wait(60) == 2
    assert capfd.readouterr().err == "there is no parameter keepout_m; did you mean keep_out_m?\n"
