"""From annotation files to a dataset: telling their format, labelling the shapes, and drawing them into the store."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from benchbox.core import terminal
from benchbox.core.clips import Clip, Dataset
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.datasets import clip_list, clip_tree, copies, store
from benchbox.datasets.annotations import coco, labelme, outline_tables, tps, yolo
from benchbox.datasets.annotations.annotated_shapes import AnnotatedShape, Annotations
from benchbox.datasets.annotations.json_files import json_annotation_format
from benchbox.datasets.data_files import OUTLINE_EXTENSIONS, DataFiles
from benchbox.datasets.folder_options import DataFormat, FolderOptions
from benchbox.datasets.formats import limits, names
from benchbox.datasets.loading import check_shape_count
from benchbox.datasets.read_settings import ReadSettings
from benchbox.datasets.where import ClipSelector
from benchbox.runtime import parallel

FORMAT_TITLES: dict[DataFormat, str] = {
    "coco": "COCO annotations",
    "labelme": "LabelMe annotations",
    "yolo": "YOLO labels",
    "tps": "TPS specimens",
    "outlines": "outlines of x and y",
}
OUTLINE_FORMATS = ("tps", "outlines")
"""The formats that need no image, and that take their labels from folders or a list."""
SHAPES_PER_TASK = 100
CROP_MARGIN = 4


@dataclass(frozen=True)
class AnnotationFiles:
    format: DataFormat
    paths: list[str]

    @property
    def title(self) -> str:
        return FORMAT_TITLES[self.format]


def find_annotation_files(files: DataFiles, stated_format: DataFormat = "auto") -> AnnotationFiles | None:
    """Return the files that describe shapes, or None if there are none, so that any images are the masks."""
    paths_by_format = defaultdict[DataFormat, list[str]](list)
    json_errors = []
    for path in files.with_extension(".json") if stated_format in ("auto", "coco", "labelme") else ():
        try:
            if json_format := json_annotation_format(files, path):
                paths_by_format[json_format].append(path)
        except InputError as error:
            json_errors.append(error)
    image_count = len(files.with_extension(*names.READABLE_FORMATS))
    if json_errors and (paths_by_format or not image_count):
        raise json_errors[0]
    paths_by_format["tps"] = files.with_extension(".tps")
    paths_by_format["yolo"] = yolo.find_label_files(files)
    if stated_format == "outlines" or (stated_format == "auto" and not any(paths_by_format.values())):
        text_files = files.with_extension(*OUTLINE_EXTENSIONS)
        paths_by_format["outlines"] = [
            path for path in text_files if outline_tables.holds_outlines(files.preview(path))
        ]

    if stated_format != "auto":
        if not paths_by_format[stated_format]:
            raise InputError(f"{files.root} holds no {FORMAT_TITLES[stated_format]}")
        return AnnotationFiles(stated_format, paths_by_format[stated_format])
    candidates = [AnnotationFiles(data_format, paths) for data_format, paths in paths_by_format.items() if paths]
    if len(candidates) > 1:
        first, second, *_ = candidates
        raise InputError(
            f"{files.root} holds both {first.title} ({first.paths[0]}) and {second.title} ({second.paths[0]}); "
            f"choose with folder:format={first.format} or format={second.format}"
        )
    if candidates and candidates[0].format == "outlines" and image_count:
        if len(candidates[0].paths) < image_count / 2:
            return None
        raise InputError(
            f"{files.root} holds both images and outlines ({candidates[0].paths[0]}); "
            "choose with folder:format=images or format=outlines"
        )
    return candidates[0] if candidates else None


def read_annotated_dataset(
    files: DataFiles, annotation_files: AnnotationFiles, options: FolderOptions, selected: ClipSelector
) -> Dataset:
    """List every annotated shape, and draw the selected ones."""
    if options.settings != ReadSettings(task="shape"):
        raise InputError(
            f"{annotation_files.title} already say which pixels belong to a shape, so foreground, threshold, object "
            "and the other parameters for images do not apply; leave them out"
        )
    annotations = list_annotations(files, annotation_files, options)
    left_out = ", ".join(f"{count:,} {kind}" for kind, count in annotations.left_out.items() if count)
    if not annotations.shapes:
        raise InputError(
            f"the {annotation_files.title} in {annotation_files.paths[0]} have no polygons, masks or outlines"
            + (f", only {left_out}; such annotations have no shape to describe" if left_out else "")
            + ". If images beside them are the masks, use folder:format=images"
        )
    notes = [f"The shapes were drawn from {annotation_files.title}.", *annotations.notes]
    if left_out:
        notes.append(f"Annotations that are not shapes were left out: {left_out}.")

    shapes = annotations.shapes
    clips = label_shapes(shapes, files, annotation_files.format, options)
    if unlabelled := [shape.name for shape in shapes if shape.name not in clips]:
        source = "the list of labels" if options.labels else options.pattern or "the class folders"
        notes.append(f"Shapes left out because they are outside {source}: {count_with_examples(unlabelled)}.")
    if annotation_files.format == "outlines" and (unread := unread_text_files(files, annotation_files.paths)):
        notes.append(f"Files among the outlines that were not read: {count_with_examples(unread)}.")

    selected_shapes = [shape for shape in shapes if shape.name in clips and selected(clips[shape.name])]
    check_shape_count(len(selected_shapes))
    batches = (
        selected_shapes[start : start + SHAPES_PER_TASK] for start in range(0, len(selected_shapes), SHAPES_PER_TASK)
    )
    stored_masks = chain.from_iterable(parallel.map_over_stream(draw_into_store, batches))
    progress = terminal.progress(stored_masks, len(selected_shapes), "drawing")
    empty_names = []
    for shape, stored in zip(selected_shapes, progress, strict=True):
        if stored.usable:
            clips[shape.name] = replace(clips[shape.name], load=stored)
        else:
            empty_names.append(clips.pop(shape.name).name)
    if empty_names:
        notes.append(f"Annotations left out because they cover no pixel: {count_with_examples(empty_names)}.")
    return Dataset(list(clips.values()), notes=notes)


def list_annotations(files: DataFiles, annotation_files: AnnotationFiles, options: FolderOptions) -> Annotations:
    paths = annotation_files.paths
    match annotation_files.format:
        case "coco":
            return coco.read_coco(files, paths, options.crowds)
        case "labelme":
            return labelme.read_labelme(files, paths)
        case "yolo":
            return yolo.read_yolo(files, paths)
        case "tps":
            return tps.read_tps(files, paths)
        case _:
            return outline_tables.read_outline_files(files, paths, options.columns)


def label_shapes(
    shapes: Sequence[AnnotatedShape], files: DataFiles, data_format: DataFormat, options: FolderOptions
) -> dict[str, Clip]:
    """Return each shape's clip, without masks, by its name. Shapes that a list or a pattern leaves out are absent."""
    file_of_name: dict[str, str] = {}
    for shape in shapes:
        if shape.name in file_of_name:
            raise InputError(f"{file_of_name[shape.name]} and {shape.file} both hold a shape named {shape.name}")
        file_of_name[shape.name] = shape.file

    for key, column in (("label", options.columns.label), ("subject", options.columns.subject)):
        if column and not options.labels and not any((shape.metadata or {}).get(key) for shape in shapes):
            raise InputError(
                f"{shapes[0].file} has no column {column!r}; if another file has it, give that as folder:labels=FILE"
            )

    clips: Sequence[Clip | None]
    if options.labels:
        clips = clips_from_list(shapes, options)
    elif options.pattern:
        clips = clips_from_pattern(shapes, options.pattern)
    elif data_format in OUTLINE_FORMATS and not any(shape.label for shape in shapes):
        clips = clips_from_folders(shapes, files)
    else:
        clips = [clip_list.clip_with_metadata({**(shape.metadata or {}), "label": shape.label}) for shape in shapes]

    clip_of_name = {}
    for shape, clip in zip(shapes, clips, strict=True):
        if clip is not None:
            image = copies.roboflow_original(shape.image) or shape.image
            subject, recording = clip.subject or image or shape.name, image or clip.recording
            clip_of_name[shape.name] = replace(clip, name=shape.name, subject=subject, recording=recording)
    return clip_of_name


def clips_from_list(shapes: Sequence[AnnotatedShape], options: FolderOptions) -> list[Clip | None]:
    """Match the rows of the list to the shapes, by their names or else by their other ids."""
    assert options.labels is not None
    position_of_name = {shape.name: position for position, shape in enumerate(shapes)}
    positions_of_id = defaultdict[str, set[int]](set)
    for position, shape in enumerate(shapes):
        for shape_id in shape.ids:
            positions_of_id[shape_id].add(position)

    clips: list[Clip | None] = [None] * len(shapes)
    for location, cells in clip_list.iter_list_rows(clip_list.read_table(options.labels, options.columns), options):
        shape_id = cells["id"].replace("\\", "/")
        positions = {position_of_name[shape_id]} if shape_id in position_of_name else positions_of_id[shape_id]
        if len(positions) != 1:
            raise InputError(
                f"{location}: {len(positions) or 'no'} shapes are called {shape_id!r}; "
                f"use the shapes' names, such as {shapes[0].name}"
            )
        [position] = positions
        if clips[position] is not None:
            raise InputError(f"{location}: the shape {shapes[position].name} is listed twice")
        filled_cells = {key: cell for key, cell in cells.items() if cell}
        clips[position] = clip_list.clip_with_metadata({**(shapes[position].metadata or {}), **filled_cells})
    return clips


def clips_from_pattern(shapes: Sequence[AnnotatedShape], pattern: str) -> list[Clip | None]:
    path_pattern = clip_tree.layout_for_pattern(pattern, still=True).pattern
    clips = [path_pattern.clip_at(shape.name) for shape in shapes]
    if not any(clips):
        raise InputError(f"no shape's name fits the pattern {pattern}; the first is named {shapes[0].name}")
    if "{subject" in pattern:
        return clips
    return [clip and replace(clip, subject="") for clip in clips]


def clips_from_folders(shapes: Sequence[AnnotatedShape], files: DataFiles) -> list[Clip | None]:
    """Label each shape by the folder of its file. If no file lies in a folder, no shape has a label."""
    file_names = {path: files.relative_name(path) for path in dict.fromkeys(shape.file for shape in shapes)}
    label_of_file = {path: posixpath.basename(posixpath.dirname(name)) for path, name in file_names.items()}
    has_labels = any(label_of_file.values())
    clips = [
        clip_list.clip_with_metadata({**(shape.metadata or {}), "label": label_of_file[shape.file]})
        if label_of_file[shape.file] or not has_labels
        else None
        for shape in shapes
    ]
    if has_labels:
        clip_tree.require_one_depth(clip_tree.CLASS_IMAGE, [name for name in file_names.values() if "/" in name])
        clip_tree.refuse_split_folders(files.root, clip_tree.CLASS_IMAGE, list(filter(None, clips)))
    return clips


def unread_text_files(files: DataFiles, outline_paths: Sequence[str]) -> list[str]:
    """Return the names of the text files that lie beside outlines, but do not hold any."""
    folders, read_paths = set(map(posixpath.dirname, outline_paths)), set(outline_paths)
    return [
        files.relative_name(path)
        for path in files.with_extension(*OUTLINE_EXTENSIONS)
        if posixpath.dirname(path) in folders and path not in read_paths
    ]


def draw_into_store(shapes: Sequence[AnnotatedShape]) -> list[store.StoredClip]:
    """Store each shape in the frame of its image, or alone if that image is over the limit of pixels."""
    stored_masks = []
    for shape in shapes:
        try:
            pixels, top, left, (height, width) = shape.draw()
        except InputError as error:
            raise InputError(f"{shape.file}, shape {shape.name}: {error}") from None
        if not 0 < height * width <= limits.STILL_IMAGE_PIXELS:
            stored_masks.append(store.store_masks(np.pad(pixels, CROP_MARGIN)[np.newaxis]))
        else:
            stored_masks.append(store.store_cropped_masks(pixels[np.newaxis], (top, left), (height, width)))
    return stored_masks


def count_with_examples(item_names: Sequence[str]) -> str:
    return f"{len(item_names):,} ({abbreviated_list(item_names, 3)})"
