"""Classifiers: features to labels."""
