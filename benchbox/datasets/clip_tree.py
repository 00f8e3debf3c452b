"""Clips or shapes whose paths say what they are: as SUBJECT/LABEL/CLIP, CLASS/IMAGE or a user's pattern."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchbox.core.clips import Clip, Dataset
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.datasets import caveats, decoding, layouts, still_images
from benchbox.datasets.builtin import muhavi
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.formats import names, readers, walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.formats.subtraction import Segmentation
from benchbox.datasets.frames import Segmenter
from benchbox.datasets.patterns import Pattern
from benchbox.datasets.read_settings import ReadSettings
from benchbox.datasets.where import ClipSelector

PART_OF_A_SPLIT = re.compile(
    r"(train(ing)?|test(ing)?|validation|gallery|probes?|query)[-_ ]?(set|data)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Tree:
    pattern: Pattern
    title: str
    expected: str
    still: bool = False

    @property
    def noun(self) -> str:
        return "shapes" if self.still else "clips"

    def clip(self, root: str, where: str) -> Clip | None:
        if self == CLIPS:
            for layout in (layouts.MUHAVI_COMPOSITE, layouts.MUHAVI):
                if facts := layout.facts(where):
                    return muhavi.described(**facts)
        return self.pattern.clip(where.removeprefix(root)) if where.startswith(root) else None


CLIPS = Tree(
    Pattern("{subject}/{label}/*"),
    "SUBJECT/LABEL/CLIP",
    "expected SUBJECT/LABEL/CLIP, where CLIP is a folder of images, a video or an array, "
    "or a CSV file with the columns path, subject and label, or names that folder:pattern describes",
)
SHAPES = Tree(
    Pattern("{label}/*"),
    "CLASS/IMAGE",
    "expected CLASS/IMAGE, or a CSV file with the columns path and label, or names that folder:pattern describes",
    still=True,
)


def arranged(pattern: str | None, *, still: bool) -> Tree:
    if pattern is None:
        return SHAPES if still else CLIPS
    ends_at = "an image" if still else "a folder of images, a video or an array"
    return Tree(
        Pattern(pattern), pattern, f"expected {pattern}, which ends at {ends_at}; */ stands for any folder", still
    )


def read(
    path: Path, paths: Sequence[str], pattern: str | None, reading: ReadSettings, selected: ClipSelector
) -> Dataset:
    tree, how = arranged(pattern, still=reading.still), reading.how
    # An archive's own name counts as a folder, as it may be its subject's.
    root = names.absolute_posix_path(path if path.is_dir() else path.parent).rstrip("/") + "/"
    walked = walk.SourceFinder(lambda where: tree.clip(root, where), still=tree.still)
    empty = []

    def jobs() -> Iterator[tuple[Clip, Source, bool]]:
        for source in walked.sources(paths):
            clip = tree.clip(root, source.where)
            assert clip is not None
            if source.files:
                yield clip, source, selected(clip)
            else:
                empty.append(clip)

    def decode(job: tuple[Clip, Source, bool]) -> DecodedClip:
        clip, source, needed = job
        if tree.still:
            return still_images.decode_still(clip, source, reading.foreground)
        return decoded(clip, source, how) if needed else glanced(clip, source, how)

    full = list(decoding.map_with_progress(decode, jobs()))
    if not full:
        holding = layouts.holding(path, walked.passed + walked.unread)
        raise InputError(f"found no {tree.noun} in {path}; {tree.expected}. {holding}")
    check_depth(tree, [one.where.removeprefix(root) for one in full if tree != CLIPS or not one.clip.recording])
    found = decoding.drop_duplicate_names(full)
    clips = [one.clip for one in found]
    check_not_split(path, tree, clips)
    notes = caveats.background_subtraction_notes(
        sum(one.subtracted for one in found), how.silhouettes
    ) + caveats.long_gap_notes(found)
    notes += caveats.polarity_notes(found) + passed_over(tree, root, walked.passed) + unread(tree, walked.unread, full)
    return Dataset(clips, absent=caveats.missing_clips(empty, clips), notes=notes)


def decoded(clip: Clip, source: Source, how: Segmentation) -> DecodedClip:
    one = decoding.decode_clip(clip, source, how)
    if how.background is None:
        decoding.require_complete_bodies([one])
    return one


def glanced(clip: Clip, source: Source, how: Segmentation) -> DecodedClip:
    """A clip that is not selected. Reports still count it if it is footage, which a few of its frames tell."""
    with readers.open_reader(source) as reader:
        return replace(decoding.unselected_clip(clip, source), subtracted=Segmenter(reader, how).subtracts)


def passed_over(tree: Tree, root: str, passed: Sequence[str]) -> list[str]:
    if not passed:
        return []
    first = names.clip_name_of((passed[0] + "/").removeprefix(root)).rstrip("/") or "images at the top"
    return [f"Left out, as outside {tree.title}: {len(passed)}, the first being {first}."]


def unread(tree: Tree, files: Sequence[str], found: Sequence[DecodedClip]) -> list[str]:
    """The note for files of unknown kinds that lie as deep as a clip, and for lists of clips that were not used."""
    depth = min(one.where.count("/") for one in found)
    strays = [
        names.portable_path("/".join(file.split("/")[depth + 1 - len(tree.pattern.levels) :]) or Path(file).name)
        for file in files
        if file.count("/") >= depth or Path(file).stem.lower() == "clips"
    ]
    return (
        [f"Files among the {tree.noun} that were not read: {len(strays):,} ({abbreviated_list(strays, 3)})."]
        if strays
        else []
    )


def check_depth(tree: Tree, paths: Sequence[str]) -> None:
    """Refuse a tree with further levels, whose folders would be mistaken for subjects or classes."""
    tops: dict[tuple[str, ...], str] = {}
    for path in paths:
        depth = tree.pattern.named(path).count("/") + 1 - len(tree.pattern.levels)
        *above, first = path.split("/")[: depth + 1]
        archives = [part for part in above if names.has_extension(part, names.ARCHIVES)]
        wrappers = set(map(names.clip_name_of, [*archives, first]))
        tops.setdefault(tuple(part for part in above if names.clip_name_of(part) not in wrappers), path)
    if len(tops) > 1:
        one, other, *_ = tops.values()
        raise InputError(f"{one} and {other} do not lie in one tree; {tree.expected}")


def check_not_split(path: Path, tree: Tree, clips: Sequence[Clip]) -> None:
    folders = {clip.label if tree.still else clip.subject for clip in clips}
    parts = sorted(filter(PART_OF_A_SPLIT.fullmatch, folders))
    if tree.still and len(parts) < len(folders):  # Among other classes, `train` is a vehicle.
        return
    mistaken = "classes" if tree.still else "people, so that one person could be on both sides of a split"
    if parts:
        raise InputError(
            f"{path}: {' and '.join(map(repr, parts))} would be taken for {mistaken}; {tree.expected}. "
            "To keep your own split, give --protocol file:path=splits.csv"
        )
