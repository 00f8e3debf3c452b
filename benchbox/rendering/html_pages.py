"""The web pages. Each is a single file that loads nothing from the network."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jinja2
from markupsafe import Markup

from benchbox.core.components import Descriptor
from benchbox.experiments.tracks import track_name
from benchbox.leaderboard.boards import Board
from benchbox.leaderboard.tags import TAG_MEANINGS
from benchbox.leaderboard.task_summaries import SummaryRow, TaskSummary
from benchbox.registry.discovery import Registry
from benchbox.rendering import entry_details, wording
from benchbox.rendering.identifiers import Anchors, page_anchors, table_file_stems
from benchbox.rendering.table import UNRANKED_HEADING, AnyEntry, Column, Section, Table
from benchbox.rendering.task_answers import task_answers
from benchbox.results.scores import format_percent
from benchbox.runtime.provenance import is_built_in

if TYPE_CHECKING:
    from benchbox.rendering.charts import Chart

DOWNLOAD_LABELS = {
    "leaderboard.tex": "LaTeX",
    "leaderboard.csv": "CSV",
    "leaderboard.md": "Markdown",
    "references.bib": "BibTeX",
}


class BoardListing(NamedTuple):
    """A board in the front page's list. One without results has no address."""

    title: str
    description: str
    url: str = ""


@dataclass(frozen=True)
class SiteLinks:
    """What a page links to outside its own folder. Addresses are absolute, or relative to the page."""

    manual_url: str = ""
    """The manual's folder, with a final slash, or "" if there is no manual."""
    front_page_title: str | None = None
    """Given for a board that is part of a site."""
    listings_by_heading: Mapping[str, Sequence[BoardListing]] = field(default_factory=dict)
    """Given for the front page."""
    board_urls: Anchors = field(default_factory=dict)
    """For the front page, the addresses of the boards' tables and entries."""


def board_page(
    board: Board,
    tables_by_section: Mapping[Section, Sequence[Table]],
    charts_by_section: "Mapping[Section, Sequence[Chart]]",
    inline_svgs: "Mapping[Chart, str]",
    site: SiteLinks,
) -> str:
    """Return a board's page, or the front page if `site` lists boards."""
    registry, anchors = Registry(), page_anchors(tables_by_section)
    dialog_data = entry_details.dialog_data(tables_by_section, anchors)
    tables = [table for section_tables in tables_by_section.values() for table in section_tables]
    is_front_page = bool(site.listings_by_heading)
    page = load_template("front_page.html" if is_front_page else "page.html").render(
        board=board,
        site=site,
        registry=registry,
        answers=task_answers(board.task_summaries) if is_front_page else [],
        tables_by_section=tables_by_section,
        table_stems=dict(zip(tables, table_file_stems(tables), strict=True)),
        charts_by_section=charts_by_section,
        inline_svgs=inline_svgs,
        downloads=DOWNLOAD_LABELS if tables else {},
        anchors=anchors,
        urls={**site.board_urls, **{target: f"#{anchor}" for target, anchor in anchors.items()}},
        gallery_urls=gallery_urls(tables_by_section, site.manual_url, registry),
        dialog_data=dialog_data,
        comparable_anchors={
            entry["id"] for benchmark in dialog_data for entry in benchmark["entries"] if "gapsToLaterEntries" in entry
        },
    )
    return page.lstrip() + "\n"


def notebook_html(tables: Sequence[Table], notes: Sequence[str]) -> str:
    """Return the tables alone, for a notebook."""
    return load_template("notebook.html").render(tables=tables, notes=notes)


@cache
def load_template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "web"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(
        TAG_MEANINGS=TAG_MEANINGS,
        TRACK_DEFINITIONS=wording.TRACK_DEFINITIONS,
        UNRANKED_HEADING=UNRANKED_HEADING,
        MAX_COMPARABLE_ENTRIES=entry_details.MAX_COMPARABLE_ENTRIES,
    )
    environment.filters.update(
        bar_position=bar_position,
        breakable=breakable_after_colons,
        column_definitions=column_definitions,
        damage_definitions=wording.damage_definitions,
        dataset_title=wording.dataset_title,
        interval_scale_start=interval_scale_start,
        percent=format_percent,
        printed_characters=printed_characters,
        row_subjects=row_subjects,
        section_definitions=wording.section_definitions,
        section_heading=wording.section_heading,
        section_track=section_track,
        source_table_url=source_table_url,
        specs_in_words=wording.specs_in_words,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template(name)


def row_subjects(section: Section) -> Sequence[SummaryRow | AnyEntry]:
    """Return what each row of a section's main table is about."""
    return section.rows if isinstance(section, TaskSummary) else section.entries


def gallery_urls(
    sections: Collection[Section], manual_url: str, registry: Registry
) -> dict[SummaryRow | AnyEntry, dict[str, str]]:
    """Return, for each row, the manual's page of each of its built-in descriptors."""
    if not manual_url:
        return {}
    urls_by_subject = {}
    for subject in (subject for section in sections for subject in row_subjects(section)):
        entry = next(iter(subject.entries.values())) if isinstance(subject, SummaryRow) else subject
        descriptors = [registry.find_recorded(Descriptor, part.descriptor) for part in entry.result.parts]
        urls_by_subject[subject] = {
            descriptor.name: f"{manual_url}gallery/{descriptor.name}.html"
            for descriptor in descriptors
            if descriptor and is_built_in(descriptor.function) and descriptor.scope != "dataset"
        }
    return urls_by_subject


def section_track(section: Section) -> str:
    return track_name(wording.example_result(section))


def column_definitions(table: Table) -> list[tuple[str, str]]:
    return [(column.header, column.definition) for column in table.columns if column.definition]


def source_table_url(column: Column, urls: Anchors) -> str:
    """For a dataset's column in a summary, return the address of the table that its scores come from."""
    return next((urls[cell.entry].rpartition("/")[0] for cell in column.cells if cell.entry in urls), "")


def breakable_after_colons(name: str) -> Markup:
    """Escape a name, and let a line end between a SPEC's parameters."""
    return Markup(":<wbr>").join(name.split(":"))


def interval_scale_start(column: Column) -> float:
    """Return the round score at which the bars of a column of intervals start."""
    lowest = min((cell.interval[0] for cell in column.cells if cell.interval), default=0)
    return math.floor(10 * lowest) / 10


def bar_position(score: float, scale_start: float) -> float:
    """Return where a score lies on a bar from `scale_start` to 100%, in percent of the bar's length."""
    return round(100 * (score - scale_start) / (1 - scale_start), 1)


def printed_characters(table: Table) -> int:
    """Estimate a table's width in characters, by which its type is scaled to fit a printed page.

    On a page, small print stands below a cell's text and not beside it.
    """
    rank_and_name, prose_column, padding = 22, 16, 2
    characters = rank_and_name
    for column in table.columns:
        texts = [*column.header.split(), *(text for cell in column.cells for text in (cell.text, cell.small_print))]
        characters += (prose_column if column.is_prose else max(map(len, texts))) + padding
    return characters
