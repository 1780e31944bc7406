"""Typed clients of the services. They need only numpy, grpcio and protobuf.

Example:
    >>> with PlannerClient("127.0.0.1:7453") as planner:
    ...     plan = planner.plan(PlanRequest(Belief.at_rest([0, 0, 2]), (Goal(np.array([8, 0, 2]), stop=True),)))
"""

from epinav.client.costmap import CostmapClient
from epinav.client.filter import FilterClient
from epinav.client.perception import PerceptionClient
from epinav.client.planner import PlannerClient
from epinav.client.sim_bridge import SimBridgeClient
from epinav.core.belief import Belief, Estimate
from epinav.core.errors import AccessDeniedError, EpinavError, InputError, UnavailableError
from epinav.core.grid import Extent, Grid
from epinav.core.plan import Goal, Method, Plan, PlanRequest, PlanStatus, Sensing, Trajectory
from epinav.core.sensors import Fix, Frame, Motion, Sighting
from epinav.core.track import Gate, Landmark
from epinav.core.vehicle import Vehicle

__all__ = [
    "AccessDeniedError",
    "Belief",
    "CostmapClient",
    "EpinavError",
    "Estimate",
    "Extent",
    "FilterClient",
    "Fix",
    "Frame",
    "Gate",
    "Goal",
    "Grid",
    "InputError",
    "Landmark",
    "Method",
    "Motion",
    "PerceptionClient",
    "Plan",
    "PlanRequest",
    "PlanStatus",
    "PlannerClient",
    "Sensing",
    "Sighting",
    "SimBridgeClient",
    "Trajectory",
    "UnavailableError",
    "Vehicle",
]
