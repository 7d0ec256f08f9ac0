"""What the optimiser reports: tables of plans and assets, who gains, and indicators."""
