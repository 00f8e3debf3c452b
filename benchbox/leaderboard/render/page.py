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
from benchbox.leaderboard.ranking import Entry, Ranking, answers
from benchbox.leaderboard.render import layout
from benchbox.leaderboard.render.figures import Chart, few_classes
from benchbox.leaderboard.render.layout import Table
from benchbox.leaderboard.robustness import Contender, Robustness, damage
from benchbox.registry.spec import spelled
from benchbox.results import scores

MAX_MISTAKES = 12


def document(
    title: str,
    stated: Sequence[str],
    sections: Mapping[Ranking | Robustness, Sequence[Table]],
    charts: Mapping[Ranking | Robustness, Sequence[Chart]],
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
        percent=layout.percent,
        interval=layout.interval,
        TAGS=notes.TAGS,
        MARK=notes.MARK,
    )
    environment.filters["floor"] = floor
    return environment.get_template(name)


def floor(cells: Sequence[layout.Cell]) -> float:
    """Where the scale of a column of intervals starts."""
    return math.floor(10 * min((cell.span[0] for cell in cells if cell.span), default=0)) / 10


def details(entry: Entry | Contender) -> dict[str, Any]:
    """What opens on selecting an entry. Under perturbations, it covers all the levels together."""
    if isinstance(entry, Entry):
        results, standings = [entry.result], {"clips": entry.clip}
        standings |= {"windows": entry.window} if entry.window.tally.total > entry.clip.tally.total else {}
        command = reproduction.command(entry.result)
    else:
        results = [level.result for level in entry.levels.values()]
        standings = {"clips": entry.mean} if entry.mean else {}
        command = reproduction.command(entry.result, [spelled(damage(level)) for level in entry.levels])
    unit: scores.Level = "clip" if entry.result.identifies_people else "window"
    given = [answer for result in results for answer in answers(result, unit)]
    clips = [answer for result in results for answer in answers(result, "clip")]
    counts = scores.confusion(given)
    mistakes = natsorted((-count, true, said or "nothing") for (true, said), count in counts.items() if true != said)
    return {
        "standings": standings,
        "people": scores.tally_by(clips, "subject"),
        "unit": unit,
        "labels": few_classes(entry.result),
        "recall": scores.tally_by(given, "label"),
        "counts": counts,
        "mistakes": [(true, said, -count) for count, true, said in mistakes[:MAX_MISTAKES]],
        "command": command,
    }
