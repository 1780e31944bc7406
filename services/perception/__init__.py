"""The perception service."""

from .service import PerceptionService

SERVICE = PerceptionService
