"""The sentences that are printed with a result's scores."""

from collections import Counter
from collections.abc import Iterator

from benchbox.core.errors import abbreviated_list
from benchbox.results import retrieval
from benchbox.results.schema import Result

SYNTHETIC_NOTE = (
    "This data is synthetic: its scores say nothing about real data. "
    "To get some, run `benchbox data get weizmann` and add `--dataset weizmann`."
)


def result_notes(result: Result) -> Iterator[str]:
    """The notes that a result stores, followed by those that its other fields call for."""
    yield from result.notes
    if result.developed_on_data:
        yield f"Defaults in this pipeline were tuned on {result.dataset.name}, so its score there may be too high."
    if result.outside_data:
        descriptors = " and ".join(result.outside_data) if result.fused else "The descriptor"
        yield f"{descriptors} learned from real data outside this dataset."
    if retrieval.ranked_own_subject(result):
        yield "Each query also ranked the other images of its own subject, so the scores are too high. Run it again."
    if result.tuned:
        split_counts = Counter(" ".join(specs) for specs in result.tuned.values())
        choices = [f"{specs} in {count}" for specs, count in split_counts.most_common()]
        yield f"Tuning chose {abbreviated_list(choices)} of {len(result.tuned)} splits."
    skipped = result.skipped
    noun = "Images" if result.still else "Clips"
    if skipped.blank_frames and not result.still:
        yield f"Blank frames dropped: {skipped.blank_frames}."
    if skipped.padded_clips:
        yield (
            f"{noun} shorter than a window, padded by repeating the last frame: "
            f"{len(skipped.padded_clips)} ({abbreviated_list(skipped.padded_clips)})."
        )
    if skipped.empty_clips:
        yield (
            f"Blank {noun.lower()}, which count as errors when they are tested: "
            f"{len(skipped.empty_clips)} ({abbreviated_list(skipped.empty_clips)})."
        )
