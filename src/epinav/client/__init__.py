"""Typed clients of the services. They need only numpy, grpcio and protobuf.

Example:
    >>> with PlannerClient("127.0.0.1:7453") as planner:
    ...     plan = planner.plan(PlanRequest(Belief.at_rest([0, 0, 2]), (Goal(np.array([8, 0, 2]), stop=True),)))
"""

from epinav.client.costmap import CostmapClient
from epinav.client.filter import FilterClient
from epinav.client.isaac_lab import IsaacLabPublisher
from epinav.client.perception import PerceptionClient
from epinav.client.planner import PlannerClient
from epinav.client.publisher import Publisher
from epinav.client.quadruped import QuadrupedClient
from epinav.client.reactive import EncoderClient, SteeringClient
from epinav.client.sim_bridge import SimBridgeClient
from epinav.client.source import SourceClient
from epinav.core.belief import Belief, Estimate
from epinav.core.box import Box
from epinav.core.errors import AccessDeniedError, EpinavError, InputError, UnavailableError
from epinav.core.feed import Picture, RobotState
from epinav.core.frames import Odometry
from epinav.core.grid import Extent, Grid
from epinav.core.legged import CostSettings, Journey, Layers, LeggedRobot, Steps
from epinav.core.occupancy import Occupancy
from epinav.core.plan import Goal, Method, Plan, PlanRequest, PlanStatus, Sensing, Trajectory
from epinav.core.reactive import Memory, Rule
from epinav.core.sensors import Fix, Frame, Motion, Sighting
from epinav.core.setpoints import Follower, Setpoint, setpoint_at
from epinav.core.track import Gate, Landmark
from epinav.core.vehicle import Vehicle
from epinav.core.walk import WalkScenario

__all__ = [
    "AccessDeniedError",
    "Belief",
    "Box",
    "CostSettings",
    "CostmapClient",
    "EncoderClient",
    "EpinavError",
    "Estimate",
    "Extent",
    "FilterClient",
    "Fix",
    "Follower",
    "Frame",
    "Gate",
    "Goal",
    "Grid",
    "InputError",
    "IsaacLabPublisher",
    "Journey",
    "Landmark",
    "Layers",
    "LeggedRobot",
    "Memory",
    "Method",
    "Motion",
    "Occupancy",
    "Odometry",
    "PerceptionClient",
    "Picture",
    "Plan",
    "PlanRequest",
    "PlanStatus",
    "PlannerClient",
    "Publisher",
    "QuadrupedClient",
    "RobotState",
    "Rule",
    "Sensing",
    "Setpoint",
    "Sighting",
    "SimBridgeClient",
    "SourceClient",
    "SteeringClient",
    "Steps",
    "Trajectory",
    "UnavailableError",
    "Vehicle",
    "WalkScenario",
    "setpoint_at",
]
