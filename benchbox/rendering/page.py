"""The web pages: each one file, which asks nothing of the network."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from benchbox.core.files import SIGNATURE
from benchbox.leaderboard import notes
from benchbox.leaderboard.overview import Overview
from benchbox.rendering import cells, dialogs
from benchbox.rendering.addresses import Addresses, SiteLinks, addresses, entries_of
from benchbox.rendering.figures import Chart
from benchbox.rendering.table import Column, Section, Table

if TYPE_CHECKING:
    from benchbox.rendering.board import Leaderboard

DOWNLOADS = {
    "leaderboard.tex": "LaTeX",
    "leaderboard.csv": "CSV",
    "leaderboard.md": "Markdown",
    "references.bib": "BibTeX",
}


def document(
    board: "Leaderboard",
    names: Sequence[str],
    drawings: Mapping[Chart, str],
    setting: SiteLinks,
) -> str:
    """A board's page, which lies beside the files in `names`. Those of its tables are in the tables' order."""
    ids = addresses(board.sections)
    benchmarks = dialogs.benchmarks(board.sections, ids)
    page = template("page.html").render(
        board=board,
        downloads={name: word for name, word in DOWNLOADS.items() if name in names},
        latex=dict(zip(board.tables, (name for name in names if name.startswith("tables/")), strict=True)),
        drawings=drawings,
        setting=setting,
        ids=ids,
        links={**setting.elsewhere, **{thing: f"#{address}" for thing, address in ids.items()}},
        benchmarks=benchmarks,
        paired={entry["id"] for own in benchmarks for entry in own["entries"] if "gaps" in entry},
    )
    return page + "\n"


def fragment(stated: Sequence[str], tables: Sequence[Table]) -> str:
    """The tables alone, for a notebook."""
    return template("notebook.html").render(notes=stated, tables=tables)


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(SIGNATURE=SIGNATURE, TAGS=notes.TAGS, MAX_PAIRED=dialogs.MAX_PAIRED)
    environment.filters.update(floor=floor, track=track, breadth=breadth, board=board_of, breakable=breakable)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template(name)


def track(section: Section) -> str:
    ranking: Section = section.boards[0] if isinstance(section, Overview) else section
    return entries_of(ranking)[0].result.track


def board_of(column: Column, links: Addresses) -> str:
    """In a table across boards, the link to the table that a column comes from."""
    return next((links[cell.entry].rpartition("/")[0] for cell in column.cells if cell.entry in links), "")


def breakable(name: str) -> Markup:
    """A line may end between a SPEC's parameters."""
    return Markup(":<wbr>").join(name.split(":"))


def floor(column: Sequence[cells.Cell]) -> float:
    """Where the scale of a column of intervals starts."""
    return math.floor(10 * min((cell.span[0] for cell in column if cell.span), default=0)) / 10


def breadth(table: Table) -> int:
    """About how many letters wide the table is, by which its type is scaled to fit a printed page."""
    rank_and_method, padding = 22, 2
    widths = (
        max(len(text) for cell in column.cells for text in (cell.text, cell.counts, *column.header.split()))
        for column in table.columns
    )
    return rank_and_method + sum(width + padding for width in widths)
