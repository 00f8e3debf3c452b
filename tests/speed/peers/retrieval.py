"""Bull's-eye, mean average precision and accuracy of retrieval, by scikit-learn and numpy alone."""

import numpy as np
from sklearn.metrics import pairwise_distances_chunked


def score(features, labels, metric):
    _, codes = np.unique(labels, return_inverse=True)
    sizes = np.bincount(codes)

    def score_chunk(distances, start):
        queries = np.arange(start, start + len(distances))
        distances[np.arange(len(queries)), queries] = np.inf
        rows, ranks = np.nonzero(codes[distances.argsort(axis=1)[:, :-1]] == codes[queries, None])
        members = sizes[codes[queries]]
        found_so_far = np.arange(len(rows)) - np.searchsorted(rows, rows) + 1
        average_precision = np.bincount(rows, found_so_far / (ranks + 1)) / (members - 1)
        hits = 1 + np.bincount(rows, ranks + 1 < 2 * members[rows])
        return np.column_stack([hits, members, average_precision, np.bincount(rows, ranks == 0)])

    chunks = pairwise_distances_chunked(features, metric=metric, reduce_func=score_chunk, working_memory=64)
    hits, members, average_precision, correct = np.concatenate(list(chunks)).T
    return hits.sum() / members.sum(), average_precision.mean(), correct.mean()
