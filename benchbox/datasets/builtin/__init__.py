"""The built-in datasets: a module for each, and their cards."""
