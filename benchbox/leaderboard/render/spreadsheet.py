"""Every figure of a leaderboard, a row per entry, for programs and spreadsheets."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from benchbox.core.files import SIGNATURE
from benchbox.core.terminal import plain
from benchbox.experiments import reproduction
from benchbox.experiments.suite_file import Published
from benchbox.leaderboard import notes
from benchbox.leaderboard.ranking import Entry, Ranking, Standing
from benchbox.leaderboard.render import layout
from benchbox.leaderboard.robustness import Contender, Robustness
from benchbox.registry.spec import spelled

Record: TypeAlias = dict[str, Any]


def records(rankings: Sequence[Ranking], summaries: Sequence[Robustness], stated: Sequence[str]) -> Iterator[Record]:
    """A table's notes go with its first row."""
    for ranking in rankings:
        said = " ".join([*notes.on_ranking(ranking), *stated])
        for number, entry in enumerate(ranking.entries):
            yield identity(ranking.title, entry) | measures(entry) | {"notes": "" if number else said}
        yield from ({"table": ranking.title} | published(figure) for figure in ranking.published)
    for summary in summaries:
        said = " ".join(notes.on_robustness(summary))
        for number, one in enumerate(summary.contenders):
            mean = standing("clip", one.mean) if one.mean else {}
            yield identity(summary.title, one) | mean | {"notes": "" if number else said}


def identity(title: str, entry: Entry | Contender) -> Record:
    return {
        "table": title,
        "rank": entry.rank,
        "method": entry.name.descriptor,
        "steps": ", ".join(entry.name.steps),
        "synthetic": entry.result.dataset.synthetic,
        "chosen_on_test_data": entry.best_of_grid,
        "developed_on_data": entry.result.developed_on_data,
        "tuned": bool(entry.result.tuned),
    }


def standing(level: str, score: Standing) -> Record:
    low, high = score.interval or (None, None)
    fields = {
        "accuracy": score.tally.accuracy,
        "correct": score.tally.correct,
        "total": score.tally.total,
        "low": low,
        "high": high,
        "p": score.p,
        "tied_with_best": None if score.p is None else score.marked,
    }
    return {f"{level}_{key}": value for key, value in fields.items()}


def measures(entry: Entry) -> Record:
    result = entry.result
    return {
        **standing("clip", entry.clip),
        "clip_mean_recall": result.scores.clip.mean_recall,
        **standing("window", entry.window),
        "window_mean_recall": result.scores.window.mean_recall,
        **{
            f"condition_{name}": layout.part(result, "condition", name)
            for name in result.breakdown.get("condition", {})
        },
        "feature_size": result.features.size,
        "seconds_per_frame": entry.seconds,
        "windows": spelled(result.windows),
        "perturb": spelled(result.perturb) if result.perturb else "",
        "fingerprint": result.dataset.fingerprint,
        "command": reproduction.command(result),
    }


def published(figure: Published) -> Record:
    percents = {
        "clip_accuracy": figure.clips,
        "window_accuracy": figure.windows,
        "window_mean_recall": figure.mean_recall,
        **{f"condition_{name}": value for name, value in figure.conditions.items()},
    }
    shares = {key: value / 100 for key, value in percents.items() if value is not None}
    return {"method": figure.method, **shares, "published_in": figure.source}


def inert(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from taking text for a formula."""
    if isinstance(value, str):
        return "'" * value.lstrip().startswith(tuple("=+-@")) + plain(value)
    return f"{value:.6g}" if isinstance(value, float) else value


def document(given: Sequence[Record]) -> str:
    text = io.StringIO()
    given = [*given[:-1], given[-1] | {"generator": SIGNATURE}]
    keys = list(dict.fromkeys(key for record in given for key in record))
    lines: list[list[Any]] = [keys, *([record.get(key) for key in keys] for record in given)]
    csv.writer(text, lineterminator="\n").writerows(map(inert, line) for line in lines)
    return text.getvalue()
