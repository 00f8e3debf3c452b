"""Which silhouette shape descriptor is better, by how much, and whether the gap is real."""

from benchbox.api import Features, Results, RunsFailedError, features, run
from benchbox.arrays import Array, Masks, Span, box, crop
from benchbox.clips import Clip, Dataset
from benchbox.components import Classifier, Defaults, Descriptor, Filter, Loader, Picture, Transform
from benchbox.errors import InputError, PluginError
from benchbox.hooks import hookimpl
from benchbox.result import Result
from benchbox.rows import Rows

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
    "crop",
    "features",
    "hookimpl",
    "run",
]
