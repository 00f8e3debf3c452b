"""A whole leaderboard: its tables, and the files that publish it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from benchbox.core import files, terminal
from benchbox.experiments.suite_file import COLUMNS
from benchbox.leaderboard import robustness
from benchbox.leaderboard.overview import Overview, overviews
from benchbox.leaderboard.ranking import Ranking
from benchbox.leaderboard.robustness import Robustness
from benchbox.rendering import latex, layout, markdown, spreadsheet
from benchbox.rendering.addresses import NO_SITE_LINKS, SiteLinks
from benchbox.rendering.table import Section, Table
from benchbox.results.schema import Result

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console, ConsoleOptions, RenderableType

    from benchbox.rendering.figures import Chart

CHARTS_PER_WORKER = 16
"""Fewer do not pay for starting a process."""
ChartFiles: TypeAlias = "Mapping[Chart, Mapping[str, bytes]]"
"""Each chart's files, by suffix."""


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard:
    title: str
    notes: list[str]
    rankings: list[Ranking]
    only_overviews: bool = False
    columns: Sequence[str] = COLUMNS
    confusion: Sequence[str] = ()
    """The names of the entries whose confusion matrices are drawn."""

    @cached_property
    def overviews(self) -> list[Overview]:
        return overviews(self.rankings)

    @cached_property
    def summaries(self) -> list[Robustness]:
        return robustness.summaries(self.rankings)

    @cached_property
    def sections(self) -> dict[Section, list[Table]]:
        """The summaries across datasets; each robustness summary, which stands in for its levels; the other tables."""
        found: dict[Section, list[Table]] = {one: list(layout.overview_tables(one)) for one in self.overviews}
        if not self.only_overviews:
            levels = {level for summary in self.summaries for level in summary.levels}
            found |= {summary: list(layout.robustness_tables(summary, self.columns)) for summary in self.summaries}
            found |= {one: list(layout.ranking_tables(one, self.columns)) for one in self.rankings if one not in levels}
        return found

    @property
    def tables(self) -> list[Table]:
        return [table for tables in self.sections.values() for table in tables]

    @property
    def shown(self) -> list[Result]:
        """A result of each entry that the tables show."""
        if self.only_overviews:
            return [entry.result for one in self.overviews for row in one.placings for entry in row.entries.values()]
        return [entry.result for ranking in self.rankings for entry in ranking.entries]

    @property
    def records(self) -> list[spreadsheet.Record]:
        return [
            *spreadsheet.records(self.rankings, self.summaries, self.notes),
            *spreadsheet.of_overviews(self.overviews),
        ]

    def to_frame(self) -> "pd.DataFrame":
        """The rows of leaderboard.csv."""
        import pandas as pd

        return pd.DataFrame(self.records)

    def texts(self) -> dict[str, str]:
        """The files that depend on nothing but the results and the suite."""
        return {
            "leaderboard.md": markdown.document(self.title, self.notes, self.tables),
            "leaderboard.tex": latex.document(self.title, self.notes, self.tables),
            "leaderboard.csv": spreadsheet.document(self.records),
        }

    @cached_property
    def charts(self) -> "dict[Section, list[Chart]]":
        from benchbox.rendering import figures

        return figures.charts(self.sections, self.confusion)

    def contents(self, drawn: ChartFiles, setting: SiteLinks = NO_SITE_LINKS) -> dict[str, bytes | str]:
        """What `write` writes, by name."""
        from benchbox.rendering import bibliography, drawing, page

        contents: dict[str, bytes | str] = {}
        if self.sections:
            contents |= self.texts() | latex.table_files(self.title, self.notes, self.tables)
            contents["references.bib"] = bibliography.document(self.shown)
        drawings = {}
        for chart in (chart for own in self.charts.values() for chart in own):
            forms = drawn[chart]
            drawings[chart] = drawing.inline_svg(forms["svg"])
            contents |= {f"figures/{chart.name}.{suffix}": content for suffix, content in forms.items()}
            contents[f"figures/{chart.name}.tex"] = latex.figure(chart.name, chart.title)
        contents["index.html"] = page.document(self, list(contents), drawings, setting)
        return contents

    def write(self, out: str | Path) -> None:
        """Write index.html, leaderboard.md, .tex and .csv, references.bib, tables/ and figures/."""
        files.check_writable(Path(out))
        files.write_outputs({Path(out, name): content for name, content in self.contents(draw_charts([self])).items()})

    def __rich_console__(self, _: "Console", options: "ConsoleOptions") -> "list[RenderableType]":
        from benchbox.rendering import console

        return console.document(self.notes, self.tables, options.max_width)

    def _repr_html_(self) -> str:
        from benchbox.rendering import page

        return page.fragment(self.notes, self.tables)

    def __repr__(self) -> str:
        return terminal.as_text(self)


def draw_charts(boards: Iterable[Leaderboard]) -> ChartFiles:
    """Several boards are drawn together, so that worker processes start once."""
    from benchbox.rendering import drawing
    from benchbox.runtime.parallel import Workers
    from benchbox.runtime.resources import usable_cores

    charts = [chart for board in boards for own in board.charts.values() for chart in own]
    workers = Workers(min(usable_cores(), len(charts) // CHARTS_PER_WORKER))
    drawn = workers.map(lambda chart: drawing.render_svg_and_pdf(chart.draw, chart.note), charts, nogil=False)
    return dict(zip(charts, terminal.progress(drawn, len(charts), "drawing"), strict=True))
