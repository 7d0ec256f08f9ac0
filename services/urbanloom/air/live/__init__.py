"""Live sensors. The science is imported in a thread, at the first need."""

from urbanloom.air.live.rpcs import Live

__all__ = ["Live"]
