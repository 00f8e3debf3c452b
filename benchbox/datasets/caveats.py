"""What every report must say of a copy of a dataset: what it lacks, and where its masks came from."""

from collections.abc import Iterable, Sequence

from benchbox.core.clips import Clip


def partial(**counts: tuple[int, int]) -> list[str]:
    """The note for a copy that has fewer of something, given how many it has and how many there should be."""
    short = [f"{have:,} of {full:,} {what}" for what, (have, full) in counts.items() if have < full]
    return [f"Partial: {', '.join(short)}."] if short else []


def lacking(expected: Iterable[Clip], clips: Sequence[Clip]) -> list[Clip]:
    names = {clip.name for clip in clips}
    return list({clip.name: clip for clip in expected if clip.name not in names}.values())


def extracted(count: int, method: str) -> list[str]:
    """The note for masks that were not given, since scores then also measure the extraction."""
    model = "a Gaussian mixture" if method == "mixture" else "a median background"
    return [f"Clips whose silhouettes were extracted from footage, with {model}: {count:,}."] if count else []
