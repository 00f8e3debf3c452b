"""Filters: masks to masks."""
