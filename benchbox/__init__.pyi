from .api import Features, features, run
from .core.arrays import Array, Masks, Span, box, crop, heading
from .core.clips import Clip, ClipInfo, Dataset
from .core.components import (
    Classifier,
    Defaults,
    Descriptor,
    Filter,
    Loader,
    Picture,
    Protocol,
    Reranker,
    Transform,
    Windows,
)
from .core.errors import InputError, PluginError
from .core.hooks import hookimpl
from .core.splits import Split
from .core.terminal import progress
from .experiments.running import RunsFailedError
from .experiments.suite import run_suite
from .experiments.verification import verify
from .extraction.precomputed import Precomputed
from .extraction.rows import Rows
from .leaderboard import Leaderboard, rank
from .leaderboard.comparison import compare
from .leaderboard.website import site
from .registry.fusion import fuse
from .results.collection import Results, read
from .results.schema import Result
from .tools.checking import check
from .tools.mistakes import errors
from .tools.opening import load
from .tools.predicting import fit, predict
from .tools.predicting.model import Model
from .tools.revisiting import distances
from .tools.showing import show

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
    "Model",
    "Picture",
    "PluginError",
    "Precomputed",
    "Protocol",
    "Reranker",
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
    "compare",
    "crop",
    "distances",
    "errors",
    "features",
    "fit",
    "fuse",
    "heading",
    "hookimpl",
    "load",
    "predict",
    "progress",
    "rank",
    "read",
    "run",
    "run_suite",
    "show",
    "site",
    "verify",
]
