"""Descriptors: pure functions from masks to features."""
