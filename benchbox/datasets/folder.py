"""The `folder` dataset: a user's own clips or shapes, in folders, in a list, or in annotation files."""

import inspect
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchbox.core import csv_file
from benchbox.core.clips import METADATA_KEYS, Clip, Dataset, Task
from benchbox.core.components import Loader
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.datasets import clip_list, clip_tree, store
from benchbox.datasets.data_files import (
    ANNOTATION_EXTENSIONS,
    DataFiles,
    files_on_disk,
    open_lone_archive,
)
from benchbox.datasets.folder_options import ColumnNames, CrowdRule, DataFormat, FolderOptions
from benchbox.datasets.formats import names, walk
from benchbox.datasets.formats.subtraction import PASSES, THRESHOLD, Method, Passes, Threshold
from benchbox.datasets.loading import check_shape_count
from benchbox.datasets.partition import Partition, assign_roles, parse_partition
from benchbox.datasets.patterns import PathPattern
from benchbox.datasets.read_settings import Foreground, Numbering, ObjectChoice, ReadSettings, TimeAxis
from benchbox.datasets.unread_formats import unread_format_message
from benchbox.datasets.where import ClipSelector

if TYPE_CHECKING:
    from benchbox.datasets.annotations.reading import AnnotationFiles

INSIGNIFICANT_CHARACTERS = re.compile(r"\x1b\[[\d;]*m|[\0-\x1f\u200b\ufeff]|\.0*$")
"""Colour codes, invisible characters, and a last point as in `walk.` or `12.0`."""
OPENGAIT_PATTERN = "{subject}/{view}/{take}"
"""How OpenGait arranges a dataset whose partition lists its probes, as in `0002/camid33_videoid2/seq0/seq0.pkl`."""


def folder(
    path: Path,
    selected: ClipSelector,
    *,
    task: Task = "action",
    pattern: str | None = None,
    labels: Path | None = None,
    id_column: str | None = None,
    label_column: str | None = None,
    subject_column: str | None = None,
    format: DataFormat = "auto",
    crowds: CrowdRule = "auto",
    partition: Path | None = None,
    gallery: str | None = None,
    foreground: Foreground = "auto",
    threshold: float | None = None,
    object: ObjectChoice = "auto",
    clean: bool = True,
    time_axis: TimeAxis = "auto",
    directional: bool | None = None,
    numbering: Numbering = "position",
    silhouettes: Method = "auto",
    background: Path | None = None,
    red: Threshold = THRESHOLD,
    green: Threshold = THRESHOLD,
    blue: Threshold = THRESHOLD,
    dilations: Passes = PASSES,
    erosions: Passes = PASSES,
) -> Dataset:
    """Your own clips or shapes: in folders, listed in a CSV file, or as COCO, YOLO, LabelMe or outline files.

    task: action reads SUBJECT/LABEL/CLIP; gait recognises the subject, and LABEL is the condition; shape reads
        CLASS/IMAGE, annotation files and outlines
    pattern: how the paths end, such as {label}/{subject}_{take} or {subject}/{condition}-{take}/{view}
    labels: a CSV file that gives the labels of the files or outlines in --data, by their names or ids
    id_column: the column of a CSV file that holds each clip's path or id, if it has no usual name such as path or id
    label_column: the column of a CSV file that holds the labels, if it is not called label
    subject_column: the column of a CSV file that holds the subjects, if it is not called subject
    format: which kind of file holds the shapes, if the folder has several kinds
    crowds: whether COCO objects with iscrowd=1 are kept; auto skips them, unless the tool marks every mask so
    partition: for gait, OpenGait's JSON file of the people to train on (TRAIN_SET) and to identify (TEST_SET)
    gallery: for a partition without a PROBE_SET, the names of the gallery's clips, such as */nm-0[1-4]/*
    foreground: whether the shape or person is the light part, the dark part, or the opaque part (alpha); auto decides
        from the images
    threshold: the value that divides dark from light, in the units of the file, such as 128 or 0.5; by default it is
        estimated
    object: in label images, the ID of the object to read; each makes every object a shape, and all merges them
    clean: whether to remove margins, frames and stray marks from images of still shapes
    time_axis: which axis of an array is time: first, last or its number; auto takes the first, or the last in a MATLAB
        file
    directional: whether the direction of travel tells classes apart, so that no clip may be mirrored; by default this
        is measured
    numbering: whether the columns first and last count a clip's frames from 1, or are the numbers in its images' names
    silhouettes: use the frames as masks, or subtract a median background or a Gaussian mixture; auto tells masks from
        camera footage
    background: a video or image of the empty scene, for clips that name none; by default each clip's own median
    red: how far a moving pixel's red must be from the median background, out of 255
    green: how far a moving pixel's green must be from the median background, out of 255
    blue: how far a moving pixel's blue must be from the median background, out of 255
    dilations: the number of 3 x 3 dilations that join the parts of a silhouette after background subtraction
    erosions: the number of 3 x 3 erosions that then bring the silhouette back to its size
    """
    mask_parameters: dict[str, Any] = {
        **{"foreground": foreground, "threshold": threshold, "object": object, "clean": clean, "time_axis": time_axis},
        **{"silhouettes": silhouettes, "dilations": dilations, "erosions": erosions},
        **{"red": red, "green": green, "blue": blue},
    }
    settings = ReadSettings.from_parameters(task, mask_parameters | {"background": background, "numbering": numbering})
    columns = ColumnNames(*(name and name.casefold() for name in (id_column, label_column, subject_column)))
    options = FolderOptions(settings, columns, pattern, labels, format, crowds)
    validate_options(options)
    gait_partition = parse_gait_partition(partition, gallery, task)
    if gait_partition and gait_partition.probes and not (pattern or labels or find_clip_list(path, options)):
        options = replace(options, pattern=OPENGAIT_PATTERN)

    def with_final_labels(clip: Clip) -> Clip:
        if task == "gait":
            clip = label_by_subject(clip)
        return clip if clip.subject else replace(clip, subject=clip.name)

    dataset = read_clips(path, options, lambda clip: selected(with_final_labels(clip)))
    defaults = inspect.signature(folder).parameters
    dataset = replace(
        dataset,
        clips=list(map(with_final_labels, dataset.clips)),
        absent=list(map(with_final_labels, dataset.absent)),
        task=task,
        directional=directional,
        read_parameters={name: value for name, value in mask_parameters.items() if value != defaults[name].default},
    )
    refuse_inconsistent_spellings(labels or path, dataset.clips)
    return apply_partition(dataset, gait_partition, gallery) if gait_partition else dataset


def guess_task(path: Path) -> Task:
    """Return `shape` for annotations, outlines, and images at most one folder deep, and otherwise `action`."""
    if not path.exists():
        return "action"
    with open_lone_archive(files_on_disk(path)) as files:
        if names.has_extension(path.name, (".yaml", ".yml")) or find_annotations(files, "auto"):
            return "shape"
        image_names = list(map(files.relative_name, files.with_extension(*names.IMAGES)))
        return "shape" if image_names and all(name.count("/") < 2 for name in image_names) else "action"


def validate_options(options: FolderOptions) -> None:
    if options.pattern is not None:
        PathPattern(options.pattern).validate_for_task(options.settings.task)
        if options.labels:
            raise InputError("pattern and labels both say where the labels come from; give only one of them")
    if options.format not in ("auto", "images") and not options.settings.still:
        raise InputError(f"format={options.format} holds still shapes; add task=shape")


def read_clips(path: Path, options: FolderOptions, selected: ClipSelector) -> Dataset:
    """Read the clips from a list if there is one, and otherwise from the files themselves."""
    if list_path := find_clip_list(path, options):
        return clip_list.read_list_on_disk(list_path, options, selected)

    files = files_on_disk(path)
    if names.has_extension(path.name, (".yaml", ".yml")) and not path.is_dir():
        from benchbox.datasets.annotations import yolo

        files, options = yolo.files_of_config(path), replace(options, format="yolo")
    other_inputs = [names.absolute_posix_path(options.labels)] if options.labels else []
    if background := options.settings.segmentation.background:
        other_inputs += [file.where for file in walk.clip_source_on_disk(background).files]
    files = replace(files, paths=sorted(set(files.paths).difference(other_inputs)))

    cache_key = "folder", names.absolute_posix_path(path), repr(options)
    return store.cached_decode(
        cache_key, [*files.paths, *other_inputs], lambda needed: decode_files(path, files, options, needed), selected
    )


def find_clip_list(path: Path, options: FolderOptions) -> Path | None:
    """Return the CSV file that the path is or holds, unless the options say that the labels come from elsewhere."""
    if options.pattern or options.labels or options.format not in ("auto", "images"):
        return None
    if path.is_dir():
        return clip_list.find_list_on_disk(path, options.columns)
    if names.has_extension(path.name, (*names.READABLE_FORMATS, ".json", ".tps", ".yaml", ".yml")):
        return None
    files = files_on_disk(path)
    columns = csv_file.parse_table(path, files.preview(files.paths[0]), ["path"]).columns
    if "path" in columns:
        return path
    if find_annotations(files, options.format):
        return None
    if message := unread_format_message(files.paths):
        raise InputError(message)
    return path


def decode_files(path: Path, files: DataFiles, options: FolderOptions, selected: ClipSelector) -> Dataset:
    """Decode annotations, or else the clips of a list, or else a tree of labelled clips, or else unlabelled ones."""
    settings = options.settings
    with open_lone_archive(files) as contents:
        may_hold_list = contents.archive_members and not (options.pattern or options.labels)
        if may_hold_list and (list_path := clip_list.find_list(contents, options.columns)):
            table = clip_list.read_table(Path(list_path), options.columns, contents)
            return clip_list.read_list_of_files(table, Path(list_path).parent, contents, options)

        images_are_named = options.pattern and options.format == "auto" and contents.with_extension(*names.IMAGES)
        if settings.still and not images_are_named and (annotation_files := find_annotations(contents, options.format)):
            from benchbox.datasets.annotations.reading import read_annotated_dataset

            return read_annotated_dataset(contents, annotation_files, options, selected)
        if options.labels:
            table = clip_list.read_table(options.labels, options.columns)
            return clip_list.read_list_of_files(table, Path(contents.root), contents, options)
        if options.columns.stated:
            raise InputError(
                f"{path} holds no CSV file with the columns {', '.join(options.columns.stated)}; "
                "give the list to --data, or as folder:labels=FILE"
            )
        if settings.still:
            check_shape_count(len(contents.with_extension(*names.IMAGES)))
        elif not contents.with_extension(*names.READABLE_FORMATS):
            refuse_annotations(path, contents)

    if dataset := clip_tree.read_labelled_tree(path, files, options, selected):
        return dataset
    if not settings.still:
        with open_lone_archive(files) as contents:
            refuse_annotations(path, contents)
    return clip_tree.read_unlabelled_files(files, settings, selected)


def find_annotations(files: DataFiles, stated_format: DataFormat) -> "AnnotationFiles | None":
    """Like `find_annotation_files`, but without importing the readers unless they may be needed."""
    if stated_format == "images" or (stated_format == "auto" and not files.with_extension(*ANNOTATION_EXTENSIONS)):
        return None
    from benchbox.datasets.annotations.reading import find_annotation_files

    return find_annotation_files(files, stated_format)


def refuse_annotations(path: Path, files: DataFiles) -> None:
    """Raise an `InputError` if data that was asked for as clips holds annotated shapes."""
    if annotation_files := find_annotations(files, "auto"):
        raise InputError(f"{path} holds {annotation_files.title}, which are still shapes; use folder:task=shape")


def label_by_subject(clip: Clip) -> Clip:
    """Make the subject the label, as gait needs. The former label becomes the condition."""
    condition = clip.condition or ("" if clip.label == clip.subject else clip.label)
    return replace(clip, label=clip.subject, condition=condition)


def refuse_inconsistent_spellings(path: Path, clips: Sequence[Clip]) -> None:
    """Refuse values such as `Ann` and `ann`, since one person under two names would be on both sides of a split."""
    for key in METADATA_KEYS:
        first_spellings: dict[str, str] = {}
        for value in sorted({getattr(clip, key) for clip in clips}):
            normalized = INSIGNIFICANT_CHARACTERS.sub("", unicodedata.normalize("NFKC", value)).casefold().strip()
            first_spelling = first_spellings.setdefault(normalized, value)
            if first_spelling != value:
                raise InputError(
                    f"{path}: the {key}s {first_spelling!r} and {value!r} look like one; "
                    "spell them the same, or clearly differently"
                )


def parse_gait_partition(path: Path | None, gallery: str | None, task: Task) -> Partition | None:
    """Read the partition, if there is one, and check that either it or `gallery` says which clips are probes."""
    if path is None and gallery is None:
        return None
    partition = parse_partition(path) if path else None
    if partition and partition.probes and gallery:
        raise InputError(f"the PROBE_SET of {path} already says which clips are the gallery; leave out gallery")
    if task != "gait" or partition is None or not (partition.probes or gallery):
        raise InputError(
            "partition, task=gait and (without a PROBE_SET) gallery go together, as in "
            "task=gait:partition=X.json:gallery=*/nm-0[1-4]/*; --protocol file:path=X.json needs none of them"
        )
    return partition


def apply_partition(dataset: Dataset, partition: Partition, gallery: str | None) -> Dataset:
    dataset = assign_roles(dataset, partition, lambda clip: fnmatchcase(clip.name, gallery or "*"))
    test_clips = [clip for clip in dataset.clips if clip.role != "fit"]
    if gallery and len({clip.role for clip in test_clips}) < 2:
        raise InputError(
            f"gallery={gallery} must fit some but not all of the clips of TEST_SET, such as {test_clips[0].name}"
        )
    return dataset


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("folder", folder)]
