"""Clips listed in a CSV file, each a whole source or a range of its frames."""

import io
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from benchbox.core import csv_file, files
from benchbox.core.clips import Clip, Dataset
from benchbox.core.errors import InputError
from benchbox.core.grouping import connected_components
from benchbox.datasets import caveats, decoding, ranges, still_images, store
from benchbox.datasets.formats import archives, names, readers, walk
from benchbox.datasets.formats.sources import File, Source
from benchbox.datasets.frames import Segmenter
from benchbox.datasets.patterns import REQUIRED
from benchbox.datasets.ranges import Cut, Range
from benchbox.datasets.read_settings import ReadSettings
from benchbox.runtime import cache

OPTIONAL = ("subject", "label", "view", "condition", "take", "recording", "first", "last", "background")
WHOLE_NUMBER = re.compile(r"(\d{1,9})([.,]0{1,2})?")
"""A spreadsheet may write 12 as 12.0."""


def find(path: Path) -> Path | None:
    """The CSV file on disk that lists the clips. Others, such as splits, may lie beside it."""
    if not path.is_dir():
        return None if names.has_extension(path.name, names.KNOWN) else path
    children = sorted(child for child in path.iterdir() if not names.is_system_file(child.name))
    if len(children) == 1 and children[0].is_dir() and not children[0].is_symlink():
        return find(children[0])
    return only_list(path, {str(child): File(str(child)).open for child in children if child.is_file()})


def only_list(place: Path, openers: Mapping[str, Callable[[], IO[bytes] | io.RawIOBase]]) -> Path | None:
    found = []
    for where in openers:
        if names.has_extension(where, names.TABLES):
            with openers[where]() as file:
                if Path(where).stem.lower() == "clips" or csv_file.has_columns(file.read(2**16), ["path"]):
                    found.append(Path(where))
    if len(found) > 1:
        raise InputError(f"{place} has several lists of clips ({found[0].name}, {found[1].name}); give one to --data")
    return found[0] if found else None


def read(path: Path, reading: ReadSettings) -> Dataset:
    rows = parse(path, files.read_user_text(path, "CSV file", csv_file.MAX_BYTES), reading, os.path.exists)
    places = dict.fromkeys(place for row in rows for place in (row.path, row.background) if place)
    paths = [names.absolute_posix_path(path), *(file.where for place in places for file in walk.source_at(place).files)]
    return store.cached_decode(("clip list", repr(reading)), paths, lambda _: decode(rows, reading, walk.source_at))


def read_packed(archive: str, reading: ReadSettings) -> Dataset | None:
    """The clips of an archive that has a list of them."""
    count = partial(walk.SourceFinder(bool).count, archive)
    with (
        archives.report_damaged_archive(archive),
        File(archive).open() as file,
        archives.open_archive(archive, file, count) as members,
    ):
        path = only_list(Path(archive), {where: member.open for where, member in members.items()})
        if path is None:
            return None
        with cache.scratch_folder() as folder:
            (folder / path.name).write_bytes(walk.source_in(members, path).files[0].read())
            text = files.read_user_text(folder / path.name, "CSV file", csv_file.MAX_BYTES)
        inside = {place for where in members for place in (Path(where), *Path(where).parents)}
        rows = parse(path, text, reading, inside.__contains__)
        return decode(
            rows, reading, lambda place: walk.source_in(members, place) if place in inside else walk.source_at(place)
        )


def parse(path: Path, text: str, reading: ReadSettings, exists: Callable[[Path], bool]) -> list[Range]:
    required = ("path", *REQUIRED[reading.task])
    rows = []
    for line, cells in csv_file.parse_rows(path, text, required, OPTIONAL):
        where = f"{path}, line {line}"
        if reading.still and (cells["first"] or cells["last"] or cells["background"]):
            raise InputError(f"{where}: a shape is one image, so it takes no first, last or background")
        places = {column: located(path, cells[column]) for column in ("path", "background") if cells[column]}
        for column, place in places.items():
            if not exists(place):
                raise InputError(
                    f"{where}: the {column} {cells[column]!r} does not exist; paths start at the CSV's folder"
                )
        first, last = (frame_number(where, column, cells[column]) for column in ("first", "last"))
        if first is not None and last is not None and last < first:
            raise InputError(f"{where}: last ({last}) comes before first ({first})")
        rows.append(
            Range(
                where, described(cells), places["path"], first, last, places.get("background", reading.how.background)
            )
        )
    return named(path, rows)


def located(path: Path, cell: str) -> Path:
    return Path(names.absolute_posix_path(path.parent / os.path.expanduser(cell.replace("\\", "/"))))  # noqa: PTH111


def frame_number(where: str, column: str, cell: str) -> int | None:
    if not cell:
        return None
    match = WHOLE_NUMBER.fullmatch(cell)
    if not match:
        raise InputError(f"{where}: {column} is {cell!r}; give a frame's number in plain digits")
    return int(match[1])


def described(cells: dict[str, str]) -> Clip:
    text = {column: unicodedata.normalize("NFC", " ".join(cell.split())) for column, cell in cells.items()}
    return Clip(
        "",
        text["subject"],
        text["label"],
        view=text["view"],
        condition=text["condition"],
        take=text["take"],
        recording=text["recording"],
    )


def named(path: Path, rows: Sequence[Range]) -> list[Range]:
    """Name each clip by its path and frames. Names are published, so they start no higher than they must."""
    home = Path(names.absolute_posix_path(path.parent))
    away = [row.path.parent.parts for row in rows if not row.path.is_relative_to(home)]
    shared = os.path.commonprefix(away)  # noqa: RUF071 (it compares whole parts here, and commonpath fails across drives)
    found: dict[str, Range] = {}
    for row in rows:
        root = home.parts if row.path.is_relative_to(home) else shared
        name = names.portable_path(Path(*row.path.parts[len(root) :]).as_posix())
        if (row.first, row.last) != (None, None):
            name += f"[{'' if row.first is None else row.first}-{'' if row.last is None else row.last}]"
        if name in found:
            raise InputError(f"{row.where}: the clip {name} is listed twice, first at {found[name].where}")
        found[name] = replace(row, clip=replace(row.clip, name=name, subject=row.clip.subject or name))
    return list(found.values())


def decode(rows: Sequence[Range], reading: ReadSettings, source: Callable[[Path], Source]) -> Dataset:
    """Each source is decoded once, however many clips are cut from it."""
    if reading.still:
        images = ((row.clip, source(row.path)) for row in rows)
        shapes = list(
            decoding.map_with_progress(lambda image: still_images.decode_still(*image, reading.foreground), images)
        )
        return Dataset([one.clip for one in shapes], notes=caveats.polarity_notes(shapes))
    groups = defaultdict[tuple[Path, Path | None], list[Range]](list)
    for row in rows:
        groups[row.path.resolve(), row.background].append(row)

    def cut(job: tuple[list[Range], Source, Source | None]) -> list[Cut]:
        group, frames, background = job
        with readers.open_reader(frames) as reader:
            return ranges.cut(group, Segmenter(reader, reading.how, background), reading.numbering)

    jobs = ((group, source(group[0].path), source(scene) if scene else None) for (_, scene), group in groups.items())
    cuts = [one for group in decoding.map_with_progress(cut, jobs) for one in group]
    found = [one.decoded for one in cuts]
    subtracted = caveats.background_subtraction_notes(sum(one.subtracted for one in found), reading.how.silhouettes)
    return Dataset(recorded(cuts), notes=subtracted + caveats.long_gap_notes(found))


def recorded(cuts: Sequence[Cut]) -> list[Clip]:
    """The clips, with one recording for those that share frames or that the file gives one."""
    clips = [one.decoded.clip for one in cuts]
    keys: list[list[str | int]] = [[clip.recording] if clip.recording else [] for clip in clips]
    furthest: dict[Path, int] = {}
    for index, one in sorted(enumerate(cuts), key=lambda pair: pair[1].start):
        source = one.path.resolve()
        before = furthest.setdefault(source, index)
        keys[index] += [other for other in (index, before) if one.start < cuts[other].stop]
        furthest[source] = max(before, index, key=lambda other: cuts[other].stop)
    groups = connected_components(keys)
    sizes = Counter(groups)
    return [
        replace(clip, recording=str(group) if sizes[group] > 1 else "")
        for clip, group in zip(clips, groups, strict=True)
    ]
