"""Transforms: maps between features, fitted inside each split."""
