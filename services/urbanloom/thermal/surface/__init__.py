"""Surface temperature, and what explains it."""
