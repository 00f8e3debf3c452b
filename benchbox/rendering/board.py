"""`Leaderboard`: a board laid out as tables and figures, and the files that publish it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from benchbox.core import files, terminal
from benchbox.leaderboard.boards import Board
from benchbox.rendering import board_tables, latex, markdown, spreadsheet
from benchbox.rendering.table import Section, Table
from benchbox.results.schema import Result

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console, ConsoleOptions, RenderableType

    from benchbox.rendering.charts import Chart
    from benchbox.rendering.html_pages import SiteLinks

ChartFiles: TypeAlias = "Mapping[Chart, Mapping[str, bytes]]"
"""The content of each chart's files, by suffix."""


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard:
    """Ranked results, as `benchbox.rank` returns them.

    Printing a leaderboard shows its tables, in a terminal or in a notebook.

    Attributes
    ----------
    board : Board
        The rankings and summaries, with all their scores, gaps and verdicts.

    Examples
    --------
    >>> import benchbox
    >>> results = benchbox.run(["hu", "geometry"], dataset="mannequin:people=3:height=48")
    >>> leaderboard = benchbox.rank(results)
    >>> sorted(leaderboard.to_frame()["method"])
    ['chance', 'geometry', 'hu']
    """

    board: Board

    @cached_property
    def tables_by_section(self) -> dict[Section, list[Table]]:
        """The summaries across datasets, then the robustness rankings in place of their levels, then the rest."""
        board = self.board
        tables: dict[Section, list[Table]] = {
            summary: [board_tables.summary_table(summary)] for summary in board.task_summaries
        }
        if board.summary_only:
            return tables
        for robustness in board.robustness_rankings:
            tables[robustness] = list(board_tables.robustness_tables(robustness, board.columns))
        levels = {level for robustness in board.robustness_rankings for level in robustness.levels}
        for ranking in board.rankings:
            if ranking not in levels:
                tables[ranking] = list(board_tables.ranking_tables(ranking, board.columns))
        return tables

    @property
    def tables(self) -> list[Table]:
        """All the tables, in the order in which they are shown."""
        return [table for tables in self.tables_by_section.values() for table in tables]

    @cached_property
    def charts_by_section(self) -> "dict[Section, list[Chart]]":
        """The figures of each section, which are not yet drawn."""
        from benchbox.rendering.charts import plan_charts

        return plan_charts(self.tables_by_section, self.board.confusion)

    @property
    def charts(self) -> "list[Chart]":
        """All the figures, which are not yet drawn."""
        return [chart for charts in self.charts_by_section.values() for chart in charts]

    def to_frame(self) -> "pd.DataFrame":
        """Return the rows of leaderboard.csv.

        Returns
        -------
        pandas.DataFrame
            A row for each entry of each table, and for chance and published scores, which have no ``rank``.
            Scores are fractions.
        """
        import pandas as pd

        return pd.DataFrame(spreadsheet.board_records(self.board))

    def write(self, out: str | Path, *, force: bool = False) -> None:
        """Write index.html, leaderboard.md, .tex and .csv, references.bib, and the folders tables and figures.

        Parameters
        ----------
        out : str or Path
            The folder to write into. It is created if need be, and nothing in it is deleted.
        force : bool, default False
            Replace files that benchbox did not write, or that were changed since.

        Raises
        ------
        InputError
            If such a file is in the way and `force` is false. Nothing is written then.
        """
        from benchbox.rendering.html_pages import SiteLinks

        files.check_output_file(Path(out, "index.html"), force=force)
        contents = self.all_files(draw_charts(self.charts), SiteLinks())
        files.write_outputs({Path(out, name): content for name, content in contents.items()}, force=force)

    def text_files(self) -> dict[str, str]:
        """Return the Markdown, LaTeX and CSV files by name. They depend only on the results and the suite."""
        title, notes = self.board.title, self.board.notes
        introduction = [self.board.description, *notes] if self.board.description else notes
        return {
            "leaderboard.md": markdown.markdown_document(title, introduction, self.tables),
            "leaderboard.tex": latex.latex_document(title, notes, self.tables),
            "leaderboard.csv": spreadsheet.csv_document(spreadsheet.board_records(self.board)),
        }

    def all_files(self, chart_files: ChartFiles, site: "SiteLinks") -> dict[str, bytes | str]:
        """Return the content of every file that `write` writes, by its path inside the folder."""
        from benchbox.rendering import bibliography, html_pages, plots

        contents: dict[str, bytes | str] = {}
        if self.tables:
            contents |= self.text_files()
            contents |= latex.latex_table_files(self.board.title, self.board.notes, self.tables)
            contents["references.bib"] = bibliography.bibtex_document(
                shown_results(self.board), quoted_works(self.board)
            )
        for chart in self.charts:
            contents |= {f"figures/{chart.file_stem}.{suffix}": data for suffix, data in chart_files[chart].items()}
            contents[f"figures/{chart.file_stem}.tex"] = latex.latex_figure(chart.file_stem, chart.caption)
        inline_svgs = {
            chart: plots.inline_svg(chart_files[chart]["svg"]) for chart in self.charts if chart.shown_on_page
        }
        contents["index.html"] = html_pages.board_page(
            self.board, self.tables_by_section, self.charts_by_section, inline_svgs, site
        )
        return contents

    def __rich_console__(self, _: "Console", options: "ConsoleOptions") -> "list[RenderableType]":
        from benchbox.rendering.terminal_tables import render_tables

        return render_tables(self.tables, self.board.notes, options.max_width)

    def _repr_html_(self) -> str:
        from benchbox.rendering.html_pages import notebook_html

        return notebook_html(self.tables, self.board.notes)

    def __repr__(self) -> str:
        return terminal.as_text(self)


def shown_results(board: Board) -> Iterable[Result]:
    """Return one result of each entry that the board's tables show."""
    if board.summary_only:
        rows = [row for summary in board.task_summaries for row in summary.rows]
        return [entry.result for row in rows for entry in row.entries.values()]
    return [entry.result for ranking in board.rankings for entry in ranking.entries]


def quoted_works(board: Board) -> Iterator[tuple[str, str]]:
    """Yield the name and BibTeX of each published method that the board's tables show."""
    if not board.summary_only:
        for ranking in board.rankings:
            yield from ((row.method, row.reference) for row in ranking.published)


def draw_charts(charts: "Sequence[Chart]") -> ChartFiles:
    """Draw the charts, in worker processes if that is quicker."""
    from benchbox.runtime.parallel import Workers
    from benchbox.runtime.resources import usable_cores

    drawn_files = Workers(usable_cores()).map(draw_chart, charts, nogil=False)
    return dict(zip(charts, terminal.progress(drawn_files, len(charts), "drawing"), strict=True))


def draw_chart(chart: "Chart") -> dict[str, bytes]:
    from benchbox.rendering.plots import render_svg_and_pdf

    return render_svg_and_pdf(chart.draw, chart.note)
