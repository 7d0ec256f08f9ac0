"""The graph service: a walking graph from a city's streets and terrain."""
