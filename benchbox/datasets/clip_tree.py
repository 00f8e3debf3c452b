"""Clips arranged as SUBJECT/LABEL/CLIP."""

import re
from collections.abc import Sequence
from pathlib import Path

from benchbox.core.clips import Clip, Dataset, no_frames
from benchbox.core.errors import InputError, some
from benchbox.datasets import caveats, decoding, layouts, muhavi
from benchbox.datasets.decoding import Decoded
from benchbox.datasets.formats import names, walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.formats.subtraction import Segmentation

EXPECTED = (
    "expected SUBJECT/LABEL/CLIP, where CLIP is a folder of images, a video or an array, "
    "or a CSV file with the columns path, subject and label"
)
PART_OF_A_SPLIT = re.compile(
    r"(train(ing)?|test(ing)?|validation|gallery|probes?|query)[-_ ]?(set|data)?", re.IGNORECASE
)


def read(path: Path, paths: Sequence[str], how: Segmentation) -> Dataset:
    # An archive's own name counts as a folder, as it may be its subject's.
    root = names.absolute(path if path.is_dir() else path.parent).rstrip("/") + "/"

    def decode(source: Source) -> Decoded:
        clip = described(root, source.where)
        assert clip is not None
        if not source.files:
            return Decoded(source.where, clip)
        one = decoding.decode(clip, source, how)
        if how.background is None:
            decoding.check_whole([one])
        return one

    tree = walk.Walk(lambda where: described(root, where))
    everything = list(decoding.each(decode, tree.sources(paths)))
    full = [one for one in everything if one.clip.load is not no_frames]
    if not full:
        raise InputError(f"found no clips in {path}; {EXPECTED}. {layouts.holding(path, tree.passed + tree.unread)}")
    check_depth([one.where.removeprefix(root) for one in full if not one.clip.recording])
    found = decoding.distinct(full)
    clips = [one.clip for one in found]
    check_people(path, clips)
    notes = caveats.subtracted(sum(one.subtracted for one in found), how.silhouettes) + caveats.gaps(found)
    notes += passed_over(root, tree.passed) + unread(tree.unread, full)
    return Dataset(clips, absent=caveats.lacking((one.clip for one in everything), clips), notes=notes)


def described(root: str, where: str) -> Clip | None:
    for layout in (layouts.MUHAVI_COMPOSITE, layouts.MUHAVI):
        if facts := layout.facts(where):
            return muhavi.described(**facts)
    parts = names.name_of(where.removeprefix(root)).split("/")[-3:]
    if not where.startswith(root) or len(parts) < 3:
        return None
    return Clip("/".join(parts), parts[0], parts[1])


def passed_over(root: str, passed: Sequence[str]) -> list[str]:
    if not passed:
        return []
    first = names.name_of((passed[0] + "/").removeprefix(root)).rstrip("/") or "images at the top"
    return [f"Left out, as outside SUBJECT/LABEL/CLIP: {len(passed)}, the first being {first}."]


def unread(files: Sequence[str], found: Sequence[Decoded]) -> list[str]:
    """The note for files of unknown kinds that lie as deep as a clip, and for lists of clips that were not used."""
    depth = min(one.where.count("/") for one in found)
    strays = [
        names.text("/".join(file.split("/")[depth - 2 :]) or Path(file).name)
        for file in files
        if file.count("/") >= depth or Path(file).stem.lower() == "clips"
    ]
    return [f"Files among the clips that were not read: {len(strays):,} ({some(strays, 3)})."] if strays else []


def check_depth(paths: Sequence[str]) -> None:
    """Refuse a tree with further levels, whose folders would be mistaken for subjects."""
    tops: dict[tuple[str, ...], str] = {}
    for path in paths:
        *above, subject, _, _ = path.split("/")
        archives = [part for part in above if names.is_a(part, names.ARCHIVES)]
        wrappers = set(map(names.name_of, [*archives, subject]))
        tops.setdefault(tuple(part for part in above if names.name_of(part) not in wrappers), path)
    if len(tops) > 1:
        one, other, *_ = tops.values()
        raise InputError(f"{one} and {other} do not lie in one tree; {EXPECTED}")


def check_people(path: Path, clips: Sequence[Clip]) -> None:
    if parts := sorted(filter(PART_OF_A_SPLIT.fullmatch, {clip.subject for clip in clips})):
        raise InputError(
            f"{path}: {' and '.join(map(repr, parts))} would be taken for people, so that one person could be on both "
            f"sides of a split; {EXPECTED}. To keep your own split, give --protocol file:path=splits.csv"
        )
