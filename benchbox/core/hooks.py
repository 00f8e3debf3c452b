"""The hooks that a plugin may implement. Each returns a list of components to register."""

from collections.abc import Iterable

import pluggy

from benchbox.core.components import Classifier, Descriptor, Filter, Loader, Protocol, Reranker, Transform, Windows

hookspec = pluggy.HookspecMarker("benchbox")
hookimpl = pluggy.HookimplMarker("benchbox")


@hookspec
def benchbox_descriptors() -> Iterable[Descriptor]:
    raise NotImplementedError


@hookspec
def benchbox_transforms() -> Iterable[Transform]:
    raise NotImplementedError


@hookspec
def benchbox_classifiers() -> Iterable[Classifier]:
    raise NotImplementedError


@hookspec
def benchbox_filters() -> Iterable[Filter]:
    raise NotImplementedError


@hookspec
def benchbox_datasets() -> Iterable[Loader]:
    raise NotImplementedError


@hookspec
def benchbox_windows() -> Iterable[Windows]:
    raise NotImplementedError


@hookspec
def benchbox_protocols() -> Iterable[Protocol]:
    raise NotImplementedError


@hookspec
def benchbox_rerankers() -> Iterable[Reranker]:
    raise NotImplementedError


HOOKS = {
    "benchbox_descriptors": Descriptor,
    "benchbox_transforms": Transform,
    "benchbox_classifiers": Classifier,
    "benchbox_filters": Filter,
    "benchbox_datasets": Loader,
    "benchbox_windows": Windows,
    "benchbox_protocols": Protocol,
    "benchbox_rerankers": Reranker,
}
