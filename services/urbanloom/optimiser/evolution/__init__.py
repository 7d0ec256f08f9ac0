"""The parts of the evolutionary search: selection, variation and the archive."""
