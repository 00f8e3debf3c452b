"""The components that plugins register. Each has a name, and a function whose keyword-only arguments are parameters."""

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
    """A component and the values of all its parameters, as a result stores them. A tuned parameter lists its values."""

    name: str
    params: dict[str, Any]
    code: str = ""
    """A digest of the files given as parameters and, if the component is not built in, of its source code."""


@dataclass(frozen=True, eq=False)
class Component:
    """The fields that every kind of component has."""

    kind: ClassVar[str]

    name: str
    function: Callable[..., Any]
    _: KW_ONLY
    developed_on: Sequence[str] = ()
    """The datasets, or people as `dataset/subject`, that its defaults were tuned on. Results on them are tagged."""
    reference: str = ""
    """BibTeX entries for the papers that it implements. Leaderboards cite them."""
    libraries: Sequence[str] = ()
    """The names, as pip knows them, of the libraries that it needs. Results record their versions."""

    def __post_init__(self) -> None:
        if isinstance(self.libraries, str) or isinstance(self.developed_on, str):
            raise TypeError("libraries and developed_on must be lists of names")
        if hasattr(self.function, "fit") and not inspect.isclass(self.function):
            object.__setattr__(self, "function", EstimatorFactory(self.function))

    def was_developed_on(self, dataset: str, subjects: Iterable[str]) -> bool:
        """Whether its defaults were tuned on this dataset, or on any of these people in it."""
        return not {dataset, *(f"{dataset}/{subject}" for subject in subjects)}.isdisjoint(self.developed_on)

    @property
    def summary(self) -> str:
        """The first paragraph of the function's docstring."""
        return " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())


@dataclass(frozen=True, kw_only=True)
class Defaults:
    """The settings that a descriptor runs with on one task, unless the user gives others.

    Parameters
    ----------
    params : dict, optional
        Values for the descriptor's parameters, in place of the function's defaults.
    filters : list of str, optional
        SPECs of the filters that are applied to the masks first.
    windows : str, optional
        The SPEC of the windows. By default the task decides. A fusion uses the first that any of its parts gives.
    transforms : list of str, optional
        SPECs of the transforms that are applied to the features.
    classifier : str, optional
        The SPEC of the classifier. By default it is ``match`` if the descriptor has a ``distance``, and else ``nn``.

    Examples
    --------
    >>> defaults = benchbox.Defaults(transforms=["standardize"], classifier="nn:metric=l1")
    """

    params: Mapping[str, Any] = field(default_factory=dict)
    filters: Sequence[str] = ()
    windows: str = ""
    transforms: Sequence[str] = ()
    classifier: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.filters, str) or isinstance(self.transforms, str):
            raise TypeError("filters and transforms must be lists of SPECs")


@dataclass(frozen=True)
class Picture:
    """One row of the figure that ``benchbox show`` draws.

    Parameters
    ----------
    title : str
        The title of the row.
    panels : dict of str to array
        Each panel by its title: an ``(H, W)`` image, an ``(H, W, 3)`` colour image, or a curve.
    surface : tuple of two str, optional
        If given, ``(H, W)`` panels are drawn as 3-D surfaces, with these labels for their rows and columns.

    Examples
    --------
    >>> mask = np.tri(32, dtype=bool)
    >>> picture = benchbox.Picture("Projections", {"rows": mask.sum(axis=1), "columns": mask.sum(axis=0)})
    """

    title: str
    panels: Mapping[str, Array]
    _: KW_ONLY
    surface: tuple[str, str] | None = None


class DescriptorOptions(TypedDict, total=False):
    """The options that all of `Descriptor`'s constructors take."""

    action: "Defaults | Descriptor"
    gait: "Defaults | Descriptor"
    shape: "Defaults | Descriptor | str"
    cache: bool
    nogil: bool
    steps: Callable[..., Sequence[Picture]]
    developed_on: Sequence[str]
    reference: str
    libraries: Sequence[str]
    outside_data: bool
    feature_names: Callable[..., Sequence[str]]
    unordered: bool
    subjects: bool
    distance: Callable[[Array, Array], float]


@dataclass(frozen=True, eq=False)
class Descriptor(Component):
    """A function from masks to features.

    Create one with `per_frame`, `per_window`, `per_clip` or `trained`. They all take the options below.

    Parameters
    ----------
    name : str
        The name that selects it in a SPEC.
    function : callable
        The function. Its keyword-only arguments are the descriptor's parameters.
    action, gait, shape : Defaults or Descriptor, optional
        Its default settings for that task, or another descriptor of the same name that does the task in its place.
        ``shape`` may also be a sentence that says why it cannot describe a still shape.
    unordered : bool, default False
        Whether it returns a set of local vectors ``(N, D)`` whose order has no meaning.
    distance : callable, optional
        ``distance(probe_features, gallery_features)``, if it has a distance of its own.
    feature_names : callable, optional
        It gets every parameter by keyword, and returns a name for each feature. For a sequence or a set, it names
        the features of one row.
    cache : bool, default False
        Whether its features may be kept between runs.
    nogil : bool, default False
        Whether it is thread-safe and spends its time outside Python's global interpreter lock. If so, it runs in
        threads, and otherwise in processes.
    steps : callable, optional
        It gets a window's ``(T, H, W)`` masks and every parameter by keyword, and returns a list of `Picture` for
        ``benchbox show``.
    subjects : bool, default False
        For a trained descriptor, whether ``fit`` also gets each window's subject, as ``groups``.
    outside_data : bool, default False
        Whether it was trained on real data other than the dataset that is scored. Leaderboards mark such entries.
    libraries : list of str, optional
        The names, as pip knows them, of the libraries that it needs. Results record their versions.
    developed_on : list of str, optional
        The datasets, or people as ``dataset/subject``, that its defaults were tuned on.
    reference : str, optional
        BibTeX entries for the papers that it implements.

    Examples
    --------
    >>> def area(mask):
    ...     return [mask.sum()]
    >>> descriptor = benchbox.Descriptor.per_frame("area", area, feature_names=lambda: ["area"])
    """

    kind = "descriptor"

    scope: Literal["frame", "window", "clip", "dataset"]
    """What one call describes. For a dataset, `function()` returns precomputed features by the clips' names."""
    _: KW_ONLY
    sequence: bool | None = None
    """Whether a window's features are `(T, D)` and not a vector. If it is None, a trial call finds out."""
    unordered: bool = False
    distance: Callable[[Array, Array], float] | None = None
    feature_names: Callable[..., Sequence[str]] | None = None
    batch_size: int | None = None
    max_frames: int | Callable[..., int | None] | None = None
    learns: bool = False
    """Whether it is trained inside each split."""
    subjects: bool = False
    outside_data: bool = False
    action: "Defaults | Descriptor" = Defaults()
    gait: "Defaults | Descriptor" = Defaults()
    shape: "Defaults | Descriptor | str" = Defaults()
    cache: bool = False
    nogil: bool = False
    steps: Callable[..., Sequence[Picture]] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(self.for_task(task).name != self.name for task in TASKS):
            raise TypeError(f"a descriptor that does a task for {self.name!r} must have its name")
        if self.batch_size is not None and self.batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {self.batch_size}")

    @classmethod
    def per_frame(
        cls,
        name: str,
        function: Callable[..., Any],
        *,
        batch_size: int | None = None,
        max_frames: int | Callable[..., int | None] | None = None,
        **options: Unpack[DescriptorOptions],
    ) -> Self:
        """Create a descriptor of single frames.

        Parameters
        ----------
        name : str
            The name that selects it in a SPEC.
        function : callable
            ``function(mask)`` maps one ``(H, W)`` mask to a vector or, with ``unordered=True``, to a set of vectors.
        batch_size : int, optional
            If given, the function gets a list of up to this many masks, and returns an ``(N, D)`` array with a row
            for each. The masks differ in size and may come from different clips, so a row must depend on its own
            mask alone.
        max_frames : int or callable, optional
            Describe only this many evenly spaced frames of each clip. Every other frame gets the features of the
            nearest of them. A function gets every parameter by keyword and returns the number. None or 0 means all.
        **options
            The options that `Descriptor` lists.

        Returns
        -------
        Descriptor
        """
        return cls(name, function, "frame", sequence=True, batch_size=batch_size, max_frames=max_frames, **options)

    @classmethod
    def per_window(
        cls,
        name: str,
        function: Callable[..., Any],
        *,
        sequence: bool | None = None,
        **options: Unpack[DescriptorOptions],
    ) -> Self:
        """Create a descriptor of windows.

        Parameters
        ----------
        name : str
            The name that selects it in a SPEC.
        function : callable
            ``function(masks)`` maps a window's ``(T, H, W)`` masks to a vector or a ``(T, D)`` sequence.
        sequence : bool, optional
            Whether it returns a sequence. By default, a trial call finds out.
        **options
            The options that `Descriptor` lists.

        Returns
        -------
        Descriptor
        """
        return cls(name, function, "window", sequence=sequence, **options)

    @classmethod
    def per_clip(
        cls,
        name: str,
        function: Callable[..., Any],
        *,
        sequence: bool | None = None,
        **options: Unpack[DescriptorOptions],
    ) -> Self:
        """Create a descriptor that describes all the windows of a clip in one call, to share work between them.

        Parameters
        ----------
        name : str
            The name that selects it in a SPEC.
        function : callable
            ``function(masks, spans)`` gets a clip's masks and each window's ``(start, stop)``, and returns the
            features of each window.
        sequence : bool, optional
            Whether a window's features are a sequence. By default, a trial call finds out.
        **options
            The options that `Descriptor` lists.

        Returns
        -------
        Descriptor
        """
        return cls(name, function, "clip", sequence=sequence, **options)

    @classmethod
    def trained(cls, name: str, function: Callable[..., Any], **options: Unpack[DescriptorOptions]) -> Self:
        """Create a descriptor that is trained on the masks of each split's training clips.

        Parameters
        ----------
        name : str
            The name that selects it in a SPEC.
        function : callable
            ``function()`` returns a new estimator with ``fit(windows, labels)`` and ``transform(windows)``, where
            ``windows`` is a list of ``(T, H, W)`` masks.
        **options
            The options that `Descriptor` lists.

        Returns
        -------
        Descriptor
        """
        return cls(name, function, "window", sequence=False, learns=True, **options)

    def declaration_for(self, task: Task) -> "Defaults | Descriptor | str":
        """Return what was given as `action`, `gait` or `shape`."""
        return {"action": self.action, "gait": self.gait, "shape": self.shape}[task]

    def for_task(self, task: Task) -> "Descriptor":
        """Return the descriptor that does this task: usually this one."""
        declaration = self.declaration_for(task)
        return declaration if isinstance(declaration, Descriptor) else self

    def defaults(self, task: Task) -> Defaults:
        """Return its default settings for a task, or raise `InputError` if it cannot do the task."""
        declaration = self.declaration_for(task)
        if isinstance(declaration, Descriptor):
            return declaration.defaults(task)
        if isinstance(declaration, str):
            raise InputError(f"descriptor {self.name!r} cannot do the task {task}: {declaration}")
        if declaration.classifier:
            return declaration
        return replace(declaration, classifier="match" if self.distance else TASKS[task].classifier)


@dataclass(frozen=True, eq=False)
class Filter(Component):
    """A function from masks to masks, which cleans or damages a clip before it is described.

    Parameters
    ----------
    name : str
        The name that selects it in a SPEC.
    function : callable
        ``function(masks)`` gets a clip's whole frames ``(T, H, W)``, none of them blank, and returns masks of any size.
    seeded : bool, default False
        Whether it is called as ``function(masks, rng)``, with a generator seeded by the run's seed and the clip.
    mirrors : bool, default False
        Whether it may swap left and right. If so, it is not used where the direction of travel is a class.
    cache : bool, default False
        Whether the features of its output may be kept between runs.
    nogil : bool, default False
        Whether it is thread-safe, and either quick or outside Python's global interpreter lock.
    cropped : bool, default False
        Whether it needs only the bounding box of the clip's silhouettes, which saves time on large frames.
    neutral : float, default 0
        The level at which it changes nothing. Robustness curves draw the clean score there.

    Examples
    --------
    >>> every_other_frame = benchbox.Filter("every-other-frame", lambda masks: masks[::2])
    """

    kind = "filter"

    _: KW_ONLY
    seeded: bool = False
    mirrors: bool = False
    cache: bool = False
    nogil: bool = False
    cropped: bool = False
    neutral: float = 0


@dataclass(frozen=True, eq=False)
class Learner(Component):
    """The fields that transforms and classifiers share. `function()` returns a new scikit-learn-style estimator."""

    _: KW_ONLY
    sequences: bool = False
    sets: bool | Callable[..., bool] = False
    subjects: bool = False
    nogil: bool = False


@dataclass(frozen=True, eq=False)
class Transform(Learner):
    """An estimator that maps features to features, and is fitted inside each split.

    Parameters
    ----------
    name : str
        The name that selects it in a SPEC.
    function : callable or estimator
        ``function()`` returns a new estimator with ``fit(X, y)`` and ``transform(X)``. ``X`` is a matrix with a row for
        each window. ``transform`` returns a matrix or, if ``X`` is a list, a matrix or a list.
    sequences, sets, subjects, nogil
        The same as for `Classifier`.
    blocks : bool, default False
        Whether ``fit`` gets ``X`` as `Rows` on disk. ``transform`` always gets one block of rows at a time.
    within_windows : bool or callable, default False
        Whether it works only on the steps inside a window, so that it is skipped when the features are vectors. A
        function gets every parameter by keyword.

    Examples
    --------
    >>> from sklearn.preprocessing import RobustScaler
    >>> transform = benchbox.Transform("robust-scale", RobustScaler())
    """

    kind = "transform"

    _: KW_ONLY
    blocks: bool = False
    within_windows: bool | Callable[..., bool] = False


@dataclass(frozen=True, eq=False)
class Classifier(Learner):
    """An estimator that maps features to labels, and is fitted inside each split.

    Parameters
    ----------
    name : str
        The name that selects it in a SPEC.
    function : callable or estimator
        ``function()`` returns a new estimator with ``fit(X, y)`` and ``predict(X)``. ``X`` is a matrix with a row for
        each window. If it has ``classes_`` and ``decision_function`` or ``predict_proba``, those give the ranks and
        break tied votes.
    sequences : bool, default False
        Whether ``X`` is a list of ``(T, D)`` arrays: each window's steps or, if windows are vectors, each clip's
        windows.
    sets : bool or callable, default False
        Whether ``X`` is such a list and the order of the rows does not matter. A function gets every parameter by
        keyword.
    subjects : bool, default False
        Whether ``fit`` also gets each row's subject, as ``groups``.
    nogil : bool, default False
        Whether it is thread-safe and spends its time outside Python's global interpreter lock.
    requires : callable, optional
        It gets the length of a feature vector, and raises `InputError` if such features cannot be classified.
    descriptor_distance : bool, default False
        Whether it only has ``class_scores``, and gets its distances from the descriptor's ``distance``.

    Examples
    --------
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> classifier = benchbox.Classifier("forest", RandomForestClassifier())
    """

    kind = "classifier"

    _: KW_ONLY
    requires: Callable[[int], None] | None = None
    descriptor_distance: bool = False


@dataclass(frozen=True, eq=False)
class Reranker(Component):
    """A function that improves the distances of a retrieval, using the distances among all the shapes.

    Parameters
    ----------
    name : str
        The name that selects it in a SPEC.
    function : callable
        ``function(distances)`` maps the square matrix of distances among all the clips to a new one.
    sparse : bool, default False
        Whether ``function(graph)`` instead takes a ``NeighbourGraph`` and returns a function that reranks a block of
        queries, so that memory does not grow with the number of pairs.

    Examples
    --------
    >>> reranker = benchbox.Reranker("symmetric", lambda distances: (distances + distances.T) / 2)
    """

    kind = "reranker"

    _: KW_ONLY
    sparse: bool = False


@dataclass(frozen=True, eq=False)
class Loader(Component):
    """A function that loads a dataset.

    Parameters
    ----------
    name : str
        The name that selects it with ``--dataset``.
    function : callable
        ``function(path)`` reads a `Dataset` from the path of ``--data``. If it needs no files, it takes no path.

    Examples
    --------
    >>> loader = benchbox.Loader("my-clips", lambda path: benchbox.Dataset(read_my_clips(path)))
    """

    kind = "dataset"


@dataclass(frozen=True, eq=False)
class Windows(Component):
    """A function that cuts a clip into windows.

    Parameters
    ----------
    name : str
        The name that selects it in a SPEC.
    function : callable
        ``function(masks)`` returns each window's ``(start, stop)``. If a window runs past the last frame, that frame
        is repeated.
    length : callable, optional
        If all windows have the same length, a function that gets every parameter by keyword and returns it.
    whole : bool, default False
        Whether the whole clip is one window, across any gaps. Other windows never cross a long gap.
    resolve : callable, optional
        It gets every parameter by keyword, and returns the values of those whose defaults depend on others, so that
        results can record them.

    Examples
    --------
    >>> first_second = benchbox.Windows("first-second", lambda masks: [(0, 25)], length=lambda: 25)
    """

    kind = "windows"

    _: KW_ONLY
    length: Callable[..., int] | None = None
    whole: bool = False
    resolve: Callable[..., Mapping[str, Any]] | None = None


@dataclass(frozen=True, eq=False)
class Protocol(Component):
    """A function that divides a dataset's clips into training and test clips.

    Parameters
    ----------
    name : str
        The name that selects it in a SPEC.
    function : callable
        ``function(clips, task)`` gets a list of `ClipInfo` and returns a list of `Split`.
    inner : callable, optional
        ``inner(clips, split, task)`` splits the training clips of one split, for ``--tune``. By default, the people
        of its gallery are divided into folds.
    notes : callable, optional
        ``notes(clips, splits, task)`` returns sentences that are printed with the scores.
    by_view : bool, default False
        Whether each split is named after its gallery's view, and scores are also averaged over pairs of views.
    unit : str, default "subject"
        What counts as one independent observation in intervals and significance tests.
    shares_recordings : bool, default False
        Whether a split may train on the recordings of its test clips.
    retrieval : bool, default False
        Whether the test clips are in the gallery, and each ranks all of it except its own subject and recording.

    Examples
    --------
    >>> def last_person(clips, task):
    ...     test = tuple(index for index, clip in enumerate(clips) if clip.subject == clips[-1].subject)
    ...     training = tuple(index for index in range(len(clips)) if index not in test)
    ...     return [benchbox.Split("last", fit=training, gallery=training, probe=test)]
    >>> protocol = benchbox.Protocol("last-person", last_person)
    """

    kind = "protocol"

    _: KW_ONLY
    inner: Callable[[Sequence[ClipInfo], Split, Task], Sequence[Split]] | None = None
    notes: Callable[[Sequence[ClipInfo], Sequence[Split], Task], Iterable[str]] | None = None
    by_view: bool = False
    unit: Unit = "subject"
    shares_recordings: bool = False
    retrieval: bool = False
