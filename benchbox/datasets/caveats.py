"""What every report must say of a copy of a dataset: what it lacks, and where its masks came from."""

from collections.abc import Iterable, Sequence

from benchbox.core.clips import LONG_GAP, Clip
from benchbox.core.errors import abbreviated_list
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.read_settings import ReadSettings


def review_masks(decoded: Sequence[DecodedClip], settings: ReadSettings) -> tuple[list[DecodedClip], list[str]]:
    subtracted = background_subtraction_notes(sum(one.subtracted for one in decoded), settings.how.silhouettes)
    return list(decoded), subtracted + long_gap_notes(decoded) + polarity_notes(decoded)


def incomplete_copy_notes(**counts: tuple[int, int]) -> list[str]:
    """The note for a copy that has fewer of something, given how many it has and how many there should be."""
    short = [f"{have:,} of {full:,} {what}" for what, (have, full) in counts.items() if have < full]
    return [f"Partial: {', '.join(short)}."] if short else []


def missing_clips(expected: Iterable[Clip], clips: Sequence[Clip]) -> list[Clip]:
    names = {clip.name for clip in clips}
    return list({clip.name: clip for clip in expected if clip.name not in names}.values())


def background_subtraction_notes(count: int, method: str) -> list[str]:
    """The note for masks that were not given, since scores then also measure the background subtraction."""
    model = "a Gaussian mixture" if method == "mixture" else "a median background"
    return [f"Clips whose silhouettes were segmented from footage, with {model}: {count:,}."] if count else []


def polarity_notes(found: Sequence[DecodedClip]) -> list[str]:
    """The note for shapes read the other way round than most, as one that fills its image's border would be."""
    light, dark = ([one.clip.name for one in found if one.dark is shade] for shade in (False, True))
    names, way = (dark, "dark on light") if len(dark) <= len(light) else (light, "light on dark")
    if not names:
        return []
    return [
        f"Shapes that were read as {way}, unlike the others: {len(names):,} ({abbreviated_list(names, 3)}). "
        "If that is wrong, state folder:foreground."
    ]


def long_gap_notes(found: Sequence[DecodedClip]) -> list[str]:
    names = [one.clip.name for one in found if one.missing]
    if not names:
        return []
    missing, breaks = sum(one.missing for one in found), sum(len(one.clip.breaks) for one in found)
    note = (
        f"Clips with gaps in their frame numbers: "
        f"{len(names):,} ({abbreviated_list(names, 3)}). Frames missing: {missing:,}."
    )
    if breaks:
        note += f" Gaps of more than {LONG_GAP} frames, which no sliding window spans: {breaks:,}."
    return [note]
