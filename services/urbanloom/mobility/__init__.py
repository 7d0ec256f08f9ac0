"""Traffic: MATSim scenarios, two engines that run them, and what closing streets does."""
