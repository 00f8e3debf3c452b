"""Rerankers: the distances among all the shapes to better ones."""
