"""The costmap service."""

from .service import CostmapService

SERVICE = CostmapService
