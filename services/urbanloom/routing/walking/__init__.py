"""The walking graph, its places, and what it costs to walk it."""
