"""The public functions that run experiments and compute features."""
