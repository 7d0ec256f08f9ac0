"""What OpenStreetMap's tags mean. Each rule is written once here, for every service."""
