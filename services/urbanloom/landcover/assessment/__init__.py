"""What a finished map says of some areas, and how accurate it is."""
