"""What the costmap node decides. It reads messages by their fields, and needs no rclpy."""

from __future__ import annotations

import dataclasses
import math
import time
from dataclasses import dataclass
from typing import Any

from epinav.client.costmap import CostmapClient
from epinav.core.checks import require_positive
from epinav.core.errors import EpinavError, InputError
from epinav.core.grid import Extent
from epinav.core.grid_map import read_grid_map
from epinav.core.legged import CostSettings, LeggedRobot
from epinav.core.occupancy import Occupancy
from epinav.core.ros_message import stamp_of
from epinav.robot.health import Health
from epinav.ros.headers import require_frame, require_recent

_COMMAND_STEPS = (0.1, 0.1, 0.2)
"""Commands are rounded to these, since the service can reuse work only under the same command."""
_STANDING_MPS = 0.15
_EVERYWHERE = Extent((-1e7, -1e7), 1e7, 2, 2)
"""Nav2 keeps its last speed limit while the robot is off the mask, and a new node does not know where that is."""


@dataclass(frozen=True)
class CostmapParameters:
    """docs/ros-legged.md explains each."""

    address: str = ""
    credentials: str = ""
    layer: str = "elevation"
    map_frames: tuple[str, ...] = ("odom", "map", "world")
    stale_s: float = 1.0
    timeout_s: float = 0.5
    usual_velocity: tuple[float, ...] = (0.5, 0.0, 0.0)
    cost: str = "epistemic"
    weight: float = 1.0
    every_cell: bool = False
    robot: LeggedRobot = LeggedRobot()  # noqa: RUF009 (it is frozen)


@dataclass(frozen=True, eq=False)
class Costs:
    """To be published. `stamp` is that of the GridMap, or None where the costs are unknown as of now."""

    frame: str
    stamp: Any | None
    occupancy: Occupancy


class CostmapRelay:
    """Whatever stops it from vouching for the last costs replaces them with unknown ones."""

    def __init__(self, parameters: CostmapParameters, health: Health) -> None:
        require_positive("stale_s", parameters.stale_s)
        require_positive("timeout_s", parameters.timeout_s)
        self._parameters, self._health = parameters, health
        usual: Any = parameters.usual_velocity
        self._usual = CostSettings((usual,), parameters.cost, parameters.weight, parameters.robot)
        self._client = CostmapClient(parameters.address, parameters.credentials or None, parameters.timeout_s)
        self._commanded, self._command_s, self._map_s = self._usual, -math.inf, -math.inf
        # Nav2 may still hold the costs of a node that was killed, so there is something to withdraw from the start.
        self._live: Costs | None = Costs(parameters.map_frames[0], None, Occupancy.unknown(_EVERYWHERE))
        health.note("costs", "none yet")

    def take_command(self, twist: Any, now_s: float) -> None:
        """A robot that stands, or turns on the spot, is about to walk, so it gets the usual velocity's costs."""
        command = twist.linear.x, twist.linear.y, twist.angular.z
        dataclasses.replace(self._usual, commands=(command,))  # refuses what is no velocity
        if math.hypot(*command[:2]) < _STANDING_MPS:
            self._commanded = self._usual
        else:
            steps = zip(command, self._commanded.commands[0], _COMMAND_STEPS, strict=True)
            rounded: Any = tuple(_rounded(*each) for each in steps)
            self._commanded = dataclasses.replace(self._usual, commands=(rounded,))
        self._command_s = now_s

    def take_map(self, message: Any, now_s: float) -> Costs | None:
        header, parameters = message.header, self._parameters
        try:
            require_frame(header, parameters.map_frames, "map_frames")
            elevation = read_grid_map(message, parameters.layer, "the parameter layer")
            self._require_in_order(header, now_s)
        except InputError as error:
            self._health.note("elevation_map", error)
            return self.withdraw()
        settings = self._commanded if abs(now_s - self._command_s) <= parameters.stale_s else self._usual
        started_s = time.perf_counter()
        try:
            occupancy = self._client.occupancy(elevation, settings, parameters.every_cell)
        except EpinavError as error:
            self._health.note("service", error)
            return self._unknown(header.frame_id, elevation.extent)
        self._health.figures.update(
            velocity=settings.commands[0], call_ms=round(1e3 * (time.perf_counter() - started_s))
        )
        self._health.clear("costs")
        self._live = Costs(header.frame_id, header.stamp, occupancy)
        return self._live

    def check(self, now_s: float) -> Costs | None:
        """Call it several times in `stale_s`."""
        if now_s - self._map_s > self._parameters.stale_s:
            self._health.note("stale", f"no usable elevation map in the last {self._parameters.stale_s:g} s")
        elif self._map_s - now_s > self._parameters.stale_s:
            self._health.note("clock", f"it jumped back by {self._map_s - now_s:.3g} s")
        else:
            return None
        return self.withdraw()

    def withdraw(self) -> Costs | None:
        """Unknown costs in place of the last, unless those were unknown already."""
        return self._live and self._unknown(self._live.frame, self._live.occupancy.extent)

    def close(self) -> None:
        self._client.close()

    def _unknown(self, frame: str, extent: Extent) -> Costs:
        self._live = None
        return Costs(frame, None, Occupancy.unknown(extent))

    def _require_in_order(self, header: Any, now_s: float) -> None:
        require_recent(header, now_s, self._parameters.stale_s)
        last_s, self._map_s = self._map_s, stamp_of(header)
        if self._map_s < last_s:
            raise InputError(f"its clock jumped back by {last_s - self._map_s:.3g} s")


def _rounded(value: float, last: float, step: float) -> float:
    """The last value stands until the new one is most of a step away, so that jitter changes nothing."""
    return last if abs(value - last) < 0.75 * step else round(step * round(value / step), 6)
