"""The client of the sim bridge's quadruped."""

from pathlib import Path

from epinav.client.bridge_stream import BridgeStream
from epinav.core.geometry import Array
from epinav.core.walk import WalkScenario, WalkTruth
from epinav.rpc import legged
from epinav.rpc.grids import read_elevation
from epinav.v1.sim_bridge_pb2 import WalkRequest


class QuadrupedClient(BridgeStream):
    """One simulated Go1, with the same methods as a local one.

    Attributes:
        elevation: The ground, as surveyed.
    """

    def __init__(
        self,
        scenario: WalkScenario,
        address: str | None = None,
        credentials: str | Path | None = None,
        timeout_s: float = 5.0,
    ) -> None:
        opening = WalkRequest(scenario=legged.write_scenario(scenario))
        super().__init__("Walk", WalkRequest, address, credentials, timeout_s)
        self.elevation = read_elevation(self._exchange(opening).elevation)

    def place(self, start: Array) -> Array:
        """Stand the robot at x, y and yaw. Returns the pose that its odometry reports."""
        return self._sense(WalkRequest(start=legged.write_pose(start)))

    def step(self, command: Array) -> Array:
        """Follow forward speed, left speed and yaw rate for a tick. Returns the pose that odometry reports."""
        return self._sense(WalkRequest(command=legged.write_velocities([command])[0], score=self._take_score()))

    def truth(self) -> WalkTruth:
        """For the scorer alone."""
        return self._truth

    def _sense(self, request: WalkRequest) -> Array:
        pose, self._truth = legged.read_sensed(self._exchange(request))
        return pose
