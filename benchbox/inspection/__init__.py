"""Looking at a dataset, at the steps of a descriptor, and at the errors and distances behind a result."""
