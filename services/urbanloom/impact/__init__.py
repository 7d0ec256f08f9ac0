"""What a scenario does: its indicators, and who gains and who loses."""
