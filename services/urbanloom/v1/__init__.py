"""Stubs and descriptors generated from protos/ by `make proto`."""
