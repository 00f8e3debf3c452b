"""What a reader of a result's scores must know."""

from collections import Counter
from collections.abc import Iterator

from benchbox.core.errors import abbreviated_list
from benchbox.results.schema import Result


def result_notes(result: Result) -> Iterator[str]:
    yield from result.notes
    if result.developed_on_data:
        yield f"Defaults in this pipeline were chosen with scores on {result.dataset.name} in view."
    if result.tuned:
        choices = Counter(" ".join(specs) for specs in result.tuned.values())
        counted = [f"{choice} in {count}" for choice, count in choices.items()]
        yield f"Tuned inside each split: {abbreviated_list(counted)}."
    skipped = result.skipped
    if skipped.blank_frames and not result.still:
        yield f"Blank frames dropped: {skipped.blank_frames}."
    if skipped.padded_clips:
        yield (
            f"Clips shorter than a window, padded: "
            f"{len(skipped.padded_clips)} ({abbreviated_list(skipped.padded_clips)})."
        )
    if skipped.empty_clips:
        yield (
            f"Blank {result.noun}s, wrong as probes: "
            f"{len(skipped.empty_clips)} ({abbreviated_list(skipped.empty_clips)})."
        )
