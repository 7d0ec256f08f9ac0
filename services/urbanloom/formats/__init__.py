"""The one reader of every input file, and writers whose bytes are stable."""
