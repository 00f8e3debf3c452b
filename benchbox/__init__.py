"""Which silhouette shape descriptor is better, by how much, and whether the gap is real."""

import importlib
from typing import TYPE_CHECKING, Any

from benchbox.arrays import Array, Masks, Span, box, crop
from benchbox.clips import Clip, Dataset
from benchbox.components import Classifier, Defaults, Descriptor, Filter, Loader, Picture, Transform
from benchbox.errors import InputError, PluginError
from benchbox.hooks import hookimpl
from benchbox.result import Result
from benchbox.rows import Rows

if TYPE_CHECKING:
    from benchbox.api import Features, Results, RunsFailedError, features, run
    from benchbox.checking import check
    from benchbox.leaderboard import Leaderboard, rank
    from benchbox.predicting import predict
    from benchbox.suite import run_suite
    from benchbox.verifying import verify

__all__ = [
    "Array",
    "Classifier",
    "Clip",
    "Dataset",
    "Defaults",
    "Descriptor",
    "Features",
    "Filter",
    "InputError",
    "Leaderboard",
    "Loader",
    "Masks",
    "Picture",
    "PluginError",
    "Result",
    "Results",
    "Rows",
    "RunsFailedError",
    "Span",
    "Transform",
    "box",
    "check",
    "crop",
    "features",
    "hookimpl",
    "predict",
    "rank",
    "run",
    "run_suite",
    "verify",
]

_HOMES = {
    "check": "checking",
    "predict": "predicting",
    "Leaderboard": "leaderboard",
    "rank": "leaderboard",
    "run_suite": "suite",
    "verify": "verifying",
}


def __getattr__(name: str) -> Any:
    """Import the harness on first use, so that a plugin or a worker pays only for the types."""
    if name not in __all__:
        raise AttributeError(f"module 'benchbox' has no attribute {name!r}")
    return getattr(importlib.import_module(f"benchbox.{_HOMES.get(name, 'api')}"), name)
