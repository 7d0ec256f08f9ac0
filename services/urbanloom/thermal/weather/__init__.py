"""The weather that drives a city's temperature."""
