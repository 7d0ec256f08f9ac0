"""A screening estimate of road noise: CNOSSOS-EU's emission, spread over hard, open ground."""
