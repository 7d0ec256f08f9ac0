"""Helps a user to a study that runs: writes a first one, and checks any."""
