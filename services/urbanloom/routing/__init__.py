"""Shortest paths, and the walking graph that they run on."""
