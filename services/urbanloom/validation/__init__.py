"""Honest figures for any model: folds, scores and intervals."""
