"""Street arrays, walking costs, assets and shortest paths."""
