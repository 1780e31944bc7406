"""The filter service."""

from .service import FilterService

SERVICE = FilterService
