"""The steps by which osm_network makes a car network from OpenStreetMap."""
