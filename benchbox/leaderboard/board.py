"""A whole leaderboard: its tables, and the files that publish it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from benchbox.core import files, terminal
from benchbox.leaderboard import robustness
from benchbox.leaderboard.ranking import Table
from benchbox.leaderboard.render import latex, layout, markdown, spreadsheet
from benchbox.leaderboard.render.layout import Sheet
from benchbox.leaderboard.robustness import Robustness

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import RenderableType


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard:
    title: str
    notes: list[str]
    tables: list[Table]

    @cached_property
    def summaries(self) -> list[Robustness]:
        return robustness.summaries(self.tables)

    @cached_property
    def sections(self) -> dict[Table | Robustness, list[Sheet]]:
        """Each robustness summary, which stands in for its levels, then the other tables."""
        levels = {level for summary in self.summaries for level in summary.levels}
        return {
            **{summary: list(layout.of_robustness(summary)) for summary in self.summaries},
            **{table: [layout.of_table(table)] for table in self.tables if table not in levels},
        }

    @property
    def sheets(self) -> list[Sheet]:
        return [sheet for sheets in self.sections.values() for sheet in sheets]

    @property
    def records(self) -> list[spreadsheet.Record]:
        return list(spreadsheet.records(self.tables, self.summaries, self.notes))

    def to_frame(self) -> "pd.DataFrame":
        """The rows of leaderboard.csv."""
        import pandas as pd

        return pd.DataFrame(self.records)

    def texts(self) -> dict[str, str]:
        """The files that depend on nothing but the results and the suite."""
        return {
            "leaderboard.md": markdown.document(self.title, self.notes, self.sheets),
            "leaderboard.tex": latex.document(self.title, self.notes, self.sheets),
            "leaderboard.csv": spreadsheet.document(self.records),
        }

    def write(self, out: str | Path) -> None:
        """Write index.html, leaderboard.md, .tex and .csv, and figures/ as PDF and SVG."""
        from benchbox.leaderboard.render import drawing, figures, page

        files.check_writable(Path(out))
        for name, text in self.texts().items():
            files.write(Path(out, name), text)
        charts, drawings = figures.charts(self.sections), {}
        for chart in (chart for own in charts.values() for chart in own):
            forms = drawing.rendered(chart.draw, chart.title)
            drawings[chart] = drawing.inline(forms["svg"])
            for suffix, content in forms.items():
                files.write(Path(out, "figures", f"{chart.name}.{suffix}"), content)
        files.write(Path(out, "index.html"), page.document(self.title, self.notes, self.sections, charts, drawings))

    def __rich__(self) -> "RenderableType":
        from benchbox.leaderboard.render import console

        return console.document(self.notes, self.sheets)

    def __repr__(self) -> str:
        with (console := terminal.console()).capture() as captured:
            console.print(self)
        return captured.get()
