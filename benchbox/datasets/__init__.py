"""The built-in datasets, and the ways to read files that they share."""
