"""From masks to features: filters, windows, descriptor, and the feature table on disk."""
