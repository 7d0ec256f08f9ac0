"""The city that every model shares: roads, buildings, people, cover, changes and indicators."""
