"""The planner service."""

from .service import PlannerService

SERVICE = PlannerService
