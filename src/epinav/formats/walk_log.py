"""A walk as ROS 2 messages in MCAP."""

import math
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from epinav.core.geometry import Array
from epinav.core.grid import Grid
from epinav.core.walk import WalkTruth
from epinav.formats import grid_map
from epinav.formats.ros_log import RosLog

_PATH_STRIDE = 7


class WalkLog(RosLog):
    def __init__(self, file: BinaryIO, metadata: Mapping[str, str]) -> None:
        super().__init__(file, metadata, grid_map.types())

    def maps(self, elevation: Grid, occupancy: Array, stamp_s: float = 0.0) -> None:
        self._write("/elevation", "GridMap", stamp_s, "map", *grid_map.grid_map_fields(elevation, self._types))
        extent, loaded = elevation.extent, self._types["Time"](0, 0)
        corner = self._level_pose(np.array([*extent.origin_m, 0.0]))
        info = self._types["MapMetaData"](loaded, extent.resolution_m, extent.columns, extent.rows, corner)
        self._write("/costmap", "OccupancyGrid", stamp_s, "map", info, occupancy.ravel())

    def tick(self, truth: WalkTruth, pose: Array, command: Array, planned_poses: Array) -> None:
        stamp_s, types = truth.stamp_s, self._types
        self._write("/truth", "PoseStamped", stamp_s, "map", self._level_pose(truth.pose, truth.height_m))
        self._write("/pose", "PoseStamped", stamp_s, "map", self._level_pose(pose))
        twist = types["Twist"](self._vector(command * [1, 1, 0]), self._vector(command * [0, 0, 1]))
        self._write("/cmd_vel", "TwistStamped", stamp_s, "body", twist)
        path = [
            types["PoseStamped"](self._header(stamp_s, "map"), self._level_pose(p))
            for p in planned_poses[::_PATH_STRIDE]
        ]
        self._write("/plan", "Path", stamp_s, "map", path)
        for stride in truth.strides:
            feet = [types["Pose"](types["Point"](*foot), self._no_attitude) for foot in stride.footholds_m.tolist()]
            self._write("/footholds", "PoseArray", stamp_s, "map", feet)

    def _level_pose(self, pose: Array, height_m: float = 0.0) -> Any:
        x_m, y_m, yaw_rad = pose.tolist()
        return self._pose(
            np.array([x_m, y_m, height_m]), np.array([math.cos(yaw_rad / 2), 0, 0, math.sin(yaw_rad / 2)])
        )
