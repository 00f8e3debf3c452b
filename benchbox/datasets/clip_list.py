"""Clips listed in a CSV file, each a whole source or a range of its frames."""

import os
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchbox.core import csv_file
from benchbox.core.clips import Clip, Dataset, Task
from benchbox.core.errors import InputError
from benchbox.core.grouping import linked
from benchbox.datasets import caveats, decoding, store
from benchbox.datasets.formats import names, readers
from benchbox.datasets.formats.subtraction import Segmentation
from benchbox.datasets.frames import Masker

OPTIONAL = ("view", "condition", "take", "recording", "first", "last", "background")
WHOLE_NUMBER = re.compile(r"(\d{1,9})([.,]0{1,2})?")
"""A spreadsheet may write 12 as 12.0."""


@dataclass(frozen=True)
class Row:
    where: str
    clip: Clip
    path: Path
    first: int | None
    last: int | None
    background: Path | None


@dataclass(frozen=True)
class Cut:
    """A row's clip, and the frames `start:stop` that it came from."""

    row: Row
    clip: Clip
    start: int
    stop: int
    filmed: bool


def lists_clips(sheet: Path) -> bool:
    return csv_file.has(sheet, ["path"])


def read(sheet: Path, how: Segmentation, task: Task, numbering: str) -> Dataset:
    required = ("path", "subject") if task == "gait" else ("path", "subject", "label")
    lines = csv_file.read(sheet, required, ("label", *OPTIONAL))
    rows = named(sheet, [parse(sheet, line, cells, how) for line, cells in lines])
    # Each source is decoded once, however many clips are cut from it.
    sources = defaultdict[tuple[Path, Path | None], list[Row]](list)
    for row in rows:
        sources[row.path.resolve(), row.background].append(row)

    def decode() -> Dataset:
        groups = decoding.each(lambda rows: list(cut(rows, how, numbering)), sources.values())
        cuts = [one for group in groups for one in group]
        return Dataset(recorded(cuts), notes=caveats.extracted(sum(one.filmed for one in cuts), how.silhouettes))

    paths = [file for pair in sources for path in pair for file in files_of(path)]
    return store.remember(("listing", repr(how), numbering), [names.absolute(sheet), *dict.fromkeys(paths)], decode)


def files_of(path: Path | None) -> list[str]:
    return [file.where for file in readers.source_at(path).files] if path else []


def parse(sheet: Path, line: int, cells: dict[str, str], how: Segmentation) -> Row:
    where = f"{sheet}, line {line}"

    def located(column: str) -> Path:
        path = Path(names.absolute(sheet.parent / os.path.expanduser(cells[column].replace("\\", "/"))))  # noqa: PTH111
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
            raise InputError(f"{where}: the {column} {cells[column]!r} does not exist; paths start at the CSV's folder")
        return path

    def number(column: str) -> int | None:
        if not cells[column]:
            return None
        if not (match := WHOLE_NUMBER.fullmatch(cells[column])):
            raise InputError(f"{where}: {column} is {cells[column]!r}; give a frame's number in plain digits")
        return int(match[1])

    first, last = number("first"), number("last")
    if first is not None and last is not None and last < first:
        raise InputError(f"{where}: last ({last}) comes before first ({first})")
    text = {column: unicodedata.normalize("NFC", " ".join(cell.split())) for column, cell in cells.items()}
    clip = Clip(
        "",
        text["subject"],
        text["label"],
        view=text["view"],
        condition=text["condition"],
        take=text["take"],
        recording=text["recording"],
    )
    return Row(
        where, clip, located("path"), first, last, located("background") if cells["background"] else how.background
    )


def named(sheet: Path, rows: Sequence[Row]) -> list[Row]:
    """Name each clip by its path and frames. Names are published, so they start no higher than they must."""
    home = Path(names.absolute(sheet.parent))
    away = [row.path.parent for row in rows if not row.path.is_relative_to(home)]
    root = Path(os.path.commonpath(away)) if away else home
    found: dict[str, Row] = {}
    for row in rows:
        name = names.text(row.path.relative_to(home if row.path.is_relative_to(home) else root).as_posix())
        if (row.first, row.last) != (None, None):
            name += f"[{'' if row.first is None else row.first}-{'' if row.last is None else row.last}]"
        if name in found:
            raise InputError(f"{row.where}: the clip {name} is listed twice, first at {found[name].where}")
        found[name] = replace(row, clip=replace(row.clip, name=name))
    return list(found.values())


def cut(rows: Sequence[Row], how: Segmentation, numbering: str) -> Iterator[Cut]:
    """The clips of one source, in one pass through its frames."""
    with readers.opened(readers.source_at(rows[0].path)) as reader:
        masker = Masker(reader, replace(how, background=rows[0].background))
        numbers = frame_numbers(reader) if numbering == "name" and isinstance(reader, readers.Images) else None
        waiting = sorted(((*span(row, reader, numbers), row) for row in rows), key=lambda item: -item[0])
        position = waiting[-1][0]
        under_way: list[tuple[int, int, Row, decoding.Collector]] = []
        for block in masker.blocks(position):
            after = position + len(block)
            while waiting and waiting[-1][0] < after:
                start, stop, row = waiting.pop()
                expected = (reader.length if stop == sys.maxsize else stop) - start
                under_way.append(
                    (start, stop, row, decoding.Collector(f"{row.where}: {reader.where}", masker, expected))
                )
            for start, stop, row, collector in under_way:
                collector.add(block[max(0, start - position) : stop - position])
                if stop <= after:
                    yield Cut(row, replace(row.clip, load=collector.put()), start, stop, masker.filmed)
            under_way, position = [item for item in under_way if item[1] > after], after
            if not waiting and not under_way:
                return
        for row in [item[2] for item in waiting] + [item[2] for item in under_way if item[2].last is not None]:
            raise outside(row, reader)
        for start, _, row, collector in under_way:
            yield Cut(row, replace(row.clip, load=collector.put()), start, position, masker.filmed)


def frame_numbers(reader: readers.Images) -> list[int]:
    digits = [re.findall(r"\d+", Path(file.where).stem) for file in reader.files]
    if not all(digits):
        raise InputError(f"{reader.files[digits.index([])].where} has no number in its name; use numbering=position")
    return [int(found[-1]) for found in digits]


def span(row: Row, reader: readers.Reader, numbers: list[int] | None) -> tuple[int, int]:
    """The row's frames as `start:stop`. A video's length is sure only once it has been read."""
    known = numbers or range(1, 1 + (sys.maxsize - 1 if isinstance(reader, readers.Video) else reader.length))
    try:
        return (
            0 if row.first is None else known.index(row.first),
            sys.maxsize if row.last is None else known.index(row.last) + 1,
        )
    except ValueError:
        if numbers:
            raise InputError(f"{row.where}: {reader.where} has no image with the number of first or last") from None
        raise outside(row, reader) from None


def outside(row: Row, reader: readers.Reader) -> InputError:
    hint = "; for the numbers in the images' names, use folder:numbering=name" * isinstance(reader, readers.Images)
    return InputError(
        f"{row.where}: first and last must lie within frames 1 to {reader.length} of {reader.where}{hint}"
    )


def recorded(cuts: Sequence[Cut]) -> list[Clip]:
    """The clips, with one recording for those that share frames or that the file gives one."""
    furthest: dict[Path, Cut] = {}
    keys = {one.clip.name: [("named", one.clip.recording)] * bool(one.clip.recording) for one in cuts}
    for one in sorted(cuts, key=lambda one: one.start):
        before = furthest.setdefault(source := one.row.path.resolve(), one)
        keys[one.clip.name] += [("frames", other.clip.name) for other in (one, before) if one.start < other.stop]
        furthest[source] = max(before, one, key=lambda one: one.stop)
    groups = linked(keys.values())
    sizes = Counter(groups)
    return [
        replace(one.clip, recording=str(group) * (sizes[group] > 1)) for one, group in zip(cuts, groups, strict=True)
    ]
