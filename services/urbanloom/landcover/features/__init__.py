"""What is measured on each object, for a classifier to learn from."""
