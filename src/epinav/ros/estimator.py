"""The estimation node: `python3 -m epinav.ros.estimator --ros-args --params-file FILE`."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import CameraInfo, Image, Imu
from std_msgs.msg import Header

from epinav.core import frames
from epinav.core.geometry import Array
from epinav.core.plan import Plan
from epinav.ros.estimator_relay import EstimatorParameters, EstimatorRelay
from epinav.ros.node import LATCHED, Shell, run

_IMU_DEPTH, _IMAGE_DEPTH = 200, 2
_PATH_STEP_S, _MOST_POSES = 0.05, 1000


class EstimatorNode:
    def __init__(self) -> None:
        self.shell = shell = Shell("epinav_estimator", EstimatorParameters())
        self._relay = relay = EstimatorRelay(shell.settings, shell.node.get_fully_qualified_name(), shell.health)
        self._odometry = shell.node.create_publisher(Odometry, "odometry", 10)
        self._path = shell.node.create_publisher(Path, "path", LATCHED)
        self._shown: Plan | None = None
        shell.listen("imu", [Imu], lambda imu: relay.take_imu(imu, shell.now_s()), _IMU_DEPTH)
        shell.listen("image", [Image], lambda image: relay.take_image(image, shell.now_s()), _IMAGE_DEPTH)
        shell.listen("goal_pose", [PoseStamped], lambda goal: relay.take_goal(goal, shell.now_s()), once=True)
        shell.listen("initialpose", [PoseWithCovarianceStamped], relay.take_initial_pose, once=True)
        if shell.settings.lens == "warp":
            shell.listen("camera_info", [CameraInfo], relay.take_camera_info)
        shell.every(1 / shell.settings.rate_hz, self._update)
        self._update()  # or the first report could come before it, and say ok

    def close(self) -> None:
        self._relay.close()

    def _update(self) -> None:
        if (odometry := self._relay.update(self.shell.now_s())) is not None:
            self._odometry.publish(self._odometry_message(odometry))
        if self._relay.plan is not self._shown:
            self._shown = self._relay.plan
            self._path.publish(self._path_message(self._shown))

    def _odometry_message(self, odometry: frames.Odometry) -> Any:
        message = Odometry(header=self._header(odometry.stamp_s), child_frame_id=self.shell.settings.body_frame)
        message.pose.pose = _pose(odometry.position_m, odometry.quaternion_wxyz)
        linear, angular = message.twist.twist.linear, message.twist.twist.angular
        linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = odometry.twist.tolist()
        message.pose.covariance = odometry.pose_covariance.ravel()
        message.twist.covariance = odometry.twist_covariance.ravel()
        return message

    def _path_message(self, plan: Plan | None) -> Any:
        """Each pose is stamped with when to be there. With no plan, the path is empty."""
        if plan is None or plan.trajectory is None:
            return Path(header=self._header(self.shell.now_s()))
        first_s, last_s = plan.trajectory.stamps_s[[0, -1]]
        stamps_s = np.linspace(first_s, last_s, min(int((last_s - first_s) / _PATH_STEP_S) + 2, _MOST_POSES))
        rows = zip(stamps_s.tolist(), plan.trajectory.sample(stamps_s).states, strict=True)
        poses = [PoseStamped(header=self._header(stamp_s), pose=_pose(row[:3], row[6:])) for stamp_s, row in rows]
        return Path(header=self._header(plan.belief_stamp_s), poses=poses)

    def _header(self, stamp_s: float) -> Any:
        seconds, nanoseconds = divmod(round(1e9 * stamp_s), 10**9)
        return Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=self.shell.settings.world_frame)


def _pose(position_m: Array, quaternion_wxyz: Array) -> Any:
    pose = Pose()
    place, turn = pose.position, pose.orientation
    place.x, place.y, place.z = position_m.tolist()
    turn.w, turn.x, turn.y, turn.z = (quaternion_wxyz / np.linalg.norm(quaternion_wxyz)).tolist()
    return pose


if __name__ == "__main__":
    run(EstimatorNode)
