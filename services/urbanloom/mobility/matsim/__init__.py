"""MATSim itself as an engine."""
