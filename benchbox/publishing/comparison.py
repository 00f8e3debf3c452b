"""`benchbox.compare`, and the comparison of two results on the same probes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from benchbox.core import files
from benchbox.core.arguments import validate_arguments
from benchbox.core.errors import InputError, abbreviated_list, unknown_name_error
from benchbox.core.grouping import as_list
from benchbox.experiments.consistency import read_validated_result
from benchbox.experiments.tracks import track_name
from benchbox.leaderboard.comparability import benchmark_key, windows_key
from benchbox.leaderboard.compared_scores import Measure, count_by_field, count_by_unit, ranking_measure, tally_probes
from benchbox.leaderboard.entry_names import name_entries, track_title
from benchbox.leaderboard.rankings import margin_as_fraction
from benchbox.leaderboard.significance import Gap, paired_gap, pairwise_verdict
from benchbox.leaderboard.table_notes import notes_on_results, verdict_notes
from benchbox.leaderboard.tags import with_development_flag
from benchbox.publishing.method_lookup import pair_methods_by_name
from benchbox.publishing.pooled_comparison import PooledComparison
from benchbox.publishing.table_report import TableReport
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import format_spec
from benchbox.rendering import cells
from benchbox.rendering.markdown import markdown_document
from benchbox.rendering.table import Cell, Column, Row, Table
from benchbox.results.result_file import COMPARISON
from benchbox.results.schema import Result

MAX_ROWS = 24
"""If there are more people or classes than this, a table shows those whose scores differ most."""


@validate_arguments
def compare(
    first: Result | str | Path,
    second: Result | str | Path,
    *,
    results: Result | str | Path | Sequence[Result | str | Path] | None = None,
    track: str | None = None,
    task: str | None = None,
    margin: float | None = None,
) -> "Comparison | PooledComparison":
    """Measure the first method's score less the second's, and test whether that gap is real.

    Parameters
    ----------
    first, second : Result, str or Path
        Two results or result files, with the same data and splits. With `results`, they are the names of two methods
        instead: a name from a suite, or a descriptor's SPEC such as ``"zernike:degree=8"``.
    results : Result, str, Path, or a list of them, optional
        Where to find the two methods. Their gap is pooled over all the datasets that both were run on.
    track : str, optional
        With `results`, the track to compare on. By default it is the one on which they share the most datasets.
    task : {"action", "gait", "shape"}, optional
        With `results`, use only the datasets of this task.
    margin : float, optional
        A gap in percentage points that is too small to matter. It allows the verdict "equivalent".

    Returns
    -------
    Comparison or PooledComparison
        A `PooledComparison` if `results` is given. Both print as tables, and have ``gap()``, ``to_dict()`` and
        ``write(folder)``.

    Examples
    --------
    >>> hu, zernike = benchbox.run(["hu", "zernike"], dataset="weizmann")
    >>> gap = benchbox.compare(zernike, hu).gap()
    >>> pooled = benchbox.compare("zernike", "hu", results="leaderboards", track="plain", task="action")
    """
    if not (isinstance(first, Result | str | Path) and isinstance(second, Result | str | Path)):
        raise InputError("compare takes two results or result files, or two names and `results`")
    if results is not None:
        if not (isinstance(first, str) and isinstance(second, str)):
            raise InputError("with `results`, compare takes the names of two methods")
        pairing = pair_methods_by_name((first, second), as_list(results), track=track, task=task)
        margin_fraction = margin_as_fraction(pairing.suite_margin if margin is None else margin)
        return PooledComparison((first, second), pairing.track, pairing.pairs, margin_fraction, pairing.left_out_notes)
    if track or task:
        raise InputError("--track and --task choose among the results in a folder; give --results DIR too")

    registry = Registry()
    a, b = read_unless_result(first, registry), read_unless_result(second, registry)
    if benchmark_key(a) != benchmark_key(b) or ranking_measure(a) != ranking_measure(b):
        difference = "data" if a.dataset.fingerprint != b.dataset.fingerprint else "splits"
        raise InputError(f"the two results have different {difference}, so their answers cannot be paired")
    return Comparison(
        with_development_flag(a, registry), with_development_flag(b, registry), margin_as_fraction(margin)
    )


def read_unless_result(source: Result | str | Path, registry: Registry) -> Result:
    if isinstance(source, Result):
        return source
    path = Path(source)
    if path.suffix.lower() != ".json" and not path.is_file():
        raise InputError(f"{path} is not a result file; to compare two methods by name, give --results DIR too")
    return read_validated_result(path, registry)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(TableReport):
    """Two results on the same probes: the gap between them, and the classes, people and clips that it comes from.

    Attributes
    ----------
    a, b : Result
        The two results. Every gap is the score of `a` less the score of `b`.
    margin : float or None
        The equivalence margin, as a fraction.

    Examples
    --------
    >>> comparison = benchbox.compare(*benchbox.run(["zernike", "hu"], dataset="weizmann"))
    >>> comparison.write("comparison")
    """

    a: Result
    b: Result
    margin: float | None = None

    @property
    def measures(self) -> dict[Measure, str]:
        """The measures in which the results can be compared, with their labels. The one that ranks comes first."""
        measures: dict[Measure, str] = {"bulls_eye": "bull's-eye"} if self.a.scores.retrieval else {}
        measures["clip"] = f"{self.a.noun}s"
        if self.a.has_several_windows and windows_key(self.a) == windows_key(self.b):
            measures["window"] = "windows"
        return measures

    def gap(self, measure: Measure | None = None) -> Gap:
        """Return the score of `a` less that of `b`, with its 95% interval.

        Parameters
        ----------
        measure : {"clip", "window", "bulls_eye"}, optional
            By default it is the measure that leaderboards rank by: the bull's-eye score in retrieval, and otherwise
            the accuracy on clips.

        Returns
        -------
        Gap
            `gap`, `low` and `high` are fractions. `won`, `tied` and `lost` count people, or in retrieval classes.
        """
        measure = measure or ranking_measure(self.a)
        if measure not in self.measures:
            raise unknown_name_error("measure", measure, self.measures)
        return paired_gap(count_by_unit([self.a], measure), count_by_unit([self.b], measure))

    def scores_by_field(self, field: str) -> dict[str, tuple[float, float]]:
        """Return the scores of `a` and of `b` for each value of a clip's field, such as "label" or "subject"."""
        counts_a, counts_b = (count_by_field([result], ranking_measure(result), field) for result in (self.a, self.b))
        return {
            value: (correct / total, counts_b[value][0] / counts_b[value][1])
            for value, (correct, total) in counts_a.items()
        }

    def fixed_and_broken_clips(self) -> tuple[list[str], list[str]]:
        """Return the clips that `a` gets right more often than `b` does, and those that it gets right less often."""
        # The same data may have other names in another copy, so clips are paired by their position.
        lead_by_position: Counter[int] = Counter()
        for result, sign in ((self.a, 1), (self.b, -1)):
            positions = {clip.name: position for position, clip in enumerate(result.clips)}
            for tally in tally_probes(result, "clip"):
                lead_by_position[positions[tally.clip.name]] += sign * tally.correct
        fixed = [clip.name for position, clip in enumerate(self.a.clips) if lead_by_position[position] > 0]
        broken = [clip.name for position, clip in enumerate(self.a.clips) if lead_by_position[position] < 0]
        return fixed, broken

    def to_dict(self) -> dict[str, Any]:
        """Return what ``benchbox compare --json`` prints.

        Returns
        -------
        dict
            The fields of ``gap()`` and its ``verdict``, for the ``measure`` that ranks. They are repeated under the
            name of each measure. ``label`` and ``subject`` have the gap for each class and person, and ``fixed`` and
            ``broken`` list clips.
        """
        gaps: dict[str, Any] = {}
        for measure in self.measures:
            gap = self.gap(measure)
            gaps[measure] = gap._asdict() | {"verdict": pairwise_verdict(gap, self.margin)}
        main_measure = ranking_measure(self.a)
        name_a, name_b = self.method_names
        fixed, broken = self.fixed_and_broken_clips()
        return {
            "measure": main_measure,
            **gaps[main_measure],
            **gaps,
            "a": name_a,
            "b": name_b,
            "label": {label: a - b for label, (a, b) in self.scores_by_field("label").items()},
            "subject": {subject: a - b for subject, (a, b) in self.scores_by_field("subject").items()},
            "fixed": fixed,
            "broken": broken,
        }

    @property
    def method_names(self) -> list[str]:
        """The full name of each method, with its track and seed if those differ, and any perturbation and reranker."""
        method_names = []
        for name, result in zip(name_entries([self.a, self.b]), (self.a, self.b), strict=True):
            parts = [str(name)]
            if track_name(self.a) != track_name(self.b):
                parts.append(track_title(result))
            if self.a.seed != self.b.seed:
                parts.append(f"seed {result.seed}")
            parts += [format_spec(component) for component in (result.perturb, result.rerank) if component]
            method_names.append(", ".join(parts))
        return method_names

    @property
    def tables(self) -> list[Table]:
        """The gap in each measure, and then both scores for each class and for each person."""
        tables = [self.gap_table(), self.breakdown_table("label", "class")]
        if self.a.splits.unit == "subject" and not self.a.identifies_people:
            tables.append(self.breakdown_table("subject", self.a.unit_names[0]))
        return tables

    def gap_table(self) -> Table:
        gaps = [self.gap(measure) for measure in self.measures]
        verdicts = [pairwise_verdict(gap, self.margin) for gap in gaps]
        columns = [
            Column(header, [cells.percent_cell(count_by_unit([result], measure).accuracy) for measure in self.measures])
            for header, result in (("A", self.a), ("B", self.b))
        ]
        columns += [
            Column("gap", [cells.gap_cell(gap) for gap in gaps], key="gap"),
            Column("won-tied-lost", [cells.won_tied_lost_cell(gap) for gap in gaps]),
            Column("verdict on A", [Cell(verdict) for verdict in verdicts]),
        ]
        dataset = self.a.dataset
        title = ", ".join([dataset.mark_if_synthetic(dataset.name), *dataset.where, format_spec(self.a.protocol)])
        name_a, name_b = self.method_names
        caption = (
            f"A is {name_a}. B is {name_b}. Scores are in percent. "
            f"The gap is A less B, with its paired 95% interval over {self.a.unit_names[1]}."
        )
        notes = [
            *verdict_notes(verdicts, self.margin),
            *notes_on_results([("A", self.a), ("B", self.b)], has_tags=False),
        ]
        for heading, clips in zip(("Fixed by A", "Broken by A"), self.fixed_and_broken_clips(), strict=True):
            listed = f"{len(clips)} ({abbreviated_list(clips, MAX_ROWS)})" if clips else "none"
            notes.append(f"{heading}: {listed}.")
        return Table(
            title, caption, [Row("", label) for label in self.measures.values()], columns, notes, row_noun="measure"
        )

    def breakdown_table(self, field: str, noun: str) -> Table:
        scores = self.scores_by_field(field)
        gaps = {value: a - b for value, (a, b) in scores.items()}
        shown = sorted(gaps, key=lambda value: -abs(gaps[value]))[:MAX_ROWS]
        shown.sort(key=lambda value: -gaps[value])
        columns = [
            Column("A", [cells.percent_cell(scores[value][0]) for value in shown]),
            Column("B", [cells.percent_cell(scores[value][1]) for value in shown]),
            Column("change", [cells.difference_cell(gaps[value]) for value in shown]),
        ]
        title = f"By {noun}"
        if len(shown) < len(scores):
            title += f": the {len(shown)} of {len(scores)} that changed most"
        rows = [Row("", value) for value in shown]
        return Table(title, "Scores are in percent.", rows, columns, is_detail=True, row_noun=noun)

    def write(self, out: str | Path, *, force: bool = False) -> None:
        """Write comparison.md and comparison.json.

        Parameters
        ----------
        out : str or Path
            The folder to write into.
        force : bool, default False
            Whether to replace files that benchbox did not write, or that were changed since.
        """
        contents: dict[Path, bytes | str] = {
            Path(out, "comparison.md"): markdown_document("Comparison", [], self.tables),
            Path(out, COMPARISON): msgspec.json.format(msgspec.json.encode(self.to_dict())) + b"\n",
        }
        files.write_outputs(contents, force=force)
