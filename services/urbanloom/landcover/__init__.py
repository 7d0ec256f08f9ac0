"""Land cover from aerial images, by object-based classification."""
