"""What a page's dialogs show: each entry's details, and each pair's comparison.

Every score and gap is worked out and rounded here. The page's script only lays them out.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from natsort import natsorted

from benchbox.experiments import reproduction
from benchbox.leaderboard import statistics
from benchbox.leaderboard.comparable import benchmark_key, groups, windows_key
from benchbox.leaderboard.ranking import Entry
from benchbox.leaderboard.robustness import RobustnessEntry, perturbation_of
from benchbox.leaderboard.standing import Standing, main_measure, score_sample, standings, tallies
from benchbox.leaderboard.statistics import pairwise_verdict
from benchbox.registry.spec import format_spec
from benchbox.rendering import cells
from benchbox.rendering.addresses import Addresses, entries_of
from benchbox.rendering.layout import confusion_level, confusion_unit
from benchbox.rendering.table import Section
from benchbox.results import scores
from benchbox.results.schema import Result

MAX_PAIRED = 50
"""How many of a table's entries can be compared. The pairs grow as the square."""


@dataclass(frozen=True, eq=False)
class Subject:
    """An entry that a dialog is about. Under perturbations, it covers all the levels together."""

    entry: Entry | RobustnessEntry
    place: int

    @property
    def result(self) -> Result:
        return self.entry.result

    @property
    def levels(self) -> list[Entry]:
        return [self.entry] if isinstance(self.entry, Entry) else list(self.entry.levels.values())

    @cached_property
    def measures(self) -> dict[str, Standing]:
        """In the order of `benchbox compare`."""
        entry, result = self.entry, self.result
        main = "bull's-eye" if result.scores.retrieval else f"{result.noun}s"
        if isinstance(entry, RobustnessEntry):
            return {f"{main}, mean over the levels": entry.mean} if entry.mean else {}
        found = {main: entry.score}
        if result.scores.retrieval:
            [found[f"{result.noun}s"]] = standings([score_sample(entry.results, "clip")], None)
        if result.windowed:
            found["windows"] = entry.window
        return found

    @cached_property
    def windowing(self) -> str:
        return windows_key(self.result)

    @cached_property
    def confusion(self) -> Counter[tuple[str, str | None]]:
        return scores.confusion_counts(
            answer for one in self.levels for answer in one.answers(confusion_level(self.result))
        )

    def shares(self, key: str) -> dict[str, str]:
        """Its score for each class or subject."""
        results = [result for one in self.levels for result in one.results]
        found = tallies(results, main_measure(self.result), key)
        return {name: cells.percent(right / total).text for name, (right, total) in found.items()}

    @property
    def damage(self) -> list[str]:
        """The levels that it is ranked over."""
        return (
            [format_spec(perturbation_of(level)) for level in self.entry.levels]
            if isinstance(self.entry, RobustnessEntry)
            else []
        )

    @property
    def command(self) -> str:
        return reproduction.command_for_result(
            self.result, self.damage, [result.seed for result in self.levels[0].results]
        )


def benchmarks(sections: Iterable[Section], ids: Addresses) -> list[dict[str, Any]]:
    """The entries that answered the same probes belong together, whatever their track."""

    def probes(subject: Subject) -> Hashable:
        return benchmark_key(subject.result), main_measure(subject.result), frozenset(subject.damage)

    subjects = [Subject(entry, place) for section in sections for place, entry in enumerate(entries_of(section))]
    return [described(own, ids) for own in groups(subjects, probes)]


def described(subjects: Sequence[Subject], ids: Addresses) -> dict[str, Any]:
    first = subjects[0].result
    paired = [subject for subject in subjects if subject.measures and subject.place < MAX_PAIRED]
    met = {label for subject in subjects for pair in subject.confusion for label in pair}
    classes = natsorted(label for label in met if label is not None)
    predictions = [*classes, None] if None in met else classes
    shares = {word: [subject.shares(key) for subject in subjects] for key, word in breakdowns(first).items()}
    entries = []
    for number, subject in enumerate(subjects):
        matrix = [[subject.confusion[true, said] for said in predictions] for true in classes]
        entry = {
            "id": ids[subject.entry],
            "scores": [[name, *stated(standing)] for name, standing in subject.measures.items()],
            "seeds": len(subject.levels[0].results),
            "shares": [" ".join(own[number].values()) for own in shares.values()],
            "confusion": list(run_lengths(count for row in matrix for count in row)),
            "recall": " ".join(
                cells.percent(row[n] / sum(row) if any(row) else None).text for n, row in enumerate(matrix)
            ),
            "command": subject.command,
        }
        if subject in paired and len(paired) > 1:
            entry["gaps"] = [gaps(subject, later) for later in paired[paired.index(subject) + 1 :]]
        entries.append(entry)
    return {
        "entries": entries,
        "classes": classes,
        "unanswered": None in met,
        "confused": confusion_unit(first),
        "units": first.unit_names[1],
        "breakdowns": [[word, list(own[0])] for word, own in shares.items()],
    }


def breakdowns(result: Result) -> dict[str, str]:
    """The clips' facts by which scores are given, and what each is called."""
    found = {} if result.identifies_people else {"label": "class"}
    if result.splits.unit == "subject" or result.identifies_people:
        found["subject"] = "person" if result.identifies_people else result.unit_names[0]
    return found


def stated(standing: Standing) -> list[str]:
    """The score, its counts, its interval and its p against the table's best."""
    score, p = cells.score(standing), standing.p
    chance = "" if p is None else "< 0.001" if p < 0.001 else f"{p:.2g}"
    return [score.text, score.counts, cells.interval(standing).text, chance]


def gaps(a: Subject, b: Subject) -> str:
    """A less B, with a line for each measure: the gap, its interval, the units won, tied and lost, and the verdict."""
    lines = []
    for name, standing in a.measures.items():
        if name != "windows" or (name in b.measures and a.windowing == b.windowing):
            gap = statistics.paired_gap(standing.sample, b.measures[name].sample)
            against = Standing(standing.sample, None, False, gap)
            points = cells.gap(against)
            lines.append(
                "|".join([points.text, points.counts, cells.won_tied_lost(against).text, pairwise_verdict(gap)])
            )
    return "\n".join(lines)


def run_lengths(counts: Iterable[int]) -> Iterator[int]:
    """The counts, with -n for each run of n zeros."""
    for nonzero, run in groupby(counts, bool):
        if nonzero:
            yield from run
        else:
            yield -len(list(run))
