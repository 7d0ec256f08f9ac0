"""Trains the models of air temperature. No module outside this package imports torch."""
