"""The rest of a robot, as a live ROS 2 node. Import it only under scripts/with-ros."""

import array
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from epinav.core.grid import Extent, Grid

ROS, SOURCE = Path(os.environ["EPINAV_ROS"]), Path(__file__).parents[1] / "src"
sys.path += map(str, ROS.glob("lib/python*/site-packages"))

import rclpy  # noqa: E402
from geometry_msgs.msg import Pose  # noqa: E402
from grid_map_msgs.msg import GridMap, GridMapInfo  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.qos import DurabilityPolicy, QoSProfile  # noqa: E402
from rclpy.time import Time  # noqa: E402
from std_msgs.msg import Float32MultiArray, Header, MultiArrayDimension, MultiArrayLayout  # noqa: E402

AS_NAV2 = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""How Nav2's static layer and speed filter subscribe: reliable, and to the last message too."""


class Peer:
    """`heard` has every message, by topic."""

    def __init__(self) -> None:
        if not rclpy.ok():
            rclpy.init()
        self.node, self._executor, self.heard = rclpy.create_node("peer"), SingleThreadedExecutor(), defaultdict(list)
        self._executor.add_node(self.node)

    def listen(self, kind: Any, topic: str, qos: Any = 10) -> list[Any]:
        self.node.create_subscription(kind, topic, self.heard[topic].append, qos)
        return self.heard[topic]

    def until(self, condition: Callable[[], Any], timeout_s: float = 30.0, each: Callable[[], Any] = bool) -> Any:
        """The first true value. `each` is called ten times a second meanwhile."""
        deadline_s, due_s = time.monotonic() + timeout_s, 0.0
        while not (value := condition()):
            if time.monotonic() > deadline_s:
                raise TimeoutError(f"the last diagnostics: {self.heard['/diagnostics'][-1:]}")
            if time.monotonic() > due_s:
                due_s = time.monotonic() + 0.1
                each()
            self._executor.spin_once(0.05)
        return value

    def close(self) -> None:
        self.node.destroy_node()


@contextmanager
def node_process(*arguments: object) -> Iterator[subprocess.Popen]:
    """In ROS's own Python, which has none of the full package's libraries."""
    command = [str(argument) for argument in (ROS / "bin/python", *arguments)]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(SOURCE)}) as process:
        try:
            yield process
        finally:
            process.terminate()


def header(frame: str, stamp_s: float) -> Header:
    return Header(frame_id=frame, stamp=Time(nanoseconds=round(1e9 * stamp_s)).to_msg())


def grid_map(elevation: Grid, stamp_s: float, frame: str = "odom") -> GridMap:
    """As a mapper leaves it after moving: a ring buffer in which ground keeps its place."""
    extent, (x0, x1, y0, y1) = elevation.extent, elevation.extent.bounds_m
    outer, inner = round(-x1 / extent.resolution_m) % extent.columns, round(-y1 / extent.resolution_m) % extent.rows
    cells = np.roll(elevation.values[::-1, ::-1], (inner, outer), (0, 1)).astype(np.float32)
    sizes = ("column_index", extent.rows, cells.size), ("row_index", extent.columns, extent.columns)
    layout = MultiArrayLayout(dim=[MultiArrayDimension(label=a, size=b, stride=c) for a, b, c in sizes])
    info = GridMapInfo(resolution=extent.resolution_m, length_x=x1 - x0, length_y=y1 - y0, pose=Pose())
    info.pose.position.x, info.pose.position.y = (x0 + x1) / 2, (y0 + y1) / 2
    data = [Float32MultiArray(layout=layout, data=array.array("f", cells.tobytes()))]
    starts = {"outer_start_index": outer, "inner_start_index": inner}
    return GridMap(header=header(frame, stamp_s), info=info, layers=["elevation"], data=data, **starts)


def cells_of(message: Any) -> Grid:
    """Of an OccupancyGrid."""
    info, corner = message.info, message.info.origin.position
    extent = Extent((corner.x, corner.y), info.resolution, info.height, info.width)
    return Grid(extent, np.array(message.data).reshape(info.height, info.width))
