"""The web page: one file, which asks nothing of the network."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
from natsort import natsorted

from benchbox.core.files import SIGNATURE
from benchbox.experiments import reproduction
from benchbox.leaderboard import notes
from benchbox.leaderboard.ranking import Entry
from benchbox.leaderboard.render import cells
from benchbox.leaderboard.render.figures import Chart, few_classes
from benchbox.leaderboard.render.table import Section, Table
from benchbox.leaderboard.robustness import Contender, damage
from benchbox.registry.spec import spelled
from benchbox.results import scores

MAX_MISTAKES = 12


def document(
    title: str,
    stated: Sequence[str],
    sections: Mapping[Section, Sequence[Table]],
    charts: Mapping[Section, Sequence[Chart]],
    drawings: Mapping[Chart, str],
) -> str:
    page = template("page.html")
    return page.render(title=title, notes=stated, sections=sections, charts=charts, drawings=drawings) + "\n"


def fragment(stated: Sequence[str], tables: Sequence[Table]) -> str:
    """The tables alone, for a notebook."""
    return template("notebook.html").render(notes=stated, tables=tables)


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(
        details=details,
        SIGNATURE=SIGNATURE,
        percent=cells.percent,
        interval=cells.interval,
        TAGS=notes.TAGS,
    )
    environment.filters["floor"] = floor
    return environment.get_template(name)


def floor(column: Sequence[cells.Cell]) -> float:
    """Where the scale of a column of intervals starts."""
    return math.floor(10 * min((cell.span[0] for cell in column if cell.span), default=0)) / 10


def details(entry: Entry | Contender) -> dict[str, Any]:
    """What opens on selecting an entry. Under perturbations, it covers all the levels together."""
    result = entry.result
    name = "bull's-eye" if result.scores.retrieval else f"of {result.noun}s"
    if isinstance(entry, Entry):
        entries, standings, levels = [entry], {name: entry.score}, []
        if result.scores.window.total > result.scores.clip.total:
            standings["of windows"] = entry.window
    else:
        entries, levels = list(entry.levels.values()), [spelled(damage(level)) for level in entry.levels]
        standings = {name: entry.mean} if entry.mean else {}
    command = reproduction.command(result, levels, [one.seed for one in entries[0].results])
    unit: scores.Level = "clip" if result.identifies_people or result.still else "window"
    given = [answer for one in entries for answer in one.answers(unit)]
    clips = [answer for one in entries for answer in one.answers("clip")]
    counts = scores.confusion(given)
    mistakes = natsorted((-count, true, said or "nothing") for (true, said), count in counts.items() if true != said)
    return {
        "standings": standings,
        "people": scores.tally_by(clips, result.splits.unit),
        "unit": result.noun if unit == "clip" else unit,
        "by": f"{result.noun.capitalize()}s right, by {result.unit_names[0]}",
        "labels": few_classes(entry.result),
        "recall": scores.tally_by(given, "label"),
        "counts": counts,
        "mistakes": [(true, said, -count) for count, true, said in mistakes[:MAX_MISTAKES]],
        "command": command,
    }
