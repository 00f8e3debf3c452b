"""The optional abilities that benchbox looks for in classifiers, transforms and rerankers.

A plugin never inherits from these protocols. It has an ability if it has the methods or attributes that they list.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from benchbox.core.arrays import Array


@runtime_checkable
class SupportsClassScores(Protocol):
    """A classifier that needs only the distances from the probes to the gallery.

    If it also `SupportsDistances`, benchbox calls these two methods in place of `fit` and `predict`. It then computes
    each distance once, however many splits need it, and the classifier can be used for retrieval and in a fusion.

    Examples
    --------
    >>> import numpy as np
    >>> class MeanDistance:
    ...     def class_scores(self, distances, codes):
    ...         return -np.stack([distances[:, codes == code].mean(axis=1) for code in np.unique(codes)], axis=1)
    >>> isinstance(MeanDistance(), benchbox.SupportsClassScores)
    True
    """

    def class_scores(self, distances: Array, codes: Array, /) -> Array:
        """Score every class for every probe.

        Parameters
        ----------
        distances : ndarray of shape (probes, gallery)
            The distance from each probe to each gallery row.
        codes : ndarray of shape (gallery,)
            The class of each gallery row, numbered from 0.

        Returns
        -------
        ndarray of shape (probes, classes)
            A higher score means a likelier class.
        """


@runtime_checkable
class SupportsDistances(Protocol):
    """A classifier that has its own distance between features. See `SupportsClassScores`.

    Examples
    --------
    >>> from scipy.spatial.distance import cdist
    >>> class Chebyshev:
    ...     def distances(self, probes, gallery):
    ...         return cdist(probes, gallery, "chebyshev")
    >>> isinstance(Chebyshev(), benchbox.SupportsDistances)
    True
    """

    def distances(self, probes: Any, gallery: Any, /) -> Array:
        """Measure the distance from every probe to every gallery row.

        Parameters
        ----------
        probes, gallery : ndarray or list of ndarray
            Two matrices with a row per window, or two lists if the classifier takes sequences or sets. They are
            blocks of the data, so a distance must not depend on the other rows.

        Returns
        -------
        ndarray of shape (probes, gallery)
            The distances, without NaN.
        """


@runtime_checkable
class SupportsSymmetry(Protocol):
    """A classifier that says whether its distance is symmetric.

    Attributes
    ----------
    symmetric : bool
        If true, the distance from a to b equals that from b to a, and benchbox may compute only one of them.

    Examples
    --------
    >>> class Symmetric:
    ...     symmetric = True
    >>> isinstance(Symmetric(), benchbox.SupportsSymmetry)
    True
    """

    symmetric: bool


@runtime_checkable
class SupportsMasking(Protocol):
    """A classifier whose `class_scores` can skip gallery rows.

    Attributes
    ----------
    ignores_infinite_distances : bool
        If true, a gallery row at an infinite distance changes no score. benchbox then leaves a subject out by
        setting its distances to infinity, and scores the probes of many splits in one call.

    Examples
    --------
    >>> class NearestOfEachClass:
    ...     ignores_infinite_distances = True
    >>> isinstance(NearestOfEachClass(), benchbox.SupportsMasking)
    True
    """

    ignores_infinite_distances: bool


@runtime_checkable
class SupportsShortlist(Protocol):
    """A classifier whose distance is slow, and which offers a quick way to find the candidates for it.

    Attributes
    ----------
    shortlist : int or None
        `distances` is called only for this many gallery rows per probe: the nearest by `coarse_distances`. The other
        rows are ranked after those. None means that there is no shortlist.

    Examples
    --------
    >>> from scipy.spatial.distance import cdist
    >>> class FirstFeaturesFirst:
    ...     shortlist = 100
    ...     def coarse_distances(self, probes, gallery):
    ...         return cdist(probes[:, :8], gallery[:, :8])
    >>> isinstance(FirstFeaturesFirst(), benchbox.SupportsShortlist)
    True
    """

    shortlist: int | None

    def coarse_distances(self, probes: Any, gallery: Any, /) -> Array:
        """Approximate `distances` quickly.

        Parameters
        ----------
        probes, gallery : ndarray or list of ndarray
            Blocks of windows, in the form that `distances` takes.

        Returns
        -------
        ndarray of shape (probes, gallery)
            Distances that are not negative, and that put the nearest rows in roughly the right order.
        """


@runtime_checkable
class FollowsScores(Protocol):
    """A `predict` method that always returns the class with the highest score.

    Attributes
    ----------
    follows_scores : bool
        If true, benchbox calls only `decision_function` or `predict_proba`, so each probe is scored once. Set it on
        the method, as in `predict.follows_scores = True`, so that a subclass's own `predict` does not inherit it.

    Examples
    --------
    >>> class HighestScore:
    ...     def predict(self, features):
    ...         return self.classes_[self.decision_function(features).argmax(axis=1)]
    ...     predict.follows_scores = True
    >>> isinstance(HighestScore.predict, benchbox.FollowsScores)
    True
    """

    follows_scores: bool


class SupportsParallelFit(Protocol):
    """An estimator whose `fit` can share its work among benchbox's workers.

    Examples
    --------
    >>> import numpy as np
    >>> class ColumnMedians:
    ...     def fit(self, features, labels, *, parallel_map=map):
    ...         self.medians_ = np.array(list(parallel_map(np.median, list(features.T))))
    ...         return self
    """

    def fit(self, features: Any, labels: Array, /, *, parallel_map: Callable[..., Iterable[Any]] = map) -> Any:
        """Fit the estimator.

        Parameters
        ----------
        features : ndarray or list of ndarray
            The training windows.
        labels : ndarray
            The label of each window.
        parallel_map : callable
            A function like the built-in `map`, which yields its results in order. It runs on the workers when all
            splits share one fit. benchbox passes it to any `fit` that has a parameter of this name.
        """


@dataclass(frozen=True, eq=False)
class NeighbourGraph:
    """The nearest neighbours of every shape, which a reranker with `sparse=True` gets.

    Up to 2,048 shapes the graph is complete. Above that, each shape keeps about 4 million / shapes neighbours, and
    at least 64.

    Attributes
    ----------
    neighbours : ndarray of shape (shapes, k)
        The positions of each shape's k nearest shapes, in rising order of position. A shape is its own neighbour.
    distances : ndarray of shape (shapes, k)
        The distance to each of those neighbours. It is 0 to the shape itself, and infinite to the other shapes of
        its subject or recording.

    Examples
    --------
    Three shapes on a line, at 0, 1 and 5, with two neighbours each:

    >>> import numpy as np
    >>> graph = benchbox.NeighbourGraph(np.array([[0, 1], [0, 1], [1, 2]]), np.array([[0, 1], [1, 0], [4, 0]]))
    """

    neighbours: Array
    distances: Array
