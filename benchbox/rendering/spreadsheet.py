"""Every figure of a leaderboard, a row per entry, for programs and spreadsheets."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

from benchbox.core.files import SIGNATURE
from benchbox.core.terminal import escape_control_characters
from benchbox.experiments import reproduction
from benchbox.experiments.suite_file import PublishedScore
from benchbox.leaderboard import notes
from benchbox.leaderboard.overview import Overview
from benchbox.leaderboard.ranking import Entry, Ranking
from benchbox.leaderboard.robustness import Robustness, RobustnessEntry
from benchbox.leaderboard.standing import Standing, main_measure
from benchbox.registry.spec import format_spec
from benchbox.rendering import layout

Record: TypeAlias = dict[str, Any]


def records(rankings: Sequence[Ranking], summaries: Sequence[Robustness], stated: Sequence[str]) -> Iterator[Record]:
    """A table's notes go with its first row."""
    for ranking in rankings:
        said = " ".join([*notes.ranking_notes(ranking), *stated])
        for number, entry in enumerate(ranking.entries):
            yield identity(ranking.title, entry) | measures(entry) | {"notes": "" if number else said}
        yield from ({"table": ranking.title} | published(figure) for figure in ranking.published)
    for summary in summaries:
        said = " ".join(notes.robustness_notes(summary))
        for number, one in enumerate(summary.contenders):
            mean = standing(main_measure(one.result), one.mean) if one.mean else {}
            yield identity(summary.title, one) | mean | {"notes": "" if number else said}


def of_overviews(overviews: Sequence[Overview]) -> Iterator[Record]:
    for overview in overviews:
        for own in overview.placings:
            means = {"mean_gap": own.mean_gap, "mean_rank": own.mean_rank} if overview.is_complete(own) else {}
            yield {"table": overview.title, "method": own.descriptor, **means}


def identity(title: str, entry: Entry | RobustnessEntry) -> Record:
    return {
        "table": title,
        "rank": entry.rank,
        "method": entry.name.descriptor,
        "steps": ", ".join(entry.name.components),
        "name": entry.name.label if entry.name.given else "",
        "track": entry.result.track,
        "synthetic": entry.result.dataset.synthetic,
        "chosen_on_test_data": entry.best_of_grid,
        "developed_on_data": entry.result.developed_on_data,
        "tuned": bool(entry.result.tuned),
    }


def standing(measure: str, score: Standing) -> Record:
    low, high = score.interval or (None, None)
    fields: Record = {
        "accuracy": score.accuracy,
        "correct": int(score.sample.correct.sum()),
        "total": int(score.sample.total.sum()),
        "low": low,
        "high": high,
        "seed_deviation": score.sample.spread,
        "verdict": score.verdict,
        "p": score.p,
    }
    for key in ("gap", "low", "high", "won", "tied", "lost"):
        fields[f"gap_{key}" if key in ("low", "high") else key] = getattr(score.gap, key, None)
    return {f"{measure}_{key}": value for key, value in fields.items()}


def measures(entry: Entry) -> Record:
    result = entry.result
    found = standing(main_measure(result), entry.score)
    if result.scores.retrieval:
        found["mean_average_precision"] = entry.mean(lambda one: layout.retrieval(one).mean_average_precision)
        found["clip_accuracy"] = entry.mean(lambda one: one.scores.clip.accuracy)
    if result.verification:
        found["equal_error_rate"] = entry.mean(lambda one: one.verification.equal_error_rate if one.verification else 1)
    for name, own in entry.conditions.items():
        found[f"condition_{name}"] = entry.mean(partial(layout.by_condition, name=name))
        found[f"condition_{name}_low"], found[f"condition_{name}_high"] = own.interval or (None, None)
    return {
        **found,
        "clip_mean_recall": entry.mean(lambda one: one.scores.clip.mean_recall),
        **standing("window", entry.window),
        "window_mean_recall": entry.mean(lambda one: one.scores.window.mean_recall),
        "feature_size": result.features.size,
        "seconds_per_frame": entry.seconds,
        "windows": format_spec(result.windows),
        "perturb": format_spec(result.perturb) if result.perturb else "",
        "fingerprint": result.dataset.fingerprint,
        "command": reproduction.command_for_result(result, seeds=[one.seed for one in entry.results]),
    }


def published(figure: PublishedScore) -> Record:
    percents = {
        "clip_accuracy": figure.clips,
        "bulls_eye_accuracy": figure.bulls_eye,
        "window_accuracy": figure.windows,
        "window_mean_recall": figure.mean_recall,
        **{f"condition_{name}": value for name, value in figure.conditions.items()},
    }
    shares = {key: value / 100 for key, value in percents.items() if value is not None}
    return {"method": figure.method, **shares, "published_in": figure.source}


def inert(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from taking text for a formula."""
    if isinstance(value, str):
        return (
            f"'{escape_control_characters(value)}"
            if value.lstrip().startswith(tuple("=+-@"))
            else escape_control_characters(value)
        )
    return f"{value:.6g}" if isinstance(value, float) else value


def document(given: Sequence[Record]) -> str:
    text = io.StringIO()
    given = [*given[:-1], given[-1] | {"generator": SIGNATURE}]
    keys = list(dict.fromkeys(key for record in given for key in record))
    lines: list[list[Any]] = [keys, *([record.get(key) for key in keys] for record in given)]
    csv.writer(text, lineterminator="\n").writerows(map(inert, line) for line in lines)
    return text.getvalue()
