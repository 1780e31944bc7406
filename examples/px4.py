"""Fly a track on PX4: our belief goes to it as odometry, and our plans as offboard setpoints.

It reads raw RGB frames on standard input. It sets off once the pilot has taken off and chosen Offboard.
Never start it in flight: it takes the drone to be at rest at --start.
docs/ros-drone.md has the PX4 parameters. This has never run against a real PX4.
"""

import argparse
import dataclasses
import queue
import socket
import sys
import threading
import time
from functools import partial

import numpy as np
from pymavlink import mavutil

from epinav.client import EpinavError, PlannerClient, PlanRequest, Vehicle
from epinav.core.frames import rpy_of
from epinav.core.geometry import quaternion_from_rpy, wrap_angle
from epinav.core.setpoints import Setpoint
from epinav.formats.track_file import read_track
from epinav.robot.air import AirPush
from epinav.robot.guide import Course, Guide
from epinav.robot.health import Health
from epinav.robot.lens import Lens
from epinav.robot.localiser import SILENT_S, Localiser, Picture, start_belief
from epinav.robot.px4 import Px4
from epinav.robot.services import Remote

TICK_S = 0.02
APART_M, APART_RAD, OFF_PLAN_M = 0.75, 0.3, 2.0
REMEDY = "land by hand, put the drone at --start, and run this again"
VEHICLE = Vehicle(max_speed_mps=3.0, max_tilt_rad=0.35, max_body_rate_radps=(1.0, 1.0, 1.0))
"""Gentler than in a race, since PX4's position controller lags behind a plan."""


class Companion:
    """The drone must rest at `start` until odometry flows."""

    def __init__(self, px4, gates, start, remote, laps=1, vehicle=VEHICLE):
        vehicle.check()
        self.px4, self.air, self.health = px4, AirPush(), Health()
        self.planner = PlannerClient(remote.planner, remote.credentials or None)
        request = partial(PlanRequest, landmarks=gates, frames=gates, floor_m=0.0, vehicle=vehicle)
        self.guide = Guide(self.planner, request, self.health)
        self.course = Course(gates * laps, self.guide, start)
        self.localiser = Localiser(socket.gethostname()[:64], gates, vehicle, remote, self.health, remedy=REMEDY)
        self.localiser.start_at(start_belief(start.position_m, quaternion_from_rpy([0, 0, start.yaw_rad])))
        self.has_hover = False

    def tick(self, frames):
        """`frames` are pictures that are stamped on this computer's clock."""
        self.estimate(frames)
        if (here := self.px4.pose()) is not None:
            self.px4.send_setpoint(self.setpoint(here, self.px4.now_s()))
        else:  # with no setpoints, PX4 takes its own failsafe action
            self.health.note("px4", "it reports no local position")
            self.has_hover = False

    def estimate(self, frames):
        px4, localiser, samples = self.px4, self.localiser, self.px4.receive()
        for sample in samples:
            localiser.add_motion(*sample)
        for picture in frames:
            localiser.add_picture(dataclasses.replace(picture, stamp_s=px4.stamp_of(picture.stamp_s)))
        if (odometry := localiser.update(px4.now_s())) is not None:
            px4.send_odometry(odometry, localiser.resets)
            if samples:
                self.air.feel(localiser.belief, np.mean([force for _, force, _ in samples], axis=0))

    def setpoint(self, here, now_s):
        course = self.course
        if not (self.px4.is_offboard and self.has_hover):
            course.hold(here)
            self.has_hover = True
        elif doubt := self.doubt(here, now_s):
            self.health.note("holding", doubt)
            if not course.is_holding:
                course.hold(here)
        else:
            course.update(self.localiser.belief, now_s)
            planned = course.follower.setpoint(now_s)
            return dataclasses.replace(
                planned, acceleration_mps2=planned.acceleration_mps2 - self.air.acceleration_mps2
            )
        return course.follower.setpoint(now_s)

    def doubt(self, here, now_s):
        """Why the plan should not be flown. Setpoints are in PX4's frame, so they are right only if that is ours."""
        belief = self.localiser.belief
        if belief is None or now_s - belief.stamp_s > SILENT_S:
            return "there is no estimate"
        turn_rad = wrap_angle(here.yaw_rad - rpy_of(belief.quaternion_wxyz)[2])
        if np.linalg.norm(here.position_m - belief.position_m) > APART_M or abs(turn_rad) > APART_RAD:
            return "PX4's estimate is not ours; check EKF2_EV_CTRL"
        off_m = np.linalg.norm(here.position_m - self.course.follower.setpoint(now_s).position_m)
        return "too far from the plan" if off_m > OFF_PLAN_M and not self.course.is_holding else ""

    def close(self):
        self.localiser.close()
        self.planner.close()


def read_frames(lens, latency_s, frames):
    shape = lens.height_px, lens.width_px, 3
    with open(sys.stdin.fileno(), "rb", closefd=False) as pipe:
        while len(data := pipe.read(np.prod(shape))) == np.prod(shape):
            frames.put(Picture(time.monotonic() - latency_s, np.frombuffer(data, np.uint8).reshape(shape), lens))


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("track", help="a CSV file of gates; x is east, y north and z up")
    parser.add_argument("--start", nargs=4, type=float, required=True, metavar=("X", "Y", "Z", "YAW"))
    parser.add_argument("--size", nargs=2, type=int, required=True, metavar=("WIDTH", "HEIGHT"), help="of a frame")
    parser.add_argument("--fov", type=float, required=True, metavar="DEG", help="across a frame, with no distortion")
    parser.add_argument("--latency", type=float, default=0.05, metavar="S", help="from exposure to standard input")
    parser.add_argument("--link", default="udpin:127.0.0.1:14540", help="as pymavlink takes it: /dev/ttyS1,921600")
    parser.add_argument("--laps", type=int, default=1)
    parser.add_argument("--speed", type=float, default=VEHICLE.max_speed_mps, metavar="M/S")
    for service in ("perception", "filter", "planner"):
        parser.add_argument(f"--{service}", default="", metavar="HOST:PORT")
    parser.add_argument("--credentials", default="", metavar="DIR")
    options = parser.parse_args()
    if min(*options.size, options.laps) < 1 or not 0 < options.fov < 180 or not 0 <= options.latency < SILENT_S:
        parser.error(f"--size and --laps must be positive, --fov under 180, and --latency under {SILENT_S}")
    return options


def main():
    options, frames = parse_options(), queue.SimpleQueue()
    gates, start = read_track(options.track).gates, Setpoint(np.array(options.start[:3]), options.start[3])
    remote = Remote(options.perception, options.filter, options.planner, options.credentials)
    vehicle = dataclasses.replace(VEHICLE, max_speed_mps=options.speed)
    companion = Companion(Px4(mavutil.mavlink_connection(options.link)), gates, start, remote, options.laps, vehicle)
    lens = Lens.pinhole(*options.size, np.radians(options.fov))
    threading.Thread(target=read_frames, args=(lens, options.latency, frames), daemon=True).start()
    try:
        while True:
            companion.tick([frames.get() for _ in range(frames.qsize())])
            for trouble in companion.health.news():
                print(trouble.text, file=sys.stderr)
            time.sleep(TICK_S - time.monotonic() % TICK_S)
    except KeyboardInterrupt:
        print(f"{sum(companion.course.progress.passed)} of {len(gates) * options.laps} gates")
    finally:
        companion.close()


if __name__ == "__main__":
    try:
        main()
    except (EpinavError, OSError, ValueError) as error:  # pymavlink raises the last two for a bad --link
        print(error, file=sys.stderr)
        sys.exit(2)
