"""A plugin that adds a kind of change and an indicator."""
