"""Which silhouette shape descriptor is better, by how much, and whether the gap is real."""

import importlib
from typing import TYPE_CHECKING, Any

from benchbox.core.arrays import Array, Masks, Span, box, crop
from benchbox.core.clips import Clip, Dataset
from benchbox.core.components import Classifier, Defaults, Descriptor, Filter, Loader, Picture, Transform
from benchbox.core.errors import InputError, PluginError
from benchbox.core.hooks import hookimpl
from benchbox.extraction.rows import Rows
from benchbox.results.schema import Result

if TYPE_CHECKING:
    from benchbox.api import Features, Results, RunsFailedError, features, run
    from benchbox.experiments.suite import run_suite
    from benchbox.experiments.verification import verify
    from benchbox.leaderboard import Leaderboard, rank
    from benchbox.tools.checking import check
    from benchbox.tools.predicting import predict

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
    "check": "tools.checking",
    "predict": "tools.predicting",
    "Leaderboard": "leaderboard",
    "rank": "leaderboard",
    "run_suite": "experiments.suite",
    "verify": "experiments.verification",
}


def __getattr__(name: str) -> Any:
    """Import the harness on first use, so that a plugin or a worker pays only for the types."""
    if name not in __all__:
        raise AttributeError(f"module 'benchbox' has no attribute {name!r}")
    return getattr(importlib.import_module(f"benchbox.{_HOMES.get(name, 'api')}"), name)
