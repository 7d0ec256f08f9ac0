"""A model of what policies do, learnt from a sweep."""
