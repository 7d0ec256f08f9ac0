"""One reader for every input file, and byte-stable writers."""
