"""What can be built for walkers, and where it stands."""
