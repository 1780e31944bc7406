"""The costmap node: `python3 -m epinav.ros.costmap --ros-args -r elevation_map:=TOPIC`."""

import array
import contextlib
import math
import time
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from grid_map_msgs.msg import GridMap
from nav_msgs.msg import OccupancyGrid
from rclpy.duration import Duration

from epinav.core.geometry import Array
from epinav.ros.costmap_relay import CostmapParameters, CostmapRelay, Costs
from epinav.ros.node import LATCHED, Shell, run

_CHECK_S = 0.05
_MASK_S = 0.5
"""Nav2's speed filter logs a warning for every mask."""


class CostmapNode:
    def __init__(self) -> None:
        self.shell = shell = Shell("epinav_costmap", CostmapParameters())
        self._relay, self._mask_due_s = CostmapRelay(shell.settings, shell.health), -math.inf
        self._costs, self._speeds = (
            shell.node.create_publisher(OccupancyGrid, topic, LATCHED) for topic in ("terrain_costs", "terrain_speeds")
        )
        shell.listen("elevation_map", [GridMap], lambda grid: self._publish(self._relay.take_map(grid, shell.now_s())))
        shell.listen("cmd_vel", [Twist, TwistStamped], self._take_command)
        shell.every(_CHECK_S, lambda: self._publish(self._relay.check(shell.now_s())))

    def close(self) -> None:
        """Nav2 would keep the last costs for ever."""
        self._publish(self._relay.withdraw())
        for publisher in (self._costs, self._speeds):
            with contextlib.suppress(RuntimeError):  # not every middleware can wait
                publisher.wait_for_all_acked(Duration(seconds=0.5))
        self._relay.close()

    def _take_command(self, message: Any) -> None:
        self._relay.take_command(getattr(message, "twist", message), self.shell.now_s())

    def _publish(self, costs: Costs | None) -> None:
        if costs is None:
            return
        self._costs.publish(self._message(costs, costs.occupancy.values))
        if costs.stamp is None or time.monotonic() >= self._mask_due_s:
            self._speeds.publish(self._message(costs, costs.occupancy.speed_percent))
            self._mask_due_s = -math.inf if costs.stamp is None else time.monotonic() + _MASK_S

    def _message(self, costs: Costs, values: Array) -> Any:
        message, extent = OccupancyGrid(data=array.array("b", values.tobytes())), costs.occupancy.extent
        header, info = message.header, message.info
        header.frame_id = costs.frame
        header.stamp = info.map_load_time = costs.stamp or self.shell.node.get_clock().now().to_msg()
        info.resolution, info.width, info.height = extent.resolution_m, extent.columns, extent.rows
        info.origin.position.x, info.origin.position.y = extent.origin_m
        return message


if __name__ == "__main__":
    run(CostmapNode)
