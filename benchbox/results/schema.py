"""The result of one run. This is a stored format, which every later release must be able to read.

A new field needs a default, so that stored results still open.
"""

from typing import Any

from msgspec import Struct

from benchbox.core.clips import ClipInfo, Task
from benchbox.core.components import ComponentRecord
from benchbox.core.splits import Split, Unit
from benchbox.core.tasks import TASKS

FORMAT = 1


class DatasetInfo(Struct, frozen=True):
    """Which data a run used."""

    name: str
    params: dict[str, Any]
    fingerprint: str
    """A digest of the clips' masks and metadata."""
    where: list[str]
    """The conditions that selected the clips."""
    task: Task
    directional: bool
    """Whether the direction of travel tells classes apart, so that no clip was mirrored."""
    synthetic: bool
    absent: list[str]
    """The names of the clips that the published dataset has and this copy lacks."""

    @property
    def loader_record(self) -> ComponentRecord:
        """The dataset's loader with its parameters."""
        return ComponentRecord(self.name, self.params)

    def mark_if_synthetic(self, title: str) -> str:
        """Add "(synthetic)" to a title for this data, if the data is synthetic."""
        return f"{title} (synthetic)" if self.synthetic else title


class SplitsInfo(Struct, frozen=True, omit_defaults=True):
    """Which splits a run used."""

    fingerprint: str
    """A digest of which clips each split trains on and tests on."""
    count: int
    listed: list[Split] | None = None
    """The splits of a user's own file or protocol, which cannot be derived again from the clips."""
    unit: Unit = "subject"
    """What counts as one independent observation."""
    shares_recordings: bool = False
    """Whether the protocol declares that it learns from the probes' recordings."""
    retrieval: bool = False
    """Whether each probe is a query that ranks the whole gallery."""
    excludes_own_subject: bool = False
    """In retrieval, whether some subject has several recordings, and its queries ranked none of them."""


class RankingSummary(Struct, frozen=True, array_like=True, gc=False):
    """What the scores of retrieval need to know about the ranking of one query."""

    bulls_eye_hits: int
    """How many relevant clips are within the ranks that the bull's-eye score counts."""
    average_precision: float
    precision: list[float]
    """The interpolated precision at a recall of 0, 0.1, ... 1."""


class Prediction(Struct, frozen=True, omit_defaults=True, gc=False):
    """The prediction for one probe clip in one split. A blank clip has no label, and one window without a label."""

    clip: str
    split: str
    predicted: str | None
    rank: int | None
    """The rank of the true class, from 1. It is None if that is not first and the classifier cannot rank it."""
    windows: list[str | None]
    """The label that was predicted for each of the clip's windows."""
    nearest: list[tuple[str, float]] = []
    """Gallery clips and their distances. For a wrong prediction, these are its match and the nearest clip of the true
    class. In retrieval, they are the first few of the ranking."""
    relevant: list[int] = []
    """In retrieval, the ranks of the other clips of the query's class, from 1. The query itself is not ranked."""
    summary: RankingSummary | None = None
    """In a result too large to list every rank, this is given and `relevant` stops at rank 40."""
    gallery_ranks: list[int] = []
    """In gait with a single gallery, the ranks of the gallery clips of the probe's person, from 1."""


class Tally(Struct, frozen=True, omit_defaults=True):
    """The correct predictions among a group of clips."""

    correct: int
    total: int
    accuracy: float
    mean_over_views: float | None = None
    """Under a gait protocol, the mean accuracy of the pairs of probe and gallery view, as gait papers give it."""


class Score(Struct, frozen=True):
    """The correct predictions among all the clips, or among all the windows."""

    correct: int
    total: int
    accuracy: float
    mean_recall: float
    """The mean of the accuracies of the classes."""


class Retrieval(Struct, frozen=True):
    """The scores of retrieval."""

    bulls_eye: float
    """The share of a query's class that is among its 2n nearest clips, for a class of n. The query counts in both."""
    mean_average_precision: float
    hits: list[int]
    """For each rank, how many queries have a clip of their own class there."""
    precision: list[float]
    """The mean interpolated precision at a recall of 0, 0.1, ... 1."""


class GalleryRanking(Struct, frozen=True):
    """The scores that OpenGait gives when all probes rank one gallery, as on Gait3D. All but `probes` are fractions."""

    probes: int
    """How many probes are scored. A probe whose person is not in the gallery is left out."""
    within_clips: dict[str, float]
    """For k of 1, 5 and 10, the share of probes with a clip of their person among the k nearest gallery clips."""
    within_people: dict[str, float]
    """For the same k, the share of probes whose person is among the k nearest people."""
    mean_average_precision: float
    mean_inverse_negative_penalty: float
    """mINP: the mean precision at the rank of the last clip of the probe's person."""


class Scores(Struct, frozen=True, omit_defaults=True):
    """The overall scores of a run."""

    window: Score
    clip: Score
    retrieval: Retrieval | None = None
    gallery_ranking: GalleryRanking | None = None


class Skipped(Struct, frozen=True):
    """What benchbox had to drop or pad, after the filters, among the clips that it described."""

    blank_frames: int
    """How many frames had no silhouette. They are dropped."""
    padded_clips: list[str]
    """The clips that are shorter than a window. Their last frame is repeated."""
    empty_clips: list[str]
    """The clips with no usable frame. They count as wrong when tested, and are not trained on."""


class FeatureInfo(Struct, frozen=True):
    """The size of the descriptor's features."""

    size: int
    """The numbers per window before any transform; or per time step, if a learner takes sequences or sets."""
    steps: int | None
    """How many time steps of a sequence were joined into a vector, if any were."""


class Timings(Struct, frozen=True):
    """The wall-clock time of each stage of a run, in seconds."""

    load: float
    describe: float
    classify: float
    per_frame: float | None
    """One worker's seconds to filter and describe a frame: the median over all clips, including cached ones.

    It is None if any clip was timed on another kind of `machine`, and for features that are trained or precomputed.
    """
    cached_clips: int
    jobs: int
    machine: str
    """The processor, cores and system. Times are comparable only where this is equal."""


class PipelineRecord(Struct, frozen=True):
    """One descriptor's pipeline. In a fusion, the descriptor's parameters include its `weight`."""

    descriptor: ComponentRecord
    filters: list[ComponentRecord]
    transforms: list[ComponentRecord]
    classifier: ComponentRecord

    @property
    def components(self) -> list[ComponentRecord]:
        """All the steps, in the order in which they run."""
        return [*self.filters, self.descriptor, *self.transforms, self.classifier]


class BiometricVerification(Struct, frozen=True):
    """How well one threshold on the scores tells true claims of identity from false ones."""

    genuine: int
    """The number of true claims."""
    impostor: int
    """The number of false claims."""
    equal_error_rate: float
    roc: list[tuple[float, float]]
    """Points of the ROC curve: a false accept rate, and the share of true claims that are accepted at it."""


class Result(Struct, frozen=True, kw_only=True):
    """Everything about one run: what was run, every prediction, and the scores.

    `benchbox.run` makes results, and `benchbox.read` reads them from their files. Only the main fields are listed.

    Attributes
    ----------
    dataset : DatasetInfo
        The dataset's name, parameters, task and fingerprint.
    descriptor, classifier, windows, protocol : ComponentRecord
        Each has a `name`, and `params` with the value of every parameter.
    filters, transforms : list of ComponentRecord
        In the order in which they ran.
    scores : Scores
        `scores.clip` and `scores.window` each have `accuracy`, `mean_recall`, `correct` and `total`. In retrieval,
        `scores.retrieval` has `bulls_eye` and `mean_average_precision`. All shares are fractions from 0 to 1.
    breakdown : dict
        The accuracy for each subject, label, view, condition and take.
    clips : list of ClipInfo
        The name and metadata of every clip.
    predictions : list of Prediction
        One for each probe clip in each split.
    notes : list of str
        What a reader of the scores must know.

    Examples
    --------
    >>> import benchbox
    >>> [result] = benchbox.run("hu", dataset="mannequin:people=3")
    >>> result.scores.clip.total
    30
    """

    format: int
    dataset: DatasetInfo
    descriptor: ComponentRecord
    filters: list[ComponentRecord]
    transforms: list[ComponentRecord]
    classifier: ComponentRecord
    windows: ComponentRecord
    protocol: ComponentRecord
    perturb: ComponentRecord | None
    seed: int
    tuned: dict[str, list[str]] | None
    """With `--tune`, the SPECs that were chosen inside each split."""
    developed_on_data: bool
    """Whether the defaults of any of its components, or its track, were tuned on this dataset."""
    scores: Scores
    breakdown: dict[str, dict[str, Tally]]
    notes: list[str]
    skipped: Skipped
    features: FeatureInfo
    timings: Timings
    versions: dict[str, str]
    splits: SplitsInfo
    clips: list[ClipInfo]
    predictions: list[Prediction]
    fused: list[PipelineRecord] = []
    """The pipelines of a fusion. The result's `descriptor` then joins their names and parameters."""
    verification: BiometricVerification | None = None
    track: str = "own"
    rerank: ComponentRecord | None = None
    outside_data: list[str] = []
    """The names of those of its descriptors that were trained on other data, such as ImageNet."""

    def __repr__(self) -> str:
        score, dataset = self.scores.clip, self.dataset.mark_if_synthetic(self.dataset.name)
        run = f"{self.descriptor.name} with {self.classifier.name} on {dataset}, {self.protocol.name}"
        return f"<Result: {run}: {score.correct} of {score.total} {self.noun}s>"

    @property
    def parts(self) -> list[PipelineRecord]:
        """The pipelines of the method: one, or several in a fusion."""
        return self.fused or [PipelineRecord(self.descriptor, self.filters, self.transforms, self.classifier)]

    @property
    def identifies_people(self) -> bool:
        """Whether the label is the person, as in gait."""
        return TASKS[self.dataset.task].identifies_people

    @property
    def still(self) -> bool:
        """Whether each clip is a single image."""
        return TASKS[self.dataset.task].still

    @property
    def noun(self) -> str:
        """What reports call one clip of this dataset."""
        return "image" if self.still else "clip"

    @property
    def unit_names(self) -> tuple[str, str]:
        """What reports call one independent observation, in the singular and the plural."""
        subject = ("object", "objects") if self.still else ("person", "people")
        recording = (self.noun, f"{self.noun}s")
        return {"subject": subject, "label": ("class", "classes"), "recording": recording}[self.splits.unit]

    @property
    def has_several_windows(self) -> bool:
        """Whether some clip has several windows, so that the window scores differ from the clip scores."""
        return self.scores.window.total > self.scores.clip.total

    @property
    def by_view(self) -> bool:
        """Whether the scores are broken down by pairs of probe and gallery view."""
        return "views" in self.breakdown

    @property
    def components(self) -> list[ComponentRecord]:
        """Every component of the run except the dataset."""
        perturbation = [self.perturb] if self.perturb else []
        reranker = [self.rerank] if self.rerank else []
        method = [component for part in self.parts for component in part.components]
        return [*perturbation, *method, self.windows, self.protocol, *reranker]
