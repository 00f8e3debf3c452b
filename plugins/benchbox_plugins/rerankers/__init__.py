"""Rerankers, which improve the distances among all the shapes of a dataset."""
