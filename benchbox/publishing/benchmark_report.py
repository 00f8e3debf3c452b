"""What `benchbox benchmark` reports: a new method's rank on each dataset, and its pooled verdict against a rival."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from benchbox.core import files
from benchbox.core.grouping import group_by
from benchbox.leaderboard.boards import Board
from benchbox.leaderboard.comparability import method_key, table_key
from benchbox.leaderboard.compared_scores import ComparedScore
from benchbox.leaderboard.placement import Placement, place_method
from benchbox.leaderboard.rankings import Entry, Ranking
from benchbox.leaderboard.table_notes import POOLING_NOTE, tag_notes, verdict_notes
from benchbox.publishing.table_report import TableReport, score_and_tags_cell
from benchbox.registry.discovery import Registry
from benchbox.rendering import cells
from benchbox.rendering.table import Cell, Column, Row, Table
from benchbox.rendering.wording import measure_name
from benchbox.results.collection import Results
from benchbox.results.schema import Result

REPORT_FILES = ("benchmark.md", "benchmark.tex")


class UnpooledRank(NamedTuple):
    """The new method in a table that is not pooled: another protocol, a reranker, or a robustness ranking."""

    table_title: str
    score: ComparedScore
    entry_count: int
    tags: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class BenchmarkReport(TableReport):
    """A new method's rank on each dataset, and for each task and track its pooled gap to a rival.

    Attributes
    ----------
    name : str
        The new method's SPEC or name.
    results : Results
        The new method's results.
    placements : list
        Its entries and its rival for each task and track.
    unpooled_ranks : list
        Its score and rank in each table that is not pooled.
    skipped : dict
        The reason why each board was skipped, by the board's name.

    Examples
    --------
    >>> report = benchbox.benchmark("zernike:degree=12", track="plain")
    >>> report.write("benchmark")
    """

    name: str
    results: Results
    placements: list[Placement]
    unpooled_ranks: list[UnpooledRank]
    skipped: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        """Return what ``benchbox benchmark --json`` prints.

        Returns
        -------
        dict
            Under ``summaries``, the pooled ``gap``, ``low``, ``high`` and ``verdict`` for each task and track, with
            the ``score`` and ``rank`` on each of its ``datasets``. Scores and gaps are fractions. ``other_tables``
            has the tables that are not pooled, and ``skipped`` the reason for each board that was not run.
        """
        other_tables = [
            {"table": title, "score": score.accuracy, "rank": score.rank, "entries": entry_count, "tags": tags}
            for title, score, entry_count, tags in self.unpooled_ranks
        ]
        summaries = [placement_as_dict(placement) for placement in self.placements]
        return {"descriptor": self.name, "summaries": summaries, "other_tables": other_tables, "skipped": self.skipped}

    @property
    def skipped_notes(self) -> list[str]:
        """A sentence for each reason why boards were skipped."""
        names_by_reason = group_by(self.skipped, self.skipped.__getitem__)
        return [f"Skipped {', '.join(names)}: {reason.rstrip('.')}." for reason, names in names_by_reason.items()]

    @property
    def notes(self) -> list[str]:
        """One paragraph of definitions for all the tables, and then the boards that were skipped."""
        all_notes = [*definitions(self.placements), *tag_notes(rank.tags for rank in self.unpooled_ranks)]
        paragraph = " ".join(dict.fromkeys(all_notes))
        return [paragraph, *self.skipped_notes] if paragraph else self.skipped_notes

    @property
    def tables(self) -> list[Table]:
        """A table for each task and track, and one of the ranks in the tables that are not pooled."""
        tables = [placement_table(self.name, placement) for placement in self.placements]
        if self.unpooled_ranks:
            tables.append(unpooled_table(self.name, self.unpooled_ranks))
        return tables

    def write(self, out: str | Path, *, force: bool = False) -> None:
        """Write benchmark.md, benchmark.tex, references.bib, and a LaTeX file for each table in tables/.

        Beside the printed tables, they have a table of all the methods on all the datasets for each task and track.

        Parameters
        ----------
        out : str or Path
            The folder to write into.
        force : bool, default False
            Whether to replace files that benchbox did not write, or that were changed since.
        """
        from benchbox.rendering import bibliography, board_tables, latex, markdown

        summaries = [placement.summary for placement in self.placements]
        # A paper may include any table alone, so each carries its own definitions.
        tables = self.tables
        for index, placement in enumerate(self.placements):
            tables[index] = replace(tables[index], notes=[*tables[index].notes, *definitions([placement])])
        if self.unpooled_ranks:
            tables[-1] = replace(tables[-1], notes=list(tag_notes(rank.tags for rank in self.unpooled_ranks)))
        tables += map(board_tables.summary_table, summaries)
        shown_results = [
            entry.result for summary in summaries for row in summary.rows for entry in row.entries.values()
        ]
        title = "Benchmark"
        contents = {
            "benchmark.md": markdown.markdown_document(title, self.skipped_notes, tables),
            "benchmark.tex": latex.latex_document(title, [], tables),
            "references.bib": bibliography.bibtex_document([*self.results, *shown_results]),
            **latex.latex_table_files(title, [], tables),
        }
        files.write_outputs({Path(out, name): content for name, content in contents.items()}, force=force)


def report_on_boards(
    name: str,
    new_results: Results,
    boards: Sequence[Board],
    skipped: Mapping[str, str],
    registry: Registry,
    against: str | None,
    margin: float | None,
) -> BenchmarkReport:
    """Find the new method in the tables of some boards, which were ranked with its results, and place it."""
    new_methods = {(table_key(result), method_key(result)) for result in new_results}

    def is_new(result: Result) -> bool:
        return (table_key(result), method_key(result)) in new_methods

    new_entries: dict[Ranking, Entry] = {}
    poolable_entries: dict[Ranking, Entry] = {}
    robustness_ranks = []
    for board in boards:
        for ranking in board.robustness_rankings:
            scores = {entry: entry.mean_score for entry in ranking.entries if entry.mean_score}
            if new_entry := next((entry for entry in scores if is_new(entry.result)), None):
                robustness_ranks.append(UnpooledRank(ranking.title, scores[new_entry], len(scores), new_entry.tags))
        if board.robustness_rankings:
            continue
        for table in board.rankings:
            new_entries[table] = next(entry for entry in table.entries if is_new(entry.result))
            if not (board.is_perturbed or table.first_result.rerank):
                poolable_entries[table] = new_entries[table]

    placements = place_method(name, poolable_entries, registry, against, margin)
    pooled_tables = {table for placement in placements for table in placement.entries}
    unpooled_ranks = [
        UnpooledRank(table.title, entry.score, len(table.entries), entry.tags)
        for table, entry in new_entries.items()
        if table not in pooled_tables
    ]
    return BenchmarkReport(name, new_results, placements, unpooled_ranks + robustness_ranks, dict(skipped))


def placement_as_dict(placement: Placement) -> dict[str, Any]:
    gaps, pooled_gap = placement.gaps, placement.pooled_gap
    datasets = []
    for table, entry in placement.entries.items():
        datasets.append(
            {
                "dataset": entry.result.dataset.name,
                "synthetic": entry.result.dataset.synthetic,
                "protocol": entry.result.protocol.name,
                "score": entry.score.accuracy,
                "rank": entry.rank,
                "entries": len(table.entries),
                "tags": entry.tags,
                **(gaps[table]._asdict() if table in gaps else {}),
            }
        )
    return {
        "task": placement.summary.task,
        "track": placement.summary.track,
        "against": placement.rival.name if placement.rival else None,
        **(pooled_gap._asdict() if pooled_gap else {}),
        "verdict": placement.verdict,
        "datasets": datasets,
    }


def rank_cell(rank: int | None, entry_count: int) -> Cell:
    return Cell(f"{rank} of {entry_count}", rank)


def entry_score_cell(entry: Entry | None) -> Cell:
    return score_and_tags_cell(entry.score.accuracy, entry.tags) if entry else Cell(cells.DASH)


def mean_score_cell(entries: Iterable[Entry]) -> Cell:
    return cells.percent_cell(fmean(entry.score.accuracy for entry in entries))


def placement_table(name: str, placement: Placement) -> Table:
    """Return a table with a row for each dataset and, if the rival is on several, a row for the pooled gap."""
    entries, rival, gaps = placement.entries, placement.rival, placement.gaps
    rows = [Row("", dataset) for dataset in placement.summary.dataset_names]
    cells_by_header = {
        "score": [entry_score_cell(entry) for entry in entries.values()],
        "rank": [rank_cell(entry.rank, len(table.entries)) for table, entry in entries.items()],
        "rival's score": [entry_score_cell(rival.entries.get(table) if rival else None) for table in entries],
        "gap": [cells.gap_cell(gaps.get(table)) for table in entries],
        "verdict": [Cell(placement.verdict_on(table)) for table in entries],
    }
    if rival is not None and len(gaps) > 1:
        rows.append(Row("", "pooled"))
        cells_by_header["score"].append(mean_score_cell(entries[table] for table in gaps))
        cells_by_header["rank"].append(Cell())
        cells_by_header["rival's score"].append(mean_score_cell(rival.entries.values()))
        cells_by_header["gap"].append(cells.gap_cell(placement.pooled_gap))
        cells_by_header["verdict"].append(Cell(placement.verdict))
    columns = [
        Column(header, column_cells, key="gap" if header == "gap" else "")
        for header, column_cells in cells_by_header.items()
    ]
    measures = " or ".join(dict.fromkeys(measure_name(table.first_result) for table in entries))
    caption = f"The score is the {measures}, in percent."
    if rival is None:
        columns = columns[:2]
        caption += " These tables have no method to compare with."
    else:
        choice = "" if rival.adjusted_p_value is None else ", the best of the other methods"
        caption += f" The rival is {rival.name}{choice}. The gap has its 95% interval."
    notes = [
        f"The board has no other result with the same data, splits and track as this one on {row.name}. "
        "Its results may be of an earlier version of the track, or your copy of the data may differ."
        for row, table in zip(rows, entries, strict=False)
        if len(table.entries) == 1
    ]
    return Table(f"{name}: {placement.summary.title}", caption, rows, columns, notes, row_noun="dataset")


def definitions(placements: Sequence[Placement]) -> list[str]:
    """Define the pooled gap, the verdicts and the tags in the tables of some placements."""
    notes = [POOLING_NOTE] if any(len(placement.gaps) > 1 for placement in placements) else []
    entries: list[Entry] = []
    for placement in placements:
        verdicts = [placement.verdict, *map(placement.verdict_on, placement.entries)]
        notes += verdict_notes(filter(None, verdicts), placement.summary.margin)
        entries += [*placement.entries.values(), *(placement.rival.entries.values() if placement.rival else [])]
    notes += tag_notes(entry.tags for entry in entries)
    return list(dict.fromkeys(notes))


def unpooled_table(name: str, ranks: Sequence[UnpooledRank]) -> Table:
    columns = [
        Column("score", [score_and_tags_cell(rank.score.accuracy, rank.tags) for rank in ranks]),
        Column("rank", [rank_cell(rank.score.rank, rank.entry_count) for rank in ranks]),
    ]
    caption = f"The score of {name} in percent, and its rank, in the tables that are not pooled."
    rows = [Row("", rank.table_title) for rank in ranks]
    return Table(f"{name}: other tables", caption, rows, columns, row_noun="table")
