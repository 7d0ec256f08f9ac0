"""Training. Only these modules import torch."""
