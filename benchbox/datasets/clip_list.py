"""Clips listed in a CSV file. Each row names a file or a folder, and may choose a range of frames or an object."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from benchbox.core import csv_file
from benchbox.core.clips import Clip, Dataset
from benchbox.core.errors import InputError
from benchbox.core.grouping import group_by
from benchbox.datasets import caveats, decoding, frame_ranges, frames, store
from benchbox.datasets.data_files import OUTLINE_EXTENSIONS, DataFiles, files_on_disk
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.folder_options import ID_COLUMNS, METADATA_COLUMNS, ColumnNames, FolderOptions, normalized_text
from benchbox.datasets.formats import names, walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.frame_ranges import DecodedRange, ListedClip
from benchbox.datasets.loading import check_shape_count
from benchbox.datasets.patterns import REQUIRED_FIELDS
from benchbox.datasets.read_settings import ObjectChoice, ReadSettings
from benchbox.datasets.where import ClipSelector

SOURCE_COLUMNS = ("first", "last", "background", "object")
WHOLE_NUMBER = re.compile(r"(\d{1,9})([.,]0{1,2})?")
"""A spreadsheet may write 12 as 12.0."""


class FileIndex:
    """Finds the file or the folder of frames that a list means by a path, a file name or an id."""

    def __init__(self, files: DataFiles, *, still: bool) -> None:
        file_paths = files.with_extension(*names.READABLE_FORMATS, *(OUTLINE_EXTENSIONS if still else ()))
        frame_folders = [] if still else sorted(set(map(posixpath.dirname, files.with_extension(*names.IMAGES))))
        self.exact_places = {*file_paths, *frame_folders, *map(posixpath.dirname, frame_folders)}
        spellings = [(place, place) for place in (*file_paths, *frame_folders)]
        spellings += [(posixpath.splitext(path)[0], path) for path in file_paths]
        self.places_by_name = defaultdict[str, list[tuple[str, str]]](list)
        for spelling, place in spellings:
            portable_spelling = names.portable_path(spelling)
            self.places_by_name[posixpath.basename(portable_spelling)].append((portable_spelling, place))

    def find(self, cell: str, folder: Path) -> Path | None:
        """Return what lies at `folder/cell`, or else the one place whose path, with or without extension, ends so."""
        exact_path = resolve_cell(folder, cell)
        if exact_path.as_posix() in self.exact_places:
            return exact_path
        ending = "/" + names.portable_path(posixpath.normpath(cell.replace("\\", "/")))
        candidates = self.places_by_name.get(posixpath.basename(ending), [])
        matches = [place for spelling, place in candidates if spelling.endswith(ending)]
        if len(matches) > 1:
            raise InputError(
                f"{cell!r} could be {matches[0]} or {matches[1]}. Write whole paths in the list, "
                "or give --data only the folder of the masks, and the list as folder:labels=FILE"
            )
        return Path(matches[0]) if matches else None


def find_list_on_disk(path: Path, columns: ColumnNames) -> Path | None:
    """Return the CSV file in a folder that lists the clips. Other CSV files, such as splits, may lie beside it."""
    children = sorted(child for child in path.iterdir() if not names.is_system_file(child.name))
    if len(children) == 1 and children[0].is_dir() and not children[0].is_symlink():
        return find_list_on_disk(children[0], columns)
    list_path = find_list(DataFiles(f"{path}/", [str(child) for child in children if child.is_file()]), columns)
    return Path(list_path) if list_path else None


def find_list(files: DataFiles, columns: ColumnNames) -> str | None:
    """Return the one CSV file that is named `clips`, or has the column `path`, or the columns that the user named."""

    def is_list(path: str) -> bool:
        table = csv_file.parse_table(path, files.preview(path), [*columns.stated, *ID_COLUMNS])
        if columns.stated and not {"x", "y"} <= set(table.columns):
            return all(name.encode("ascii", "ignore").decode() in table.columns for name in columns.stated)
        return Path(path).stem.lower() == "clips" or "path" in table.columns

    lists = list(filter(is_list, files.with_extension(*names.TABLES)))
    if len(lists) > 1:
        first_name, second_name = (Path(path).name for path in lists[:2])
        raise InputError(f"{files.root} has several lists of clips ({first_name}, {second_name}); give one to --data")
    return lists[0] if lists else None


def read_list_on_disk(list_path: Path, options: FolderOptions, selected: ClipSelector) -> Dataset:
    """Decode the clips of a list whose paths may lead anywhere, or take them from the cache."""
    settings = options.settings

    @cache
    def index_of_folder() -> FileIndex:
        return FileIndex(files_on_disk(list_path.parent), still=settings.still)

    def locate(cell: str) -> Path | None:
        path = resolve_cell(list_path.parent, cell)
        # Path.exists would raise for a name that is too long.
        if os.path.isfile(path) or (not settings.still and os.path.isdir(path)):  # noqa: PTH112, PTH113
            return path
        return None if os.path.isabs(cell) else index_of_folder().find(cell, list_path.parent)  # noqa: PTH117

    rows, notes = parse_list(read_table(list_path, options.columns), list_path.parent, options, locate)
    selected(rows[0].clip)  # Lets a run refuse data without labels before it is decoded.
    places = dict.fromkeys(place for row in rows for place in (row.path, row.background) if place)
    source_paths = [file.where for place in places for file in walk.clip_source_on_disk(place).files]
    return store.cached_decode(
        ("clip list", repr(options)),
        [names.absolute_posix_path(list_path), *source_paths],
        lambda _: decode_listed_clips(rows, settings, walk.clip_source_on_disk, notes),
    )


def read_list_of_files(table: csv_file.CsvTable, folder: Path, files: DataFiles, options: FolderOptions) -> Dataset:
    """Decode the clips of a list whose paths or ids refer to these files. Paths start at `folder`."""
    index = FileIndex(files, still=options.settings.still)
    rows, notes = parse_list(table, folder, options, lambda cell: index.find(cell, folder))

    def source_at(path: Path) -> Source:
        return (
            walk.clip_source_on_disk(path)
            if path == options.settings.segmentation.background
            else files.source_at(path)
        )

    return decode_listed_clips(rows, options.settings, source_at, notes)


def read_table(path: Path, columns: ColumnNames, files: DataFiles | None = None) -> csv_file.CsvTable:
    """Read a list from disk, or from among the files."""
    text = (files or DataFiles("", [])).read_text(path.as_posix(), csv_file.MAX_BYTES)
    return csv_file.parse_table(path, text, [*columns.stated, *ID_COLUMNS, *METADATA_COLUMNS, *SOURCE_COLUMNS])


def iter_list_rows(table: csv_file.CsvTable, options: FolderOptions) -> Iterable[tuple[str, dict[str, str]]]:
    """Yield each row's place in the file, and its cells by their usual names. The id column is called `id`."""
    columns = options.columns
    table.require_columns(columns.stated, "Correct the column's name in the parameters of folder")
    column_of_key = {key: columns.column_for(key) for key in (*METADATA_COLUMNS, *SOURCE_COLUMNS)}
    column_of_key["id"] = columns.find_id_column(table)
    required = [column_of_key["id"]]
    if has_label_column(table, options):
        for key in REQUIRED_FIELDS[options.settings.task]:
            table.require_columns([column_of_key[key]], f"Add it, or name it as folder:{key}_column=NAME")
            required.append(column_of_key[key])
    for line, cells in table.iter_rows(required, list(column_of_key.values())):
        yield f"{table.path}, line {line}", {key: cells[column] for key, column in column_of_key.items()}


def has_label_column(table: csv_file.CsvTable, options: FolderOptions) -> bool:
    """Whether the list says what is to be recognised, which for gait is the subject."""
    return options.columns.column_for(REQUIRED_FIELDS[options.settings.task][-1]) in table.columns


def parse_list(
    table: csv_file.CsvTable, folder: Path, options: FolderOptions, locate: Callable[[str], Path | None]
) -> tuple[list[ListedClip], list[str]]:
    """Return the named clips that the list asks for, and notes on it. `locate` finds the path that a cell means."""
    settings, rows = options.settings, []

    def existing_path(location: str, cell: str) -> Path:
        try:
            path = locate(cell)
        except InputError as error:
            raise InputError(f"{location}: {error}") from None
        if path is None:
            raise InputError(
                f"{location}: {cell!r} does not exist in {folder}, neither as a path nor as the name of a file. "
                "If the clips lie elsewhere, give their place to --data, and the list as folder:labels=FILE"
            )
        return path

    for location, cells in iter_list_rows(table, options):
        if settings.still and (cells["first"] or cells["last"] or cells["background"]):
            raise InputError(f"{location}: a shape is one image, so it takes no first, last or background")
        first, last = (parse_frame_number(location, column, cells[column]) for column in ("first", "last"))
        if first is not None and last is not None and last < first:
            raise InputError(f"{location}: last ({last}) comes before first ({first})")
        path, background = existing_path(location, cells["id"]), settings.segmentation.background
        if cells["background"]:
            background = existing_path(location, cells["background"])
        chosen_object = parse_object(location, cells["object"], settings)
        rows.append(ListedClip(location, clip_with_metadata(cells), path, first, last, background, chosen_object))
    if settings.still:
        check_shape_count(len(rows))
    notes = [] if has_label_column(table, options) else [unlabelled_list_note(table, options)]
    return name_listed_clips(rows, folder, still=settings.still), notes


def unlabelled_list_note(table: csv_file.CsvTable, options: FolderOptions) -> str:
    key = REQUIRED_FIELDS[options.settings.task][-1]
    return f"{Path(table.path).name} has no column {key!r}, so nothing is labelled. Use folder:{key}_column=NAME."


def clip_with_metadata(cells: Mapping[str, str]) -> Clip:
    """Return a clip without a name or masks, with the row's subject, label, view, condition, take and recording."""
    subject, label, view, condition, take, recording = (normalized_text(cells.get(key, "")) for key in METADATA_COLUMNS)
    return Clip("", subject, label, view=view, condition=condition, take=take, recording=recording)


def resolve_cell(folder: Path, cell: str) -> Path:
    return Path(names.absolute_posix_path(folder / os.path.expanduser(cell.replace("\\", "/"))))  # noqa: PTH111


def parse_frame_number(location: str, column: str, cell: str) -> int | None:
    if not cell:
        return None
    if match := WHOLE_NUMBER.fullmatch(cell):
        return int(match[1])
    raise InputError(f"{location}: {column} is {cell!r}; give a frame's number in plain digits")


def parse_object(location: str, cell: str, settings: ReadSettings) -> ObjectChoice | None:
    if not cell:
        return None
    chosen_object: ObjectChoice
    if match := WHOLE_NUMBER.fullmatch(cell):
        chosen_object = int(match[1])
    elif cell.lower() in ("each", "all"):
        chosen_object = "each" if cell.lower() == "each" else "all"
    else:
        raise InputError(
            f"{location}: object is {cell!r}, but this column chooses an object in a label image. "
            "Give the object's number, each or all; if the column means something else, rename it"
        )
    try:
        replace(settings, object=chosen_object)
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
    return chosen_object


def name_listed_clips(rows: Sequence[ListedClip], folder: Path, *, still: bool) -> list[ListedClip]:
    """Name each clip by its path, frames and object. Names are published, so they hold as few folders as they can."""
    folder = Path(names.absolute_posix_path(folder))
    outside_folders = [row.path.parent.parts for row in rows if row.path.parts[: len(folder.parts)] != folder.parts]
    # commonprefix compares whole parts here, and commonpath would fail across drives.
    common_outside_folder = os.path.commonprefix(outside_folders)  # noqa: RUF071
    row_of_name: dict[str, ListedClip] = {}
    for row in rows:
        is_inside = row.path.parts[: len(folder.parts)] == folder.parts
        root = folder.parts if is_inside else common_outside_folder
        name = source_name = names.portable_path("/".join(row.path.parts[len(root) :]) or row.path.name)
        if (row.first, row.last) != (None, None):
            name += f"[{'' if row.first is None else row.first}-{'' if row.last is None else row.last}]"
        if isinstance(row.object, int):
            name += f"#{row.object}"
        if name in row_of_name:
            raise InputError(f"{row.location}: the clip {name} is listed twice, first at {row_of_name[name].location}")
        subject = row.clip.subject or (source_name if still else "")
        row_of_name[name] = replace(row, clip=replace(row.clip, name=name, subject=subject))
    return list(row_of_name.values())


def decode_listed_clips(
    rows: Sequence[ListedClip], settings: ReadSettings, source_at: Callable[[Path], Source], list_notes: Sequence[str]
) -> Dataset:
    decode = decode_listed_shapes if settings.still else decode_listed_ranges
    decoded, notes = caveats.review_masks(decode(rows, settings, source_at), settings)
    return Dataset([item.clip for item in decoded], notes=[*notes, *list_notes])


def decode_listed_shapes(
    rows: Sequence[ListedClip], settings: ReadSettings, source_at: Callable[[Path], Source]
) -> list[DecodedClip]:
    def decode(job: tuple[ListedClip, Source]) -> list[DecodedClip]:
        row, source = job
        if not names.has_extension(source.where, OUTLINE_EXTENSIONS):
            return decoding.decode_shapes(row.clip, source, row.read_settings(settings))
        from benchbox.datasets.annotations.outline_tables import draw_outline_file

        stored = store.store_masks(draw_outline_file(source.files[0])[np.newaxis])
        return [DecodedClip(source.where, replace(row.clip, load=stored))]

    rows = frame_ranges.join_objects_of_one_image(rows)
    return list(chain.from_iterable(decoding.map_with_progress(decode, ((row, source_at(row.path)) for row in rows))))


def decode_listed_ranges(
    rows: Sequence[ListedClip], settings: ReadSettings, source_at: Callable[[Path], Source]
) -> list[DecodedClip]:
    """Decode each source once, however many clips are cut from it."""

    def decode(job: tuple[list[ListedClip], Source, Source | None]) -> list[DecodedRange]:
        group, source, background = job
        with frames.open_segmenter(source, group[0].read_settings(settings), background) as segmenter:
            return frame_ranges.cut_ranges(group, segmenter, settings.numbering)

    groups = group_by(rows, lambda row: (row.path.resolve(), row.background, row.object))
    jobs = (
        (group, source_at(group[0].path), source_at(background) if background else None)
        for (_, background, _), group in groups.items()
    )
    return frame_ranges.join_overlapping_ranges(list(chain.from_iterable(decoding.map_with_progress(decode, jobs))))
