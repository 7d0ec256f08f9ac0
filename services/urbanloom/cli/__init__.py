"""The urbanloom command."""
