"""Scoring plans exactly and fast, by rerouting only what each one changes."""
