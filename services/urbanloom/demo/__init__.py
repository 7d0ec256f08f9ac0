"""An invented hill town, and a study of it."""
