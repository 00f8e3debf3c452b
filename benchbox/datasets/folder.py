"""A user's own recordings: a tree of clips, or a CSV file that lists them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from benchbox.core.clips import Clip, Dataset, Task, no_frames
from benchbox.core.components import Loader
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.datasets import caveats, clip_list, decoding, layouts, muhavi, store
from benchbox.datasets.formats import names, readers, walk
from benchbox.datasets.formats.subtraction import PASSES, THRESHOLD, Method, Passes, Segmentation, Threshold
from benchbox.datasets.formats.walk import Source
from benchbox.datasets.frames import Masker

EXPECTED = (
    "expected SUBJECT/LABEL/CLIP, where CLIP is a folder of images, a video or a .npy stack, "
    "or a CSV file, outside any archive, with the columns path, subject and label"
)


def folder(
    path: Path,
    *,
    task: Task = "action",
    directional: bool = False,
    numbering: Literal["position", "name"] = "position",
    silhouettes: Method = "auto",
    background: Path | None = None,
    red: Threshold = THRESHOLD,
    green: Threshold = THRESHOLD,
    blue: Threshold = THRESHOLD,
    dilations: Passes = PASSES,
    erosions: Passes = PASSES,
) -> Dataset:
    """Your own clips, in a tree SUBJECT/LABEL/CLIP or listed in a CSV file.

    task: for gait, the person is what is recognised, and LABEL is the condition
    directional: whether the direction of travel tells classes apart, so that clips must not be mirrored
    numbering: whether first and last count a clip's frames from 1, or are the numbers in its images' names
    silhouettes: use frames as masks, or subtract a median or Gaussian mixture; auto tells masks from footage
    background: a video or image of the empty scene, for clips that name none; else each clip's own median serves
    red: how far from the median background a moving pixel's red is, out of 255
    green: likewise for green
    blue: likewise for blue
    dilations: 3 x 3 dilations that join an extracted silhouette's parts
    erosions: 3 x 3 erosions that then bring it back to size
    """
    how = Segmentation(silhouettes, background, red, green, blue, dilations, erosions)
    sheet = find_sheet(path)
    dataset = clip_list.read(sheet, how, task, numbering) if sheet else tree(path, how)
    clips, absent = dataset.clips, dataset.absent
    if task == "gait":
        clips, absent = list(map(as_gait, clips)), list(map(as_gait, absent))
    check_spelling(sheet or path, clips)
    return replace(dataset, clips=clips, absent=absent, task=task, directional=directional)


def find_sheet(path: Path) -> Path | None:
    """The CSV file that lists the clips. Others, such as splits, may lie beside it."""
    if not path.is_dir():
        return None if names.is_a(path.name, names.KNOWN) else path
    children = sorted(child for child in path.iterdir() if not names.litter(child.name))
    if len(children) == 1 and children[0].is_dir() and not children[0].is_symlink():
        return find_sheet(children[0])
    found = [child for child in children if names.is_a(child.name, (".csv", ".tsv")) and clip_list.lists_clips(child)]
    if len(found) > 1:
        raise InputError(f"{path} has several lists of clips ({found[0].name}, {found[1].name}); give one to --data")
    return found[0] if found else None


def tree(path: Path, how: Segmentation) -> Dataset:
    backdrop = clip_list.files_of(how.background)
    paths = [file for file in walk.scan(path) if file not in backdrop]
    # An archive's own name counts as a folder, as it may be its subject's.
    root = names.absolute(path if path.is_dir() else path.parent).rstrip("/") + "/"

    def described(where: str) -> Clip | None:
        for layout in (layouts.MUHAVI_COMPOSITE, layouts.MUHAVI):
            if facts := layout.facts(where):
                return muhavi.described(**facts)
        parts = names.name_of(where.removeprefix(root)).split("/")[-3:]
        if not where.startswith(root) or len(parts) < 3:
            return None
        return Clip("/".join(parts), parts[0], parts[1])

    def decode(source: Source) -> tuple[str, Clip, bool]:
        clip = described(source.where) or Clip("", "", "")
        if not source.files:
            return source.where, clip, False
        with readers.opened(source) as reader:
            masker = Masker(reader, how)
            return source.where, replace(clip, load=decoding.whole(masker)), masker.filmed

    def read() -> Dataset:
        walker = walk.Walk(described)
        found = list(decoding.each(decode, walker.sources(paths)))
        full = [(where, clip) for where, clip, _ in found if clip.load is not no_frames]
        if not full:
            raise InputError(f"found no clips in {path}; {EXPECTED}. {layouts.holding(path, walker.passed)}")
        check_depth([where.removeprefix(root) for where, clip in full if not clip.recording])
        clips = decoding.distinct(full)
        notes = caveats.extracted(sum(filmed for *_, filmed in found), how.silhouettes)
        if walker.passed:
            first = names.name_of((walker.passed[0] + "/").removeprefix(root)).rstrip("/") or "images at the top"
            notes.append(f"Left out, as outside SUBJECT/LABEL/CLIP: {len(walker.passed)}, the first being {first}.")
        return Dataset(clips, absent=caveats.lacking((clip for _, clip, _ in found), clips), notes=notes)

    return store.remember(("folder", root, repr(how)), [*paths, *backdrop], read)


def check_depth(paths: list[str]) -> None:
    """Refuse a tree with further levels, whose folders would be mistaken for subjects."""
    tops: dict[tuple[str, ...], str] = {}
    for path in paths:
        *above, subject, _, _ = path.split("/")
        wrappers = {
            names.name_of(part) for part in (*(part for part in above if names.is_a(part, names.ARCHIVES)), subject)
        }
        tops.setdefault(tuple(part for part in above if names.name_of(part) not in wrappers), path)
    if len(tops) > 1:
        one, other, *_ = tops.values()
        raise InputError(f"{one} and {other} do not lie in one tree; {EXPECTED}")


def as_gait(clip: Clip) -> Clip:
    condition = clip.condition or ("" if clip.label == clip.subject else clip.label)
    return replace(clip, label=clip.subject, condition=condition)


def check_spelling(path: Path, clips: Sequence[Clip]) -> None:
    """One person under two spellings would be on both sides of a split."""
    for key in ("subject", "label", "view", "condition"):
        seen: dict[str, str] = {}
        for value in sorted({getattr(clip, key) for clip in clips}):
            if (other := seen.setdefault(unicodedata.normalize("NFKC", value).casefold().strip(), value)) != value:
                raise InputError(
                    f"{path}: the {key}s {other!r} and {value!r} look like one; spell them alike, or apart"
                )


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("folder", folder)]
