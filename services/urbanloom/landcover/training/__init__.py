"""Learning the classes of objects from labels, and the model that results."""
