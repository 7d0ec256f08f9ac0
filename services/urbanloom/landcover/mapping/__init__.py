"""Applying a model to an image or a table, and writing the maps."""
