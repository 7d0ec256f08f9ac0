"""MATSim's file formats."""
