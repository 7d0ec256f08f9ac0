"""The built-in engine: MATSim's rules, in numba."""
