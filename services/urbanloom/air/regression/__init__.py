"""Land use regression: models, maps and scenarios of air pollution."""
