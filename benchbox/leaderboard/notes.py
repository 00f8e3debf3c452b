"""What a reader of a table must know, in sentences that every output carries."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from benchbox.core.errors import abbreviated_list
from benchbox.experiments.suite_file import COLUMNS
from benchbox.experiments.tracks import OWN
from benchbox.leaderboard.ranking import Entry, Ranking
from benchbox.leaderboard.robustness import Robustness, RobustnessEntry
from benchbox.leaderboard.standing import Standing
from benchbox.registry.spec import format_spec
from benchbox.results.remarks import result_notes
from benchbox.results.schema import Result

TAGS = {
    "grid": "the best of a grid, chosen on the test data, so its score is optimistic",
    "dev": "defaults in its pipeline were chosen with scores on this dataset in view",
    "tuned": "parameters were chosen inside each split, from its training data alone",
}
ADVICE = re.compile(r" (To get some|If that is (wrong|by chance)), .*")
"""A result's note may end by telling whoever ran it what to type. That is no use to a table's reader."""


def entry_tags(entry: Entry | RobustnessEntry) -> list[str]:
    holds = entry.best_of_grid, entry.result.developed_on_data, bool(entry.result.tuned)
    return [tag for tag, held in zip(TAGS, holds, strict=True) if held]


def legend(
    entries: Sequence[Entry | RobustnessEntry], standings: Sequence[Standing], shown: Collection[str]
) -> Iterator[str]:
    units, (one, many) = len(standings[0].sample.total) if standings else 0, entries[0].result.unit_names
    if units == 1:
        yield f"One {one} is too few for an interval or a test."
    elif len(standings) > 1:
        meanings = {
            "gap": f"A gap is to the first row, with its paired 95% interval over {units} {many}.",
            "won-tied-lost": f"Won, tied and lost count {many}, against the first row.",
            "verdict": f"'Behind' holds at 5% even allowing for the choice of the best among {len(standings)}; "
            f"'unclear' means that these {many} do not settle it, not that there is a tie.",
        }
        yield " ".join(["Bold is the best score.", *(meanings[column] for column in meanings if column in shown)])
        if all((one.gap.low, one.gap.high) == (-1, 1) for one in standings if one.gap):
            yield f"{units} {many} are too few to bound any gap."
    if seeds := {len(standing.sample.by_seed) for standing in standings} - {1}:
        counts = " or ".join(map(str, sorted(seeds)))
        yield f"A score with +/- is the mean over {counts} seeds, with their standard deviation."
    yield from tag_notes(entries)


def tag_notes(entries: Iterable[Entry | RobustnessEntry]) -> Iterator[str]:
    used = {tag for entry in entries for tag in entry_tags(entry)}
    yield from (f"({tag}) {meaning.capitalize()}." for tag, meaning in TAGS.items() if tag in used)


def remarks_on(results: Sequence[tuple[str, Result]], *, tagged: bool = True) -> Iterator[str]:
    """Each remark once, with the labels of the results that it is about unless it is about all."""
    about = defaultdict(list)
    for label, result in results:
        for remark in result_notes(replace(result, developed_on_data=False) if tagged else result):
            about[ADVICE.sub("", remark)].append(label)
    for remark, labels in about.items():
        yield remark if len(labels) >= len(results) else f"{abbreviated_list(list(dict.fromkeys(labels)))}: {remark}"


def ranking_notes(ranking: Ranking, shown: Collection[str] = COLUMNS) -> Iterator[str]:
    """`shown` has the keys of the table's columns."""
    entries = ranking.entries
    yield from legend(entries, [entry.score for entry in entries], shown)
    if "windows" in shown and ranking.windowed and not ranking.same_windows:
        yield "These entries cut different windows, so their window scores cannot be compared."
    if (
        "conditions" in shown
        and ranking.first.by_view
        and ranking.first.splits.count > 1
        and len(ranking.first.breakdown.get("condition", {})) > 1
    ):
        yield "Each condition's score is the mean over pairs of probe and gallery view."
    if ranking.first.track != OWN:
        part = ranking.first.parts[0]
        shared = [*part.filters, ranking.first.windows, *part.transforms, part.classifier]
        yield f"Every descriptor has the same pipeline: {', '.join(map(format_spec, shared))}."
    if "time" in shown and ranking.machine:
        yield f"Times are one worker's, to filter and describe one mask, on {ranking.machine}."
        if any(entry.seconds is None for entry in entries):
            yield "No time is given for a run that recorded none, or ran on another machine."
    yield from remarks_on([(entry.name.label, entry.result) for entry in entries])


def robustness_notes(summary: Robustness, shown: Collection[str] = COLUMNS) -> Iterator[str]:
    contenders = summary.contenders
    yield from legend(contenders, [one.mean for one in contenders if one.mean], shown)
    if partial := [one.name.label for one in contenders if one.rank is None]:
        yield f"Not ranked, for lack of some levels: {abbreviated_list(partial)}."
    results = [(one.name.label, entry.result) for one in contenders for entry in one.levels.values()]
    if len(results) < sum(len(level.entries) for level in summary.levels):
        yield "Where a method has several results at one level, the worst counts."
    # Losing frames is what some perturbations are for.
    yield from remarks_on([(label, replace(r, skipped=replace(r.skipped, blank_frames=0))) for label, r in results])
