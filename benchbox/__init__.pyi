from .api import Features, features, run
from .core.arrays import Array, Masks, Span, box, crop, heading
from .core.clips import Clip, ClipInfo, Dataset
from .core.components import Classifier, Defaults, Descriptor, Filter, Loader, Picture, Protocol, Transform, Windows
from .core.errors import InputError, PluginError
from .core.hooks import hookimpl
from .core.splits import Split
from .experiments.running import RunsFailedError
from .experiments.suite import run_suite
from .experiments.verification import verify
from .extraction.rows import Rows
from .leaderboard import Leaderboard, rank
from .results.collection import Results
from .results.schema import Result
from .tools.checking import check
from .tools.predicting import predict

__all__ = [
    "Array",
    "Classifier",
    "Clip",
    "ClipInfo",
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
    "Protocol",
    "Result",
    "Results",
    "Rows",
    "RunsFailedError",
    "Span",
    "Split",
    "Transform",
    "Windows",
    "box",
    "check",
    "crop",
    "features",
    "heading",
    "hookimpl",
    "predict",
    "rank",
    "run",
    "run_suite",
    "verify",
]
