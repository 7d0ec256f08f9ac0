"""Rasters, as single files or as tiles."""
