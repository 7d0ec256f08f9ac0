"""A scenario from a city's own data."""
