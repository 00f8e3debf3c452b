"""The five hooks. Each only returns things to register."""

from collections.abc import Iterable

import pluggy

from benchbox.components import Classifier, Descriptor, Filter, Loader, Transform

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


HOOKS = {
    "benchbox_descriptors": Descriptor,
    "benchbox_transforms": Transform,
    "benchbox_classifiers": Classifier,
    "benchbox_filters": Filter,
    "benchbox_datasets": Loader,
}
