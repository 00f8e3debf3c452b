"""What plugins register: a name and a function whose keyword-only arguments are its parameters."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar, Literal, Self, TypedDict, Unpack

from msgspec import Struct

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo, Task
from benchbox.core.errors import InputError
from benchbox.core.prototype import EstimatorFactory
from benchbox.core.splits import Split, Unit
from benchbox.core.tasks import TASKS


class ComponentRecord(Struct, frozen=True, omit_defaults=True):
    """A component with every parameter as resolved. In a tuned run, a parameter that was tuned lists its values."""

    name: str
    params: dict[str, Any]
    code: str = ""
    """For what is not built in, a digest of its code. Also covers the content of files given as parameters."""


@dataclass(frozen=True, eq=False)
class Component:
    kind: ClassVar[str]

    name: str
    function: Callable[..., Any]
    developed_on: Sequence[str] = field(default=(), kw_only=True)
    """Datasets, or people as `dataset/subject`, whose scores guided its defaults. Results that score them say so."""
    reference: str = field(default="", kw_only=True)
    """BibTeX for the papers that it follows. A leaderboard that shows it lists them."""

    def __post_init__(self) -> None:
        if hasattr(self.function, "fit") and not inspect.isclass(self.function):
            object.__setattr__(self, "function", EstimatorFactory(self.function))

    def was_developed_on(self, dataset: str, subjects: Iterable[str]) -> bool:
        return not {dataset, *(f"{dataset}/{subject}" for subject in subjects)}.isdisjoint(self.developed_on)

    @property
    def summary(self) -> str:
        """The first paragraph of the function's docstring."""
        return " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())


@dataclass(frozen=True, kw_only=True)
class Defaults:
    """What a descriptor runs with on one task, unless the user says otherwise. Strings are SPECs."""

    params: Mapping[str, Any] = field(default_factory=dict)
    filters: Sequence[str] = ()
    windows: str = ""
    """Unless given, the task's. A fusion takes those of its first part that gives any."""
    transforms: Sequence[str] = ()
    classifier: str = ""
    """Unless given, `match` for a descriptor with a distance of its own, and else the task's: `nn`."""

    def __post_init__(self) -> None:
        if isinstance(self.filters, str) or isinstance(self.transforms, str):
            raise TypeError("filters and transforms are lists of SPECs")


@dataclass(frozen=True)
class Picture:
    """One row of `benchbox show`: titled panels, each an `(H, W)` image, an `(H, W, 3)` colour image or a curve."""

    title: str
    panels: Mapping[str, Array]
    _: KW_ONLY
    surface: tuple[str, str] | None = None
    """Draw `(H, W)` panels as 3-D surfaces, with these names for their rows and columns."""


class Options(TypedDict, total=False):
    action: "Defaults | Descriptor"
    gait: "Defaults | Descriptor"
    shape: "Defaults | Descriptor | str"
    cache: bool
    nogil: bool
    steps: Callable[..., Sequence[Picture]]
    developed_on: Sequence[str]
    reference: str
    unordered: bool
    subjects: bool
    distance: Callable[[Array, Array], float]


@dataclass(frozen=True, eq=False)
class Descriptor(Component):
    """From masks to features. Make one with `per_frame`, `per_window`, `per_clip` or `trained`."""

    kind = "descriptor"

    scope: Literal["frame", "window", "clip", "dataset"]
    """What one call describes. For a dataset, `function()` gives features made elsewhere, by the clips' names."""
    _: KW_ONLY
    sequence: bool | None = None
    """Whether a window's features are `(T, D)` and not a vector. If unstated, a trial call finds out when needed."""
    unordered: bool = False
    """Whether it gives a set of local vectors `(N, D)`, whose order means nothing. A window's is all its frames'."""
    distance: Callable[[Array, Array], float] | None = None
    """Its own distance between the features of a probe and of a gallery window."""
    learns: bool = False
    subjects: bool = False
    """For one that learns, whether `fit` also gets each window's subject, as `groups`."""
    action: "Defaults | Descriptor" = Defaults()
    """What it runs with on this task; or another descriptor of the same name, which does the task in its place."""
    gait: "Defaults | Descriptor" = Defaults()
    shape: "Defaults | Descriptor | str" = Defaults()
    """Or the reason why it cannot describe a still shape."""
    cache: bool = False
    """Whether features may be kept between runs."""
    nogil: bool = False
    """Whether it spends its time outside the GIL, so that threads serve it better than processes."""
    steps: Callable[..., Sequence[Picture]] | None = None
    """The inner steps for `benchbox show`, given a window's `(T, H, W)` masks and every parameter by keyword."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(self.for_task(task).name != self.name for task in TASKS):
            raise TypeError(f"a descriptor that does a task for {self.name!r} must have its name")

    @classmethod
    def per_frame(cls, name: str, function: Callable[..., Any], **options: Unpack[Options]) -> Self:
        """`function(mask)` maps one `(H, W)` mask to a vector, or to a set of them."""
        return cls(name, function, "frame", sequence=True, **options)

    @classmethod
    def per_window(
        cls, name: str, function: Callable[..., Any], *, sequence: bool | None = None, **options: Unpack[Options]
    ) -> Self:
        """`function(masks)` maps a window's `(T, H, W)` masks to a vector or a `(T, D)` sequence."""
        return cls(name, function, "window", sequence=sequence, **options)

    @classmethod
    def per_clip(
        cls, name: str, function: Callable[..., Any], *, sequence: bool | None = None, **options: Unpack[Options]
    ) -> Self:
        """`function(masks, spans)` maps a clip's masks and its windows' `(start, stop)` to each window's features."""
        return cls(name, function, "clip", sequence=sequence, **options)

    @classmethod
    def trained(cls, name: str, function: Callable[..., Any], **options: Unpack[Options]) -> Self:
        """`function()` makes an estimator with `fit(windows, labels)` and `transform(windows)`, on windows' masks."""
        return cls(name, function, "window", sequence=False, learns=True, **options)

    def stated(self, task: Task) -> "Defaults | Descriptor | str":
        return {"action": self.action, "gait": self.gait, "shape": self.shape}[task]

    def for_task(self, task: Task) -> "Descriptor":
        stated = self.stated(task)
        return stated if isinstance(stated, Descriptor) else self

    def defaults(self, task: Task) -> Defaults:
        stated = self.stated(task)
        if isinstance(stated, Descriptor):
            return stated.defaults(task)
        if isinstance(stated, str):
            raise InputError(f"descriptor {self.name!r} cannot do the task {task}: {stated}")
        return replace(stated, classifier=stated.classifier or ("match" if self.distance else TASKS[task].classifier))


@dataclass(frozen=True, eq=False)
class Filter(Component):
    """`function(masks)` maps a clip's whole frames `(T, H, W)`, none of them blank, to new masks of any size."""

    kind = "filter"

    _: KW_ONLY
    seeded: bool = False
    """Whether it is called as `function(masks, rng)`, with a generator seeded by the run's seed and the clip."""
    mirrors: bool = False
    """Whether it may swap left and right, which rules it out where direction is a class."""
    cache: bool = False
    """Whether features of its output may be kept between runs."""
    nogil: bool = False
    """Whether it is safe in threads, and quick or outside the GIL."""
    cropped: bool = False
    """Whether the silhouettes' common box is all that it needs of the frames, which spares large backgrounds."""
    neutral: float = 0
    """The level at which it changes nothing, where robustness curves put the clean score."""


@dataclass(frozen=True, eq=False)
class Learner(Component):
    """`function()` makes a new estimator in scikit-learn's manner. Its `X` is a matrix with a row per window."""

    _: KW_ONLY
    sequences: bool = False
    """Whether `X` is a list of `(T, D)` arrays: each window's steps or, if windows are vectors, each clip's windows."""
    sets: bool | Callable[..., bool] = False
    """Whether `X` is such a list and order does not matter. It may be a function of every parameter by keyword."""
    subjects: bool = False
    """Whether `fit` also gets each row's subject, as `groups`."""
    nogil: bool = False


@dataclass(frozen=True, eq=False)
class Transform(Learner):
    """It has `fit(X, y)` and `transform(X)`, which gives a matrix or, from a list, also a list."""

    kind = "transform"

    _: KW_ONLY
    blocks: bool = False
    """Whether `fit` takes `X` as `Rows` on disk. `transform` always gets one block of rows at a time."""
    within_windows: bool | Callable[..., bool] = False
    """Whether it takes only a window's own steps, so that vectors pass it by. It may be a function, like `sets`."""


@dataclass(frozen=True, eq=False)
class Classifier(Learner):
    """It has `fit(X, y)` and `predict(X)`.

    With `classes_` and `decision_function` or `predict_proba`, it also gives ranks and breaks tied votes.
    """

    kind = "classifier"

    _: KW_ONLY
    requires: Callable[[int], None] | None = None
    """Given the length of a feature vector, raises `InputError` if it cannot classify such features."""
    descriptor_distance: bool = False
    """Whether it has `class_scores` alone, and the descriptor's `distance` gives it the distances."""


@dataclass(frozen=True, eq=False)
class Reranker(Component):
    """`function(distances)` maps the square matrix of distances among all the clips to a better one."""

    kind = "reranker"


@dataclass(frozen=True, eq=False)
class Loader(Component):
    """`function(path)` reads a `Dataset` from `--data`; `function()` makes one that needs no files."""

    kind = "dataset"


@dataclass(frozen=True, eq=False)
class Windows(Component):
    """`function(masks)` gives a clip's spans. One that runs past the last frame has that frame repeated."""

    kind = "windows"

    _: KW_ONLY
    length: Callable[..., int] | None = None
    """If all windows have one length: a function that gives it, from every parameter by keyword."""
    whole: bool = False
    """Whether a clip is one window, gaps and all. Other windows are cut from each stretch between long gaps."""
    resolve: Callable[..., Mapping[str, Any]] | None = None
    """Given every parameter by keyword, the values of those whose defaults follow from others, for the result."""


@dataclass(frozen=True, eq=False)
class Protocol(Component):
    """`function(clips, task)` gives a list of `Split`."""

    kind = "protocol"

    _: KW_ONLY
    inner: Callable[[Sequence[ClipInfo], Split, Task], Sequence[Split]] | None = None
    """For `--tune`, splits of one split's training clips. By default, folds of its gallery's people."""
    notes: Callable[[Sequence[ClipInfo], Sequence[Split], Task], Iterable[str]] | None = None
    """Sentences that a reader of the scores must know."""
    by_view: bool = False
    """Whether each split is named after its gallery's view, and scores are also averaged over pairs of views."""
    unit: Unit = "subject"
    """What counts as one independent observation, in intervals and tests."""
    shares_recordings: bool = False
    """Whether a split may learn from its probes' recordings."""
    retrieval: bool = False
    """Whether the probes are in the gallery, and each ranks all of it but its own recording."""
