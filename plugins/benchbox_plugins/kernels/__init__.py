"""Compiled loops. Importing one loads numba, so callers import it inside the function that needs it."""
