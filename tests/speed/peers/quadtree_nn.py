"""Exhaustive L1 search with scipy: the work of `quadtree-nn`."""

from scipy.spatial.distance import cdist


def classify(gallery, labels, probes):
    return labels[cdist(probes, gallery, "cityblock").argmin(axis=1)]
