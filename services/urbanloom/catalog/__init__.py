"""The catalog service: files, studies and events."""
