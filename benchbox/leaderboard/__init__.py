"""Ranking results, with intervals and tests whose unit is the person or the class."""
