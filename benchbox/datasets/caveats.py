"""What reports must say about a copy of a dataset: what it lacks, and where its masks came from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from benchbox.core.clips import LONG_GAP, Clip
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.core.grouping import group_by
from benchbox.datasets import still_images
from benchbox.datasets.decoding import MAX_LISTED_ERRORS, DecodedClip
from benchbox.datasets.read_settings import ReadSettings
from benchbox.datasets.store import StoredClip


def review_masks(decoded_clips: Sequence[DecodedClip], settings: ReadSettings) -> tuple[list[DecodedClip], list[str]]:
    """Take the decisions that need all of a user's clips at once.

    Returns the clips in the same order, with light and dark settled for still shapes, and the notes for reports.
    """
    require_whole_people(decoded_clips)
    subtracted_count = sum(decoded.subtracted for decoded in decoded_clips)
    notes = background_subtraction_notes(subtracted_count, settings.segmentation.silhouettes)
    return with_resolved_shades(decoded_clips), notes + long_gap_notes(decoded_clips)


def require_whole_people(decoded_clips: Sequence[DecodedClip]) -> None:
    """Refuse every video in which subtracting the median left only fragments in all of its clips."""
    footage = [decoded for decoded in decoded_clips if decoded.subtracted and isinstance(decoded.clip.load, StoredClip)]
    clips_by_video = group_by(footage, footage_path_of)
    bad_videos = [path for path, clips in clips_by_video.items() if all(clip.only_fragments for clip in clips)]
    if bad_videos:
        raise InputError(
            f"{abbreviated_list(bad_videos, MAX_LISTED_ERRORS)}: subtracting the median background from this footage "
            "leaves only fragments, as of a person who stays in place. Give a background, which is a video or an "
            "image of the empty scene, as folder:background=PATH or in a CSV file's column. If the frames are masks "
            "and not footage, say folder:silhouettes=masks"
        )


def footage_path_of(decoded: DecodedClip) -> str:
    assert isinstance(decoded.clip.load, StoredClip)
    return decoded.clip.load.origin.footage_path


def with_resolved_shades(decoded_clips: Sequence[DecodedClip]) -> list[DecodedClip]:
    """The shapes, with the opposite masks wherever the rest of the dataset overrules an image's own guess."""
    guesses = {index: decoded.shade_guess for index, decoded in enumerate(decoded_clips) if decoded.shade_guess}
    shades = still_images.resolve_shades([decoded_clips[index].where for index in guesses], list(guesses.values()))
    resolved = list(decoded_clips)
    for (index, guess), shade in zip(guesses.items(), shades, strict=True):
        decoded = resolved[index]
        if shade != guess.shade and decoded.opposite_masks:
            resolved[index] = replace(decoded, clip=replace(decoded.clip, load=decoded.opposite_masks))
    return resolved


def mask_origin_notes(clip_names: Sequence[str], masks: Sequence[StoredClip]) -> list[str]:
    """The notes on how the masks of the selected clips were read."""
    origins = dict(zip(clip_names, (stored.origin for stored in masks), strict=True))
    notes = []
    if partial := [name for name, origin in origins.items() if origin.partial_body]:
        notes.append(
            f"Clips whose silhouettes seem to show only part of a body: {count_and_examples(partial)}. Look at them "
            "with `benchbox data show`; lower folder:red, green and blue, or supply masks."
        )
    if cleaned := [name for name, origin in origins.items() if origin.cleaned]:
        notes.append(
            f"Images from which a margin, a frame or stray marks were removed: {count_and_examples(cleaned)}. "
            "To keep those, say folder:clean=false."
        )
    light = [name for name, origin in origins.items() if origin.guessed_shade == "light"]
    dark = [name for name, origin in origins.items() if origin.guessed_shade == "dark"]
    if light and dark:
        minority, reading = (dark, "dark on light") if len(dark) <= len(light) else (light, "light on dark")
        notes.append(
            f"Shapes that were read as {reading}, unlike the others: {count_and_examples(minority)}. "
            "If that is wrong, state folder:foreground."
        )
    return notes


def count_and_examples(names: Sequence[str]) -> str:
    return f"{len(names):,} ({abbreviated_list(names, 3)})"


def incomplete_copy_notes(**counts: tuple[int, int]) -> list[str]:
    """The note for a partial copy. Each keyword gives how many the copy has and how many were published."""
    shortfalls = [
        f"{present:,} of {published:,} {noun}" for noun, (present, published) in counts.items() if present < published
    ]
    return [f"Partial: {', '.join(shortfalls)}."] if shortfalls else []


def missing_clips(expected: Iterable[Clip], present: Sequence[Clip]) -> list[Clip]:
    """The expected clips whose names no present clip has, each once."""
    present_names = {clip.name for clip in present}
    return list({clip.name: clip for clip in expected if clip.name not in present_names}.values())


def background_subtraction_notes(clip_count: int, method: str) -> list[str]:
    """The note for masks that came from footage, since scores then also measure the background subtraction."""
    if not clip_count:
        return []
    model = "a Gaussian mixture" if method == "mixture" else "a median background"
    return [f"Clips whose silhouettes were segmented from footage, with {model}: {clip_count:,}."]


def long_gap_notes(decoded_clips: Sequence[DecodedClip]) -> list[str]:
    """The note for clips whose frame numbers skip some frames."""
    names = [decoded.clip.name for decoded in decoded_clips if decoded.missing_frames]
    if not names:
        return []
    missing_frames = sum(decoded.missing_frames for decoded in decoded_clips)
    note = f"Clips with gaps in their frame numbers: {count_and_examples(names)}. Frames missing: {missing_frames:,}."
    if long_gaps := sum(len(decoded.clip.breaks) for decoded in decoded_clips):
        note += f" Gaps of more than {LONG_GAP} frames, which no sliding window spans: {long_gaps:,}."
    return [note]
