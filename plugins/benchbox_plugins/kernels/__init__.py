"""Loops that numba compiles. Importing one loads numba, so callers import it inside the function that needs it.

Many loops use unsigned indices, because numba then leaves out the check for negative ones.
"""
