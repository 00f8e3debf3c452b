"""Clips or shapes whose paths give their labels: as SUBJECT/LABEL/CLIP, as CLASS/IMAGE, or by a user's pattern."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from benchbox.core.clips import Clip, Dataset
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.datasets import caveats, decoding, frames, layouts
from benchbox.datasets.builtin import muhavi
from benchbox.datasets.data_files import DataFiles
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.folder_options import FolderOptions
from benchbox.datasets.formats import names, walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.loading import check_shape_count
from benchbox.datasets.patterns import PathPattern
from benchbox.datasets.read_settings import ReadSettings
from benchbox.datasets.unread_formats import describe_contents, unread_format_message
from benchbox.datasets.where import ClipSelector

SPLIT_FOLDER_NAME = re.compile(
    r"(train(ing)?|test(ing)?|valid(ation)?|gallery|probes?|query)[-_ ]?(set|data)?", re.IGNORECASE
)


@dataclass(frozen=True)
class TreeLayout:
    """How the folders of a user's data are expected to be arranged."""

    pattern: PathPattern
    title: str
    expectation: str
    """The end of an error message, which says what was expected."""
    still: bool = False

    @property
    def item_noun(self) -> str:
        return "shapes" if self.still else "clips"

    def clip_at(self, root: str, path: str) -> Clip | None:
        """Return the clip, without masks, at a path below the root, or None if the path does not fit."""
        if self is SUBJECT_LABEL_CLIP:
            for layout in (layouts.MUHAVI_COMPOSITE, layouts.MUHAVI):
                if metadata := layout.metadata_in_path(path):
                    return muhavi.muhavi_clip(**metadata)
        return self.pattern.clip_at(path.removeprefix(root)) if path.startswith(root) else None


SUBJECT_LABEL_CLIP = TreeLayout(
    PathPattern("{subject}/{label}/*"),
    "SUBJECT/LABEL/CLIP",
    "expected SUBJECT/LABEL/CLIP, where CLIP is a folder of images, a video or an array, "
    "or a CSV file with the columns path, subject and label, or names that folder:pattern describes",
)
CLASS_IMAGE = TreeLayout(
    PathPattern("{label}/*"),
    "CLASS/IMAGE",
    "expected CLASS/IMAGE, or a CSV file with the columns path and label, or names that folder:pattern describes",
    still=True,
)


def layout_for_pattern(pattern: str | None, *, still: bool) -> TreeLayout:
    """Return the layout that the pattern describes, or without one the default layout."""
    if pattern is None:
        return CLASS_IMAGE if still else SUBJECT_LABEL_CLIP
    last_level = "an image" if still else "a folder of images, a video or an array"
    expectation = f"expected {pattern}, which ends at {last_level}; */ stands for any folder"
    return TreeLayout(PathPattern(pattern), pattern, expectation, still)


def read_labelled_tree(path: Path, files: DataFiles, options: FolderOptions, selected: ClipSelector) -> Dataset | None:
    """Decode the clips whose paths fit the layout. Return None if the files are not arranged by labels at all."""
    layout, root = layout_for_pattern(options.pattern, still=options.settings.still), files.root

    def clip_at(source_path: str) -> Clip | None:
        return layout.clip_at(root, source_path)

    finder = walk.SourceFinder(clip_at, still=layout.still)
    decoded, empty_clips = decode_sources(finder.sources(files.paths), clip_at, options.settings, selected)
    if not decoded and (options.pattern or not finder.unmatched_paths):
        raise nothing_found_error(path, layout, finder)
    # A lone subfolder beside a larger number of images, such as one for results, is not a class.
    is_mostly_flat = len(finder.unmatched_paths) > len(decoded) and len({item.clip.label for item in decoded}) < 2
    if not decoded or (is_mostly_flat and layout is CLASS_IMAGE):
        return None

    if layout is SUBJECT_LABEL_CLIP:  # MuHAVi's clips, which alone have a recording here, may lie at any depth.
        require_one_depth(layout, [item.where.removeprefix(root) for item in decoded if not item.clip.recording])
    else:
        require_one_depth(layout, [item.where.removeprefix(root) for item in decoded])
    unread_notes = unmatched_source_notes(layout, root, finder.unmatched_paths) + unread_file_notes(
        layout, finder, decoded
    )
    decoded, notes = caveats.review_masks(decoding.drop_duplicate_names(decoded), options.settings)
    clips = [item.clip for item in decoded]
    refuse_split_folders(path, layout, clips)
    return Dataset(clips, absent=caveats.missing_clips(empty_clips, clips), notes=notes + unread_notes)


def read_unlabelled_files(files: DataFiles, settings: ReadSettings, selected: ClipSelector) -> Dataset:
    """Decode every clip or shape, wherever it lies. Each is named by its path, and has the empty label."""

    def clip_at(source_path: str) -> Clip:
        below_root = source_path.removeprefix(files.root) if source_path.startswith(files.root) else None
        name = names.clip_name_of(below_root or posixpath.basename(source_path))
        return Clip(name, name if settings.still else "", "")

    is_one_clip = not settings.still and {posixpath.dirname(path) + "/" for path in files.paths} == {files.root}
    advice = "If each image is a shape of its own, use folder:task=shape."
    finder = walk.SourceFinder(bool, still=settings.still)
    try:
        decoded, _ = decode_sources(finder.sources(files.paths), clip_at, settings, selected)
    except InputError as error:
        if is_one_clip and len(files.with_extension(*names.IMAGES)) > 1:
            raise InputError(f"{str(error).rstrip('.')}. {advice}") from None
        raise
    decoded, notes = caveats.review_masks(decoding.drop_duplicate_names(decoded), settings)
    if files.root.rstrip("/") in (item.where for item in decoded):
        notes.append(f"The images in the folder were read as the frames of one clip. {advice}")
    layout = layout_for_pattern(None, still=settings.still)
    notes.append(f"The {layout.item_noun} have no labels, because they are not arranged as {layout.title}.")
    return Dataset([item.clip for item in decoded], notes=notes + unread_file_notes(layout, finder, decoded))


def decode_sources(
    sources: Iterator[Source], clip_at: Callable[[str], Clip | None], settings: ReadSettings, selected: ClipSelector
) -> tuple[list[DecodedClip], list[Clip]]:
    """Return the decoded clips, and the clips whose folders are empty."""
    empty_clips = []

    def decoding_jobs() -> Iterator[tuple[Clip, Source, bool]]:
        for count, source in enumerate(sources, 1):
            clip = clip_at(source.where)
            assert clip is not None
            if settings.still:
                check_shape_count(count)
            if source.files:
                yield clip, source, selected(clip)
            else:
                empty_clips.append(clip)

    def decode(job: tuple[Clip, Source, bool]) -> list[DecodedClip]:
        clip, source, is_selected = job
        if settings.still:
            return decoding.decode_shapes(clip, source, settings)
        if is_selected:
            return [decoding.decode_clip(clip, source, settings)]
        # Reports count an unselected clip if it is footage, which a few of its frames show.
        with frames.open_segmenter(source, settings) as segmenter:
            return [replace(decoding.unselected_clip(clip, source), subtracted=segmenter.subtracts)]

    return list(chain.from_iterable(decoding.map_with_progress(decode, decoding_jobs()))), empty_clips


def nothing_found_error(path: Path, layout: TreeLayout, finder: walk.SourceFinder) -> InputError:
    if not finder.unmatched_paths and (message := unread_format_message(finder.unknown_format_paths)):
        return InputError(message)
    contents = describe_contents(path, finder.unmatched_paths + finder.unknown_format_paths)
    return InputError(f"found no {layout.item_noun} in {path}; {layout.expectation}. {contents}")


def unmatched_source_notes(layout: TreeLayout, root: str, unmatched_paths: Sequence[str]) -> list[str]:
    if not unmatched_paths:
        return []
    first = names.clip_name_of((unmatched_paths[0] + "/").removeprefix(root)).rstrip("/") or "the images at the top"
    return [f"Files or folders left out because they do not fit {layout.title}: {len(unmatched_paths):,} ({first})."]


def unread_file_notes(layout: TreeLayout, finder: walk.SourceFinder, decoded: Sequence[DecodedClip]) -> list[str]:
    """Return the note for files of unknown kinds that lie as deep as a clip, and for unused lists of clips."""
    clip_depth = min(item.where.count("/") for item in decoded)
    first_named_level = clip_depth + 1 - len(layout.pattern.levels)
    unread_names = [
        names.portable_path("/".join(path.split("/")[first_named_level:]) or Path(path).name)
        for path in finder.unknown_format_paths
        if path.count("/") >= clip_depth or Path(path).stem.lower() == "clips"
    ]
    if not unread_names:
        return []
    examples = abbreviated_list(unread_names, 3)
    return [f"Files among the {layout.item_noun} that were not read: {len(unread_names):,} ({examples})."]


def require_one_depth(layout: TreeLayout, relative_paths: Sequence[str]) -> None:
    """Refuse a tree with further levels, whose folders would be mistaken for subjects or classes."""
    example_of_parent: dict[tuple[str, ...], str] = {}
    for path in relative_paths:
        extra_levels = layout.pattern.path_to_match(path).count("/") + 1 - len(layout.pattern.levels)
        *outer_folders, first_level = path.split("/")[: extra_levels + 1]
        # Unpacking often gives ann/ann/ or ann.zip/ann/, which is no further level.
        archives = [folder for folder in outer_folders if names.has_extension(folder, names.ARCHIVES)]
        wrappers = set(map(names.clip_name_of, [*archives, first_level]))
        parent = tuple(folder for folder in outer_folders if names.clip_name_of(folder) not in wrappers)
        example_of_parent.setdefault(parent, path)
    if len(example_of_parent) > 1:
        first_path, second_path, *_ = example_of_parent.values()
        raise InputError(f"{first_path} and {second_path} do not lie in one tree; {layout.expectation}")


def refuse_split_folders(path: Path | str, layout: TreeLayout, clips: Sequence[Clip]) -> None:
    """Refuse folders such as `train` and `test` in the place of subjects or classes."""
    # `val` alone may be a person's name.
    folders = {clip.label if layout.still else clip.subject for clip in clips} - {"val"}
    split_folders = sorted(filter(SPLIT_FOLDER_NAME.fullmatch, folders))
    if layout.still and len(split_folders) < len(folders):  # Among other classes, `train` is a vehicle.
        return
    if split_folders:
        mistaken_for = "classes" if layout.still else "people, so that one person could be on both sides of a split"
        raise InputError(
            f"{path}: {' and '.join(map(repr, split_folders))} would be taken for {mistaken_for}; "
            f"{layout.expectation}. To keep your own split, give --protocol file:path=splits.csv"
        )
