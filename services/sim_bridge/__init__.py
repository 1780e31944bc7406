"""The sim_bridge service."""

from .service import SimBridgeService

SERVICE = SimBridgeService
