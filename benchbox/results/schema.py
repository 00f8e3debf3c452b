"""What one run leaves behind. This is a stored format: every later release must read it."""

from typing import Any

from msgspec import Struct

from benchbox.core.clips import ClipInfo, Task
from benchbox.core.components import ComponentRecord
from benchbox.core.splits import Split, Unit
from benchbox.core.tasks import TASKS

FORMAT = 1


class DatasetInfo(Struct, frozen=True):
    name: str
    params: dict[str, Any]
    fingerprint: str
    where: list[str]
    task: Task
    directional: bool
    synthetic: bool
    absent: list[str]
    """Names of the clips that the published dataset should have and this copy lacks."""

    @property
    def named(self) -> ComponentRecord:
        return ComponentRecord(self.name, self.params)

    def marked(self, title: str) -> str:
        """A title for this data, which says if it is synthetic."""
        return f"{title} (synthetic)" if self.synthetic else title


class SplitsInfo(Struct, frozen=True, omit_defaults=True):
    fingerprint: str
    count: int
    listed: list[Split] | None = None
    """The splits of a user's own file or protocol, which cannot be derived again from the clips."""
    unit: Unit = "subject"
    """What counts as one independent observation."""
    shares_recordings: bool = False
    """Whether the protocol declares that it learns from the probes' recordings."""
    retrieval: bool = False
    excludes_own_subject: bool = False
    """In retrieval, whether some subject has several recordings, and its queries ranked none of them."""


class RankingSummary(Struct, frozen=True, array_like=True):
    """What the scores of retrieval need to know of one query, in a result too large to list every rank."""

    bulls_eye_hits: int
    """How many relevant clips are within the ranks that the bull's-eye score counts."""
    average_precision: float
    precision: list[float]
    """The interpolated precision at a recall of 0, 0.1, ... 1."""


class Prediction(Struct, frozen=True, omit_defaults=True):
    """One probe clip in one split. A clip with no usable frame has no prediction, and one window without any."""

    clip: str
    split: str
    predicted: str | None
    rank: int | None
    """The true class's place; None if it is not first and the classifier cannot rank it."""
    windows: list[str | None]
    nearest: list[tuple[str, float]] = []
    """Gallery clips and their distances. For a wrong answer, its match and the nearest of the true class; in retrieval,
    the first few."""
    relevant: list[int] = []
    """In retrieval, the places of the other clips of its class, counted from 1 and without itself."""
    summary: RankingSummary | None = None
    """Present if `relevant` is cut short."""
    gallery_ranks: list[int] = []
    """In gait with a single gallery, the ranks of the gallery clips of the probe's person, counted from 1."""


class Tally(Struct, frozen=True, omit_defaults=True):
    correct: int
    total: int
    accuracy: float
    mean_over_views: float | None = None
    """Under a gait protocol, the mean accuracy of the pairs of probe and gallery view, as gait papers give it."""


class Score(Struct, frozen=True):
    correct: int
    total: int
    accuracy: float
    mean_recall: float


class Retrieval(Struct, frozen=True):
    bulls_eye: float
    """The share of a query's class among twice as many nearest clips as it has, the query included."""
    mean_average_precision: float
    hits: list[int]
    """For each place, how many queries have a clip of their own class there."""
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
    window: Score
    clip: Score
    retrieval: Retrieval | None = None
    gallery_ranking: GalleryRanking | None = None


class Skipped(Struct, frozen=True):
    """What the harness mended or could not use, after filters, among the clips that were described."""

    blank_frames: int
    """Frames without a silhouette, which are dropped."""
    padded_clips: list[str]
    """Clips shorter than a window, whose last frame is repeated."""
    empty_clips: list[str]
    """Clips with no usable frame, which are wrong as probes and are not learned from."""


class FeatureInfo(Struct, frozen=True):
    size: int
    """Numbers per window before transforms; per step, if a learner takes sequences or sets."""
    steps: int | None
    """How many steps of a sequence were joined into a vector, if any were."""


class Timings(Struct, frozen=True):
    """Seconds on the clock by stage."""

    load: float
    describe: float
    classify: float
    per_frame: float | None
    """One worker's seconds to filter and describe a frame, the median over clips, cached ones too.

    None if any was not timed on this kind of `machine`, and for features that are trained or precomputed.
    """
    cached_clips: int
    jobs: int
    machine: str
    """Processor, cores and system: times compare only where this is equal."""


class PipelineRecord(Struct, frozen=True):
    """One descriptor's pipeline. In a fusion, the descriptor's parameters include its `weight`."""

    descriptor: ComponentRecord
    filters: list[ComponentRecord]
    transforms: list[ComponentRecord]
    classifier: ComponentRecord

    @property
    def components(self) -> list[ComponentRecord]:
        return [*self.filters, self.descriptor, *self.transforms, self.classifier]


class BiometricVerification(Struct, frozen=True):
    """How well one threshold on the scores tells true claims of identity from false ones."""

    genuine: int
    impostor: int
    equal_error_rate: float
    roc: list[tuple[float, float]]
    """At some shares of impostors accepted, the share of genuine claims accepted."""


class Result(Struct, frozen=True, kw_only=True):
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
    """With `--tune`, the SPECs chosen inside each split."""
    developed_on_data: bool
    """Whether any of its components' defaults, or its track, were chosen with this dataset's scores in view."""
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
    """The parts of a fusion. Its `descriptor` then joins their names and parameters."""
    verification: BiometricVerification | None = None
    track: str = "own"
    rerank: ComponentRecord | None = None
    outside_data: list[str] = []
    """What its descriptors were trained on besides this dataset, such as ImageNet."""

    def __repr__(self) -> str:
        score = self.scores.clip
        what = f"{self.descriptor.name} with {self.classifier.name} on {self.dataset.marked(self.dataset.name)}"
        return f"<Result: {what}, {self.protocol.name}: {score.correct} of {score.total} {self.noun}s>"

    @property
    def parts(self) -> list[PipelineRecord]:
        return self.fused or [PipelineRecord(self.descriptor, self.filters, self.transforms, self.classifier)]

    @property
    def identifies_people(self) -> bool:
        return TASKS[self.dataset.task].identifies_people

    @property
    def still(self) -> bool:
        return TASKS[self.dataset.task].still

    @property
    def noun(self) -> str:
        return "image" if self.still else "clip"

    @property
    def unit_names(self) -> tuple[str, str]:
        """What counts as one observation, and the plural."""
        subject = ("object", "objects") if self.still else ("person", "people")
        recording = (self.noun, f"{self.noun}s")
        return {"subject": subject, "label": ("class", "classes"), "recording": recording}[self.splits.unit]

    @property
    def windowed(self) -> bool:
        """Whether window scores say anything that clip scores do not."""
        return self.scores.window.total > self.scores.clip.total

    @property
    def by_view(self) -> bool:
        return "views" in self.breakdown

    @property
    def components(self) -> list[ComponentRecord]:
        """All that it ran, but the dataset."""
        perturbation = [self.perturb] if self.perturb else []
        reranker = [self.rerank] if self.rerank else []
        method = [component for part in self.parts for component in part.components]
        return [*perturbation, *method, self.windows, self.protocol, *reranker]
