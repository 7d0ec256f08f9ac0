"""Air pollution and noise: land use regression, scenarios, exposure and low-cost sensors."""
