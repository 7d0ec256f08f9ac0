"""What every model that learns shares: folds, scores, intervals and storage."""
