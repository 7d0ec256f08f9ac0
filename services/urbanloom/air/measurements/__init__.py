"""Measured concentrations, as councils and agencies keep them."""
