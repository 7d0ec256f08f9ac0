"""Low-cost sensors: calibration against a reference, and their readings."""
