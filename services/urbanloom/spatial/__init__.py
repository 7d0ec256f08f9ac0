"""Coordinate systems, grids, lines, rasterising and sky view."""
