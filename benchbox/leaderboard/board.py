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
from benchbox.leaderboard.render import latex, layout, markdown, spreadsheet
from benchbox.leaderboard.render.addresses import ALONE, Setting
from benchbox.leaderboard.render.table import Section, Table
from benchbox.leaderboard.robustness import Robustness
from benchbox.results.schema import Result

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console, ConsoleOptions, RenderableType

    from benchbox.leaderboard.render.figures import Chart

CHARTS_PER_WORKER = 16
"""Fewer do not pay for starting a process."""
Drawn: TypeAlias = "Mapping[Chart, Mapping[str, bytes]]"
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
        found: dict[Section, list[Table]] = {one: list(layout.of_overview(one)) for one in self.overviews}
        if not self.only_overviews:
            levels = {level for summary in self.summaries for level in summary.levels}
            found |= {summary: list(layout.of_robustness(summary, self.columns)) for summary in self.summaries}
            found |= {one: list(layout.of_ranking(one, self.columns)) for one in self.rankings if one not in levels}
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
        from benchbox.leaderboard.render import figures

        return figures.charts(self.sections, self.confusion)

    def contents(self, drawn: Drawn, setting: Setting = ALONE) -> dict[str, bytes | str]:
        """What `write` writes, by name."""
        from benchbox.leaderboard.render import bibliography, drawing, page

        contents: dict[str, bytes | str] = {}
        if self.sections:
            contents |= self.texts() | latex.table_files(self.title, self.notes, self.tables)
            contents["references.bib"] = bibliography.document(self.shown)
        drawings = {}
        for chart in (chart for own in self.charts.values() for chart in own):
            forms = drawn[chart]
            drawings[chart] = drawing.inline(forms["svg"])
            contents |= {f"figures/{chart.name}.{suffix}": content for suffix, content in forms.items()}
            contents[f"figures/{chart.name}.tex"] = latex.figure(chart.name, chart.title)
        contents["index.html"] = page.document(self, list(contents), drawings, setting)
        return contents

    def write(self, out: str | Path) -> None:
        """Write index.html, leaderboard.md, .tex and .csv, references.bib, tables/ and figures/."""
        files.check_writable(Path(out))
        files.publish({Path(out, name): content for name, content in self.contents(draw([self])).items()})

    def __rich_console__(self, _: "Console", options: "ConsoleOptions") -> "list[RenderableType]":
        from benchbox.leaderboard.render import console

        return console.document(self.notes, self.tables, options.max_width)

    def _repr_html_(self) -> str:
        from benchbox.leaderboard.render import page

        return page.fragment(self.notes, self.tables)

    def __repr__(self) -> str:
        return terminal.as_text(self)


def draw(boards: Iterable[Leaderboard]) -> Drawn:
    """Several boards are drawn together, so that worker processes start once."""
    from benchbox.leaderboard.render import drawing
    from benchbox.runtime.parallel import Workers
    from benchbox.runtime.resources import cores

    charts = [chart for board in boards for own in board.charts.values() for chart in own]
    workers = Workers(min(cores(), len(charts) // CHARTS_PER_WORKER))
    drawn = workers.map(lambda chart: drawing.rendered(chart.draw, chart.note), charts, nogil=False)
    return dict(zip(charts, terminal.progress(drawn, len(charts), "drawing"), strict=True))
