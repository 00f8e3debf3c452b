"""Transforms: maps from features to features, which are fitted inside each split."""
