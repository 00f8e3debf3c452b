"""Loading a dataset: from files to stored masks, with their labels and a fingerprint."""
