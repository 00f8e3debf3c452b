"""The result format, its files, and the scores derived from it."""
