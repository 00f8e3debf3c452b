"""Loading and the store, and one module for each built-in dataset."""
