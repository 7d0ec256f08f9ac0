"""The weather over a city, read from ERA5, EPW or a table into one hourly table."""
