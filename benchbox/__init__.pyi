from .api.describe import describe
from .api.features import Features, features
from .api.run import run
from .api.transformer import DescriptorTransformer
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
from .evaluation.interfaces import (
    FollowsScores,
    NeighbourGraph,
    SupportsClassScores,
    SupportsDistances,
    SupportsMasking,
    SupportsParallelFit,
    SupportsShortlist,
    SupportsSymmetry,
)
from .experiments.running import RunsFailedError
from .experiments.suite import run_suite
from .experiments.verify import verify
from .extraction.precomputed import Precomputed
from .extraction.rows import Rows
from .inspection.dataset_access import load
from .inspection.descriptor_steps import show
from .inspection.distance_matrix import distances
from .inspection.error_analysis import errors
from .plugin_checks import check
from .prediction import fit, predict
from .prediction.model import Model
from .publishing.benchmark import benchmark
from .publishing.benchmark_report import BenchmarkReport
from .publishing.comparison import Comparison, compare
from .publishing.pooled_comparison import PooledComparison
from .publishing.ranked_board import rank
from .publishing.website import site
from .registry.fusion import fuse
from .rendering.board import Leaderboard
from .results.collection import Results, read
from .results.schema import Result

__all__ = [
    "Array",
    "BenchmarkReport",
    "Classifier",
    "Clip",
    "ClipInfo",
    "Comparison",
    "Dataset",
    "Defaults",
    "Descriptor",
    "DescriptorTransformer",
    "Features",
    "Filter",
    "FollowsScores",
    "InputError",
    "Leaderboard",
    "Loader",
    "Masks",
    "Model",
    "NeighbourGraph",
    "Picture",
    "PluginError",
    "PooledComparison",
    "Precomputed",
    "Protocol",
    "Reranker",
    "Result",
    "Results",
    "Rows",
    "RunsFailedError",
    "Span",
    "Split",
    "SupportsClassScores",
    "SupportsDistances",
    "SupportsMasking",
    "SupportsParallelFit",
    "SupportsShortlist",
    "SupportsSymmetry",
    "Transform",
    "Windows",
    "benchmark",
    "box",
    "check",
    "compare",
    "crop",
    "describe",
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
