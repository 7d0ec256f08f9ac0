"""The optimiser service: which assets are worth their price."""
