"""Road noise."""
