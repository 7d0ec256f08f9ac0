"""Urbanloom: what a change to a city's streets would do, and which changes are worth the money."""
