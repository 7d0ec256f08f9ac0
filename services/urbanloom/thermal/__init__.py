"""Heat: air temperature from land cover and weather, and surface temperature from satellites."""
